"""Runs unmodified scripted modules without desktop Slicer.

slicer-core supplies the real scene, logics and slice rendering. This package adds `slicer.app`,
`qt`, `ctk` and the qMRML widgets, and refuses whatever PythonQt might refuse.

    host = slicer_host.start()
    host.load_module("MammoRisk/MammoRisk.py")
    widget = host.open("MammoRisk")
"""

import functools
import importlib.util
from typing import TYPE_CHECKING

from .problems import HostError

if TYPE_CHECKING:
    from .host import Host

__all__ = ["HostError", "start", "why_unavailable"]


def why_unavailable() -> str | None:
    if importlib.util.find_spec("slicer_core") is None:
        return "the Slicer test host needs slicer-core, which has no wheel for Linux on Arm"
    return None


@functools.cache
def start() -> "Host":
    """The one host of this process."""
    from .host import Host

    return Host()
