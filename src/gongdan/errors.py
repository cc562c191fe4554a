"""The errors that gongdan raises on purpose. Each message names the cause and the remedy."""

import re

# Also as a path spells it, for a URL that was given where a file belongs.
_PASSWORD = re.compile(r"(?i)(postgres[\w+]*:[/\\]+[^:/\\\s]*:)\S*(?=@)|(password=)[^&\s]*")


def without_passwords(message: str) -> str:
    return _PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", message)


class GongdanError(Exception):
    """Base of every error that the user can put right."""

    def __init__(self, message: str) -> None:
        super().__init__(without_passwords(message))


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
