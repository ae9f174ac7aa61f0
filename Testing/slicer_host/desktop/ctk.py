"""`import ctk`."""

from slicer_host.pythonqt.proxy import proxy_classes as _classes
from slicer_host.widgets import collapsible_button, path_line_edit, slider_widget

ctkCollapsibleButton = _classes[collapsible_button.ctkCollapsibleButton]
ctkPathLineEdit = _classes[path_line_edit.ctkPathLineEdit]
ctkSliderWidget = _classes[slider_widget.ctkSliderWidget]
