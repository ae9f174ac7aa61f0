"""One piece of work in the worker process."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

import qt

from latent_common.progress import Progress


class Cancelled(Exception):
    """The job was cancelled, or its scene was closed."""


@dataclass(frozen=True)
class Call:
    """A function of the worker's tasks module, and its arguments."""

    task: str
    arguments: dict[str, Any]


class Finishing:
    """Results are entering the scene. To leave no half of one, Cancel now only hurries them."""


Steps = Generator[Call | Progress | Finishing | None, Any, Any]
"""A job as a generator that returns its result. Slicer handles events at each `yield`, and one
that yields a `Call` gets the worker's reply."""


@dataclass
class Job:
    """Returned by a Logic method that was given `onFinished`, and passed to that callback."""

    cancel: Callable[[], None]
    """End the work now, with no result."""
    stop: Callable[[], None]
    """Ask training to end early and keep its best model."""
    onFinished: Callable[["Job"], None] | None = None
    onProgress: Callable[[Progress], None] | None = None
    finished: bool = False
    result: Any = None
    error: Exception | None = None
    _loops: list[Any] = field(default_factory=list, repr=False)

    def wait(self) -> Any:
        """Return the result or raise the error. Meanwhile Slicer repaints but takes no clicks."""
        if not self.finished:
            self._loops.append(loop := qt.QEventLoop())
            loop.exec(qt.QEventLoop.ExcludeUserInputEvents)
        if self.error:
            raise self.error
        return self.result

    def finish(self, result: Any = None, error: Exception | None = None) -> None:
        self.finished, self.result, self.error = True, result, error
        self.cancel = self.stop = lambda: None  # They would reach the next job.
        for loop in self._loops:
            loop.quit()
        if self.onFinished:
            self.onFinished(self)


OnFinished = Callable[[Job], None] | None
OnProgress = Callable[[Progress], None] | None
