"""The same work on Ray Data. Workers read the files and hold the model; the caller writes."""

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from gongdan import parallel
from gongdan.engines.local import Engine, Result
from gongdan.errors import GongdanError, SetupError
from gongdan.extras import require
from gongdan.tables.cells import Record
from gongdan.tables.reader import Table

_MOST_ROWS = 1024  # small batches keep every worker busy to the end
_RETRIES = 3  # by default, Ray would run a batch that kills its worker again for ever


@contextmanager
def ray_engine(workers: int | None) -> Iterator[Engine]:
    """An engine on the cluster in RAY_ADDRESS, or else on its own one, on loopback only."""
    require("ray", "Ray")
    address = os.environ.get("RAY_ADDRESS")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, it means loopback
        os.environ.setdefault("RAY_worker_niceness", "0")  # or any busy program starves the workers
    # Ray warns of its own way of passing the model, which this process holds to the end.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    from unittest import mock

    import ray

    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address:
            ray.init(address, **quiet)
        else:
            # Even with the dashboard and reporting off, this process would probe cloud metadata.
            with mock.patch("ray._private.node.Node.start_api_server"):
                ray.init(
                    "local", num_cpus=workers or parallel.CORES, include_dashboard=False, **quiet
                )
        yield partial(_on_ray, workers or max(1, int(ray.cluster_resources().get("CPU", 1))))
    except (ConnectionError, ray.exceptions.RayError) as error:
        died = ray.exceptions.RayActorError, ray.exceptions.WorkerCrashedError
        if isinstance(error, (*died, ray.exceptions.OutOfMemoryError)):
            raise SetupError("engines.workers_died", attempts=_RETRIES + 1) from error
        raise SetupError("engines.ray_failed", cause=type(error).__name__) from error
    finally:
        ray.shutdown()


def _on_ray(
    workers: int, work: Callable[[list[Record]], Result], table: Table, size: int
) -> Iterator[Result]:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.target_max_block_size = context.target_min_block_size = 1  # a batch a block
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    # Ray counts files as inputs, and takes one file for too little to share out.
    warnings.filterwarnings("ignore", "The m..imum number of concurrent", module="ray.data")
    # Ray 2.61 has no other way to limit retries, though it calls this one deprecated.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    parts, size = table.parts or [table], min(size, _MOST_ROWS)

    # Pickled so that Arrow does not retype the cells. Only this job's own workers see the bytes.
    def read(row: dict[str, Any]) -> Iterator[dict[str, bytes]]:
        try:
            for batch in parts[row["item"]].batches(size):
                yield {"packed": pickle.dumps(batch)}
        except GongdanError as error:
            yield {"packed": pickle.dumps(error)}

    # The workers hold every core, so a stage before them that asked for one would never start.
    results = (
        ray.data.from_items(list(range(len(parts))), override_num_blocks=len(parts))
        .flat_map(
            read, num_cpus=0, max_retries=_RETRIES, compute=ray.data.TaskPoolStrategy(size=workers)
        )
        .map(
            _Worker,
            fn_constructor_args=[[ray.put(work)]],
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=2),
            max_task_retries=_RETRIES,
        )
    )
    for row in results.iter_rows():
        if isinstance(result := pickle.loads(row["packed"]), GongdanError):
            raise result
        yield result


class _Worker:
    """Loads the model once. Errors travel as results, so that they keep their messages."""

    def __init__(self, stored: list[Any]) -> None:
        import ray

        parallel.CORES = 1
        self._work = ray.get(stored[0])

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        if isinstance(batch := pickle.loads(row["packed"]), GongdanError):
            return row
        try:
            return {"packed": pickle.dumps(self._work(batch))}
        except GongdanError as error:
            return {"packed": pickle.dumps(error)}
