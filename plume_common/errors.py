"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or request cannot be used. The message is one line: the cause, then the cure."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which file or mesh an `InputError` is about, if `source` is not empty."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") if source else error from None


def cure_for_unknown(
    name: str, known: Iterable[str], otherwise: str = "docs/parameters.md lists them"
) -> str:
    guesses = difflib.get_close_matches(name.lower(), known, n=1)
    return f"did you mean {guesses[0]}?" if guesses else otherwise
