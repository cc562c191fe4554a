"""The commands that manage a desk's accounts."""

from typer import Typer

app = Typer()
