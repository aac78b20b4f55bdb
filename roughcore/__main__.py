from roughcore.cli import main

main()
