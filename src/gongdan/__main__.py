from gongdan.cli.app import main

main()
