"""The errors that gongdan raises on purpose. Each message names the cause and the remedy."""

from functools import partial
from typing import Any

from gongdan.messages import Message


class GongdanError(Exception):
    """Base of every error that the user can put right.

    It is raised with a message's code and values. `str(error)` is in the user's language, and
    `error.message` can be worded in any.
    """

    def __init__(self, code: str, /, **values: Any) -> None:
        super().__init__(code)
        self.message = Message(code, **values)

    def __str__(self) -> str:
        return self.message.say()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.message.code, **self.message.values), ()


class InputError(GongdanError, ValueError):
    """A table, text or option cannot be used as given."""


class ColumnError(InputError):
    """A column is missing, or more than one could be meant."""


class NotFoundError(InputError):
    """No case, change or job has that id."""


class ConflictError(InputError):
    """A change would overwrite a later one."""


class TooLargeError(InputError):
    """A file is past a stated limit."""


class AccessError(GongdanError):
    """A password or token is missing or wrong."""


class ForbiddenError(GongdanError):
    """The caller's role does not allow this."""


class BusyError(GongdanError):
    """The server has as much of this work waiting as it takes."""


class OutputError(GongdanError):
    """A result cannot be written where it was asked for."""


class StorageError(GongdanError):
    """A saved model or case base is missing, damaged or of another kind."""


class NoBaseError(StorageError):
    """Nothing has been stored at that path or URL yet."""


class SetupError(GongdanError):
    """An optional package or an encoder is not available."""
