from eedcli.cli.main import main

main()
