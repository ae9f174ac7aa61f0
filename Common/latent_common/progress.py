"""How long jobs report progress and learn that they should stop."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float
    seconds_left: float | None = None
    values: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        text = f"{self.stage}: {self.fraction:.0%}"
        if self.seconds_left is None:
            return text
        minutes, seconds = divmod(round(self.seconds_left), 60)
        return f"{text}, {minutes}:{seconds:02} left"


class Monitor:
    """Handed to a job. By default it tells nobody and never asks to stop."""

    def __init__(
        self,
        listener: Callable[[Progress], None] = lambda progress: None,
        stop_requested: Callable[[], bool] = lambda: False,
    ) -> None:
        self._listener = listener
        self.stop_requested = stop_requested
        self._stage = ""
        self._stage_began = 0.0
        self._first_fraction = 0.0
        self._last_sent = 0.0

    def report(self, stage: str, fraction: float, **values: float) -> None:
        """Pass progress on, at most ten times a second unless it carries values."""
        now = time.monotonic()
        if stage != self._stage or fraction < self._first_fraction:
            self._stage, self._stage_began, self._first_fraction = stage, now, fraction
        elif not values and fraction < 1 and now - self._last_sent < 0.1:
            return
        self._last_sent = now
        done = fraction - self._first_fraction
        left = (now - self._stage_began) * (1 - fraction) / done if done > 0 else None
        self._listener(Progress(stage, fraction, left, values))

    def each(self, stage: str, items: Sequence[Item]) -> Iterator[Item]:
        for index, item in enumerate(items):
            self.report(stage, index / len(items))
            yield item


SILENT = Monitor()
