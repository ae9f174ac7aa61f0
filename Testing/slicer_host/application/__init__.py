"""What the desktop application adds around slicer-core's scene and logics."""

from ..pythonqt import qt_widgets  # noqa: F401  (the base classes must be exposed first)
