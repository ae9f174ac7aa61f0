"""Timing rivals in turn, so that a slow spell of the machine costs them alike."""

import time
from collections.abc import Callable, Mapping
from statistics import median


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(
    rivals: Mapping[str, Callable[[], object]], repeats: int, warm_up: bool = True
) -> dict[str, float]:
    rounds = [[seconds(work) for work in rivals.values()] for _ in range(warm_up + repeats)]
    return dict(zip(rivals, map(median, zip(*rounds[warm_up:], strict=True)), strict=True))


def show(title: str, times: Mapping[str, float]) -> None:
    """The first time is ours."""
    print(f"\n{title}")
    ours = next(iter(times.values()))
    for name, taken in times.items():
        print(f"  {name:58}{taken:10.3f} s{taken / ours:8.2f} x", flush=True)
