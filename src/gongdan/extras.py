"""Optional packages."""

from importlib.util import find_spec

from gongdan.errors import SetupError

_PACKAGES = {
    "train": ("torch", "transformers", "onnx"),
    "vectors": ("gensim",),
    "postgres": ("psycopg",),
    "parquet": ("pyarrow",),
    "ray": ("ray", "pyarrow", "pandas"),
}
_HINTS = {
    "train": " On Linux, first get PyTorch's CPU build: "
    "pip install torch --index-url https://download.pytorch.org/whl/cpu"
}


def require(extra: str, purpose: str) -> None:
    if missing := [name for name in _PACKAGES[extra] if find_spec(name) is None]:
        raise SetupError(
            f"{purpose} needs the '{extra}' extra, and {missing[0]} is not installed. In "
            f'gongdan\'s folder, run: pip install ".[{extra}]".{_HINTS.get(extra, "")}'
        )
