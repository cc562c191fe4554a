"""The commands that back a desk up and restore it."""

from typer import Typer

app = Typer()
