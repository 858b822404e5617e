class InputError(ValueError):
    """Input that the user can correct. The message names the file, key and cause."""

    __module__ = "pgwhatif"
