"""The options that choose where a table is worked on."""

from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from gongdan.engines.local import Engine


class EngineName(StrEnum):
    LOCAL = "local"
    RAY = "ray"


Chosen = Annotated[EngineName, Option("--engine", help="ray uses the cluster in RAY_ADDRESS.")]
Workers = Annotated[int | None, Option(min=1, help="For ray.", show_default="one a core")]


def started(name: EngineName, workers: int | None) -> "AbstractContextManager[Engine]":
    from gongdan.engines.local import here
    from gongdan.engines.on_ray import ray_engine

    return ray_engine(workers) if name == EngineName.RAY else nullcontext(here)
