from naturali.server.cli import main

main()
