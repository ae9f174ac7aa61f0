"""`import qt`. The classes are declared in `slicer_host.pythonqt`."""

from slicer_host.pythonqt.proxy import class_named as _class_named


def __getattr__(name: str) -> type:
    if not name.startswith("Q"):
        raise AttributeError(f"The test host has no qt.{name}")
    return _class_named(name)
