"""The `pick` command."""

from typer import Typer

app = Typer()
