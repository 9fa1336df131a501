from hinlabel.cli.main import main

main(prog_name="hinlabel")
