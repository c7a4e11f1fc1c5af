"""Runs the command as `python -m freshlane`."""

from freshlane.cli import main

main()
