"""Runs unmodified scripted modules without desktop Slicer.

slicer-core supplies the real scene, logics and slice rendering. This package adds `slicer.app`,
`qt`, `ctk` and the qMRML widgets, and refuses whatever PythonQt might refuse.

    host = slicer_host.start()
    host.load_module("MammoRisk/MammoRisk.py")
    widget = host.open("MammoRisk")
"""

import ctypes.util
import functools
import importlib.util
import sys
from typing import TYPE_CHECKING

from .problems import HostError

if TYPE_CHECKING:
    from .host import Host

__all__ = ["HostError", "start", "why_unavailable"]

_LIBRARIES = ("EGL", "EGL_mesa", "GL", "xkbcommon", "dbus-1", "fontconfig", "glib-2.0")


def why_unavailable() -> str | None:
    if importlib.util.find_spec("slicer_core") is None:
        return "the Slicer test host needs slicer-core, which has no wheel for Linux on Arm"
    if sys.platform == "linux" and not all(map(ctypes.util.find_library, _LIBRARIES)):
        return "the Slicer test host needs the libraries in Testing/system-libraries.sh"
    return None


@functools.cache
def start() -> "Host":
    """The one host of this process."""
    from .host import Host

    return Host()
