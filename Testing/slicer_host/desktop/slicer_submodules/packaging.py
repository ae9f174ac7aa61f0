"""`slicer.packaging`, which here records installations instead of making them."""

from importlib import metadata
from pathlib import Path
from subprocess import CalledProcessError

import slicer
from packaging.requirements import InvalidRequirement, Requirement

from slicer_host import pip_state

Requirements = str | Requirement | list[str | Requirement]


def load_requirements(path: str | Path) -> list[Requirement]:
    """Like the desktop's, this fails on a comment that follows a requirement."""
    lines = (line.strip() for line in Path(path).read_text().splitlines())
    return [Requirement(line) for line in lines if line and line[0] not in "#-"]


def _parse(given: Requirements) -> list[Requirement]:
    if isinstance(given, list):
        return [Requirement(str(item)) for item in given]
    if not isinstance(given, str | Requirement):
        raise TypeError(f"Requirements cannot be a {type(given).__name__}")
    try:
        return [Requirement(str(given))]
    except InvalidRequirement:
        return [Requirement(word) for word in str(given).split()]


def _is_met(requirement: Requirement) -> bool:
    if requirement.marker and not requirement.marker.evaluate():
        return True
    if any(str(requirement) in install.requirements for install in pip_state.installs):
        return True
    if requirement.name.lower() in pip_state.missing:
        return False
    try:
        return metadata.version(requirement.name) in requirement.specifier
    except metadata.PackageNotFoundError:
        return False


def pip_check(req: Requirements) -> bool:
    return all(map(_is_met, _parse(req)))


def pip_ensure(
    requirements: Requirements,
    constraints: str | Path | None = None,
    skip_packages: list[str] | None = None,
    prompt_install: bool = True,
    prompt_restart: bool = True,
    requester: str | None = None,
    skip_in_testing: bool = True,
    show_progress: bool = True,
) -> None:
    unmet = [item for item in _parse(requirements) if not _is_met(item)]
    if not unmet or (skip_in_testing and slicer.app.testingEnabled()):
        return
    names = tuple(map(str, unmet))
    if prompt_install and not slicer.util.confirmOkCancelDisplay(f"Install {', '.join(names)}?"):
        raise RuntimeError("The installation was declined")
    if pip_state.unreachable & {item.name.lower() for item in unmet}:
        slicer.util.errorDisplay("pip failed")
        raise CalledProcessError(1, "pip install")
    pins = Path(constraints).read_text() if constraints else ""
    pip_state.installs.append(pip_state.Install(names, pins, requester))
    pip_state.missing.difference_update(item.name.lower() for item in unmet)
