"""The cache of compiled kernels never runs old code, and never stops a command."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

import pytest

HELPERS = """
from collections import namedtuple
from numba import njit
OFFSET = {offset}
Pair = namedtuple("Pair", "{fields}")
@njit(inline="always")
def scaled(x):
    return x * {scale} + OFFSET
"""
KERNEL = """
from gongdan.kernels.compiler import kernel
from trial.helpers import scaled
@kernel
def compute(pair):
    return scaled(pair.a)
"""


@pytest.fixture
def install(tmp_path_factory, tmp_path, monkeypatch):
    """Runs a small package from a new folder. Gives its result, and whether that was cached."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def install(offset=1, scale=10, fields="a b", comment=""):
        (package := tmp_path_factory.mktemp("site") / "trial").mkdir()
        helpers = HELPERS.format(offset=offset, scale=scale, fields=fields)
        for name, code in {"__init__": "", "helpers": helpers, "main": comment + KERNEL}.items():
            (package / f"{name}.py").write_text(code, encoding="utf-8")
        monkeypatch.syspath_prepend(package.parent)
        try:
            compute = importlib.import_module("trial.main").compute
            return compute(sys.modules["trial.helpers"].Pair(2, 3)), bool(compute.stats.cache_hits)
        finally:
            for name in ("trial", "trial.helpers", "trial.main"):
                del sys.modules[name]

    return install


def test_only_a_change_that_matters_compiles_again(install):
    assert install() == (21, False)
    assert install(comment="# moves every line\n") == (21, True)
    assert install(offset=2) == (22, False)
    assert install(scale=100) == (201, False)
    assert install(fields="b a") == (31, False)


def test_damaged_kernels_are_replaced_and_unused_ones_removed(install, tmp_path):
    install()
    [file] = tmp_path.rglob("*.kernel")
    file.write_bytes(file.read_bytes()[:-10])
    assert (install(), install()) == ((21, False), (21, True))
    os.utime(file, (0, 0))
    install(offset=2)
    assert not file.exists()


@pytest.mark.parametrize("temporary_folder", [True, False])
def test_a_read_only_install_and_home(install, tmp_path, monkeypatch, temporary_folder):
    def write_bytes(path, content, real=Path.write_bytes):
        if not (temporary_folder and path.is_relative_to(tmp_path)):
            raise PermissionError
        return real(path, content)

    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert (install(), install()) == ((21, False), (21, temporary_folder))
