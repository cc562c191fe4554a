"""The errors that gongdan raises on purpose. Each message names the cause and the remedy."""


class GongdanError(Exception):
    """Base of every error that the user can put right."""


class InputError(GongdanError, ValueError):
    """A table, text or option cannot be used as given."""


class ColumnError(InputError):
    """A column is missing, or more than one could be meant."""


class OutputError(GongdanError):
    """A result cannot be written where it was asked for."""


class StorageError(GongdanError):
    """A saved model or case base is missing, damaged or of another kind."""


class SetupError(GongdanError):
    """An optional package or an encoder is not available."""
