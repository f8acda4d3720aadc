"""The package's exceptions and warnings."""


class PyirtError(Exception):
    """Base of every error that this package raises on purpose."""


class DataError(PyirtError, ValueError):
    """The data or an option cannot be used as given."""


class SetupError(PyirtError):
    """R, an R package, CmdStan or the compiler is missing or too old."""


class RError(PyirtError):
    """R reported an error, or its process died."""


class StanError(PyirtError):
    """A Stan program failed to compile or to sample."""


class PyirtWarning(UserWarning):
    """A result needs a second look."""


class RWarning(PyirtWarning):
    """A warning raised in R."""
