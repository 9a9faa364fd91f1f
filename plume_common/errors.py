"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, setting or request cannot be used. The message is one line: the cause, then the cure."""
