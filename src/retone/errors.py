"""The errors that retone raises on purpose. Each message names the cause and, where it can, the remedy."""


class RetoneError(Exception):
    """The base of every error that you can fix. The command line prints it as one line, and exits with 2."""


class UsageError(RetoneError, ValueError):
    """A wrong argument, label or setting."""


class TooLongError(UsageError):
    """A text that does not fit a model. The other rows of a file go on."""


class ExpertError(Exception):
    """A user's expert has raised. What it raised is the `__cause__`. The other rows of a file go on."""


class ModelError(RetoneError):
    """A model or style folder that cannot be loaded or used."""


class GuideError(ModelError):
    """A user's function or pipeline that failed as the guide. What it raised is the `__cause__`."""


class FileError(RetoneError):
    """A file that cannot be read or written."""


def lacks_memory(error: BaseException) -> bool:
    """Whether this is an out-of-memory error. torch and ONNX Runtime mostly say so only in the message."""
    signs = ("out of memory", "allocate memory", "bad_alloc")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)


NO_MEMORY = "There is not enough memory for the models. Close other programs. --preset fast needs the least."
