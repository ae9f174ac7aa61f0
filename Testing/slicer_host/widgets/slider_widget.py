"""ctkSliderWidget: a slider tied to a spin box, which rounds and clamps the value."""

from typing import Any

from ..pythonqt.binding import QtCore, QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit

_STEPS = 1000


def _of_spin_box(name: str) -> Any:
    def write(widget: "ctkSliderWidget", value: Any) -> None:
        getattr(widget._box, f"set{name[0].upper()}{name[1:]}")(value)
        widget._place_handle()

    return property(lambda widget: getattr(widget._box, name)(), write)


@exposed(
    new="(QWidget*?)",
    properties="""value:double minimum:double maximum:double singleStep:double pageStep:double
        decimals:int prefix:QString suffix:QString tracking:bool""",
    methods="setValue(double) reset()",
    signals="valueChanged(double) valueIsChanging(double)",
)
class ctkSliderWidget(QtWidgets.QWidget):
    value = _of_spin_box("value")
    minimum = _of_spin_box("minimum")
    maximum = _of_spin_box("maximum")
    singleStep = _of_spin_box("singleStep")
    decimals = _of_spin_box("decimals")
    prefix = _of_spin_box("prefix")
    suffix = _of_spin_box("suffix")
    pageStep = 10.0
    tracking = True

    def __init__(self, parent: Any = None) -> None:
        super().__init__(parent)
        self._slider = QtWidgets.QSlider(QtCore.Qt.Orientation.Horizontal)
        self._slider.setMaximum(_STEPS)
        self._box = QtWidgets.QDoubleSpinBox()
        self._box.setMaximum(99)
        self._box.valueChanged.connect(self._announce)
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._slider)
        layout.addWidget(self._box)

    def setValue(self, value: float) -> None:
        self.value = value

    def reset(self) -> None:
        self.value = 0.0

    def _place_handle(self) -> None:
        span = self.maximum - self.minimum
        self._slider.setValue(round(_STEPS * (self.value - self.minimum) / span) if span else 0)

    def _announce(self, value: float) -> None:
        if not self.tracking:
            emit(self, "valueIsChanging(double)", value)
        emit(self, "valueChanged(double)", value)
