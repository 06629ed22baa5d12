from epidash.cli import main

main()
