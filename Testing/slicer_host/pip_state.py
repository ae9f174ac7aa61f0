"""What `slicer.packaging` pretends about installed packages, and what it was asked to do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Install:
    requirements: tuple[str, ...]
    constraints: str  # The file's text, read at the time of the call.
    requester: str | None


# Lower-case distribution names to report as absent. Installing one takes it off again.
missing: set[str] = set()
# Those that pip fails to fetch.
unreachable: set[str] = set()
installs: list[Install] = []


def reset() -> None:
    missing.clear()
    unreachable.clear()
    installs.clear()
