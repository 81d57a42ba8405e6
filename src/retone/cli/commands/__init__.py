"""One module for each command, with a function `register(app: typer.Typer) -> None`.

Every module here is imported for `--help`, so each imports models and other slow things inside its command.
"""
