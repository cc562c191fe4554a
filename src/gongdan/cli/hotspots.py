"""The `hotspots` command."""

from typer import Typer

app = Typer()
