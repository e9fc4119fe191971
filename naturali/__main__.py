from naturali.site.cli import main

main()
