"""Errors that the desktop prints and survives, collected so that they fail a test."""

import traceback
from types import TracebackType

_problems: list[str] = []


class HostError(AssertionError):
    """A slot or an observer raised, or a module did what the desktop would only log."""


def report(message: str) -> None:
    _problems.append(message)


def report_exception(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """Fits `sys.excepthook`, which is where VTK sends what an observer raises."""
    report("".join(traceback.format_exception(kind, error, trace)))


def take() -> list[str]:
    """Return what was collected, and forget it."""
    taken = _problems.copy()
    _problems.clear()
    return taken


def check() -> None:
    if found := take():
        raise HostError("\n".join(found))
