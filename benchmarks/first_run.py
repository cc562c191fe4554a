"""The first `gongdan demo` after installing, which compiles the kernels, beside the second."""

import os
import tempfile
from pathlib import Path

from harness import GONGDAN, compile_package, show, timed

if __name__ == "__main__":
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NUMBA_CACHE_DIR"] = scratch
        first, second = (timed(*GONGDAN, "demo", "-o", Path(scratch, n)) for n in ("one", "two"))
    for clock in ("seconds", "cpu_seconds"):
        show(clock, first=first[clock], second=second[clock], ratio=first[clock] / second[clock])
