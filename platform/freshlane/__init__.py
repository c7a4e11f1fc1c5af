"""Puts Freshlane together: the command, settings and URLs."""
