"""The pytest plugin that provides the `host` fixture."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from . import problems, start, why_unavailable

if TYPE_CHECKING:
    from .host import Host


@pytest.fixture(scope="session")
def session_host() -> "Host":
    """The host with no reset, for fixtures that outlive a test."""
    if reason := why_unavailable():
        pytest.skip(reason)
    return start()


@pytest.fixture
def host(session_host: "Host") -> Iterator["Host"]:
    """The host with an empty scene and no module showing."""
    yield session_host
    session_host.reset()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """What a slot swallowed fails the test, and usually explains any failure that followed."""
    try:
        return (yield)
    finally:
        problems.check()
