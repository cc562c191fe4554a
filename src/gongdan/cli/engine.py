"""The options that choose where a table is worked on."""

from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gongdan.cli.output import say

if TYPE_CHECKING:
    from gongdan.engines.local import Engine


class EngineName(StrEnum):
    """The values of --engine."""

    LOCAL = "local"
    RAY = "ray"


Chosen = Annotated[EngineName, Option("--engine", help=say("cli_options.engine"))]
Workers = Annotated[
    int | None,
    Option(min=1, help=say("cli_options.workers"), show_default=say("cli_options.workers_default")),
]


def started(name: EngineName, workers: int | None) -> "AbstractContextManager[Engine]":
    """The chosen engine, running for the length of a `with` block."""
    from gongdan.engines.local import here
    from gongdan.engines.on_ray import ray_engine

    return ray_engine(workers) if name == EngineName.RAY else nullcontext(here)
