from freshlane.cli import main

main()
