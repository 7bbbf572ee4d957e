from hypernorm.cli import command

command()
