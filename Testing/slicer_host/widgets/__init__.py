"""Stand-ins for CTK's and Slicer's widgets, and the loader of .ui files."""

from ..pythonqt import qt_widgets  # noqa: F401  (the base classes must be exposed first)
