"""Optional packages."""

from importlib.util import find_spec

from gongdan.errors import SetupError
from gongdan.messages import Message

_PACKAGES = {
    "encoder": ("onnx",),
    "train": ("torch", "transformers", "onnx"),
    "vectors": ("gensim",),
    "postgres": ("psycopg",),
    "parquet": ("pyarrow",),
    "ray": ("ray", "pyarrow", "pandas"),
}


def require(extra: str, purpose: Message | str) -> None:
    """Stop unless an extra is installed. `purpose` is a message, or a name such as a method's."""
    if missing := [name for name in _PACKAGES[extra] if find_spec(name) is None]:
        code = "extras.missing_torch" if extra == "train" else "extras.missing"
        raise SetupError(code, purpose=purpose, extra=extra, package=missing[0])
