from modelrace.cli.app import main

main()
