"""The one exception whose text is written for users."""

import contextlib
from collections.abc import Iterator
from pathlib import Path


class InputError(ValueError):
    """The input cannot be used. The message names the cause and, where there is one, the fix."""


@contextlib.contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which of many inputs an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(
            f"{source.name if isinstance(source, Path) else source}: {error}"
        ) from error
