"""Set up an environment in .venv, then run the demo or the tests. Needs only Python 3.11+.

python start.py demo
python start.py test [pytest options]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
JOBS = {
    "demo": (["-e", "."], ["gongdan", "demo"]),
    "test": (["torch==2.13.0", "-e", ".[test]"], ["pytest"]),
}


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gongdan needs Python 3.11 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    packages, command = JOBS[sys.argv[1]]
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    failure = subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", *packages], cwd=ROOT)
    return failure or subprocess.call([PYTHON, "-m", *command, *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
