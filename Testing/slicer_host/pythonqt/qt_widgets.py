"""The part of Qt 5.15's widgets that modules may use. Add only what 5.15 has."""

from collections.abc import Callable
from typing import Any

from . import qt_core  # noqa: F401  (the base classes)
from .binding import QtWidgets as W
from .expose import expose, static

_PARENT = "(QWidget*?)"
_TEXT = "(QWidget*?) (QString,QWidget*?)"


def _layout_factory(layout_class: type) -> Callable[..., Any]:
    def create(parent: Any = None) -> Any:
        layout = layout_class()
        if parent is not None:
            parent.setLayout(layout)  # Stand-ins that hold an inner widget override this.
        return layout

    return create


expose(
    W.QSizePolicy,
    new="(QSizePolicy::Policy,QSizePolicy::Policy)",
    methods="setHorizontalStretch(int) setVerticalStretch(int)",
    enums="Policy",
)
expose(
    W.QWidget,
    new=_PARENT,
    properties="""enabled visible toolTip statusTip whatsThis accessibleName windowTitle styleSheet
        font width height sizeHint sizePolicy minimumSize maximumSize minimumWidth minimumHeight
        maximumWidth maximumHeight focusPolicy contextMenuPolicy""",
    methods="""show() hide() isHidden() setHidden(bool) setDisabled(bool) isVisibleTo(QWidget*)
        layout() setLayout(QLayout*) parentWidget() setParent(QWidget*) setFocus() resize(int,int)
        setSizePolicy(QSizePolicy) setSizePolicy(QSizePolicy::Policy,QSizePolicy::Policy)""",
)
expose(W.QFrame, new=_PARENT, properties="frameShape frameShadow lineWidth", enums="Shape Shadow")
expose(
    W.QLabel,
    new=_TEXT,
    properties="""text textFormat alignment wordWrap margin indent openExternalLinks
        textInteractionFlags""",
    methods="clear() setBuddy(QWidget*)",
    signals="linkActivated(QString)",
)
expose(
    W.QAbstractButton,
    properties="text icon checkable checked",
    methods="click() toggle()",
    signals="clicked(bool) clicked() toggled(bool) pressed() released()",
)
expose(W.QPushButton, new=_TEXT, properties="default flat")
expose(W.QRadioButton, new=_TEXT)
expose(
    W.QCheckBox,
    new=_TEXT,
    methods="checkState() setCheckState(Qt::CheckState)",
    signals="stateChanged(int)",
)
expose(W.QGroupBox, new=_TEXT, properties="title flat")
expose(
    W.QProgressBar,
    new=_PARENT,
    properties="minimum maximum value text textVisible format alignment",
    methods="setRange(int,int) reset()",
    signals="valueChanged(int)",
)
expose(
    W.QComboBox,
    new=_PARENT,
    properties="""count currentIndex currentText currentData editable sizeAdjustPolicy
        minimumContentsLength maxVisibleItems""",
    methods="""addItem(QString,QVariant?) addItems(QStringList) insertItem(int,QString,QVariant?)
        removeItem(int) clear() itemText(int) setItemText(int,QString) itemData(int,int?)
        setItemData(int,QVariant,int?) findText(QString) findData(QVariant)""",
    signals="currentIndexChanged(int) currentTextChanged(QString) activated(int)",
    enums="SizeAdjustPolicy",
)
expose(
    W.QAbstractSpinBox,
    properties="text readOnly alignment specialValueText keyboardTracking",
    signals="editingFinished()",
)
expose(
    W.QSpinBox,
    new=_PARENT,
    properties="value minimum maximum singleStep prefix suffix",
    methods="setRange(int,int)",
    signals="valueChanged(int)",
)
expose(
    W.QDoubleSpinBox,
    new=_PARENT,
    properties="value minimum maximum singleStep decimals prefix suffix",
    methods="setRange(double,double)",
    signals="valueChanged(double)",
)
expose(
    W.QLineEdit,
    new=_TEXT,
    properties="text placeholderText readOnly clearButtonEnabled",
    methods="clear()",
    signals="textChanged(QString) textEdited(QString) editingFinished() returnPressed()",
)
expose(
    W.QAbstractScrollArea,
    properties="verticalScrollBarPolicy horizontalScrollBarPolicy sizeAdjustPolicy",
    enums="SizeAdjustPolicy",
)
expose(
    W.QPlainTextEdit,
    new=_TEXT,
    properties="plainText readOnly placeholderText maximumBlockCount",
    methods="appendPlainText(QString) clear()",
    signals="textChanged()",
)
expose(
    W.QAbstractItemView,
    properties="selectionMode selectionBehavior editTriggers alternatingRowColors textElideMode",
    methods="clearSelection() selectAll()",
    enums="SelectionMode SelectionBehavior EditTrigger",
)
expose(
    W.QHeaderView,
    properties="stretchLastSection",
    methods="length() setSectionResizeMode(QHeaderView::ResizeMode)",
    enums="ResizeMode",
)
expose(
    W.QTableView,
    properties="showGrid wordWrap",
    methods="""horizontalHeader() verticalHeader() selectRow(int) resizeColumnsToContents()
        setColumnHidden(int,bool)""",
)
expose(
    W.QTableWidgetItem,
    new="(QString?)",
    methods="text() setText(QString) toolTip() setToolTip(QString)",
)
expose(
    W.QTableWidget,
    new=f"{_PARENT} (int,int)",
    properties="rowCount columnCount",
    methods="""setHorizontalHeaderLabels(QStringList) setItem(int,int,QTableWidgetItem*)
        item(int,int) currentRow()""",
    signals="itemSelectionChanged()",
)
expose(
    W.QListWidgetItem,
    new="(QString?)",
    methods="""text() setText(QString) toolTip() setToolTip(QString) data(int) setData(int,QVariant)
        flags() setFlags(Qt::ItemFlag) checkState() setCheckState(Qt::CheckState)
        isSelected() setSelected(bool)""",
)
expose(
    W.QListWidget,
    new=_PARENT,
    properties="count currentRow sortingEnabled wordWrap",
    methods="""addItem(QListWidgetItem*) addItem(QString) addItems(QStringList) item(int)
        takeItem(int) row(QListWidgetItem*) currentItem() selectedItems() clear()""",
    signals="""currentRowChanged(int) itemSelectionChanged() itemChanged(QListWidgetItem*)
        itemClicked(QListWidgetItem*) itemDoubleClicked(QListWidgetItem*)""",
)

expose(
    W.QLayout,
    properties="spacing",
    methods="""count() addWidget(QWidget*) removeWidget(QWidget*)
        setContentsMargins(int,int,int,int)""",
)
expose(W.QBoxLayout, methods="addWidget(QWidget*,int?) addLayout(QLayout*,int?) addStretch(int?)")
for _box in (W.QVBoxLayout, W.QHBoxLayout):
    expose(_box, new=_PARENT, factory=_layout_factory(_box))
expose(
    W.QGridLayout,
    new=_PARENT,
    factory=_layout_factory(W.QGridLayout),
    methods="addWidget(QWidget*,int,int) addWidget(QWidget*,int,int,int,int)",
)
expose(
    W.QFormLayout,
    new=_PARENT,
    factory=_layout_factory(W.QFormLayout),
    properties="fieldGrowthPolicy rowWrapPolicy labelAlignment horizontalSpacing verticalSpacing",
    methods="""addRow(QWidget*) addRow(QWidget*,QWidget*) addRow(QString,QWidget*)
        addRow(QString,QLayout*) rowCount() labelForField(QWidget*)""",
    enums="FieldGrowthPolicy RowWrapPolicy",
)

expose(W.QMessageBox, enums="StandardButton Icon")
expose(W.QStatusBar, methods="showMessage(QString,int?) currentMessage() clearMessage()")
APPLICATION_STATICS = {
    "processEvents": static(
        "processEvents(QEventLoop::ProcessEventsFlag?,int?)", W.QApplication.processEvents
    ),
    "setOverrideCursor": static(
        "setOverrideCursor(Qt::CursorShape)", W.QApplication.setOverrideCursor
    ),
    "restoreOverrideCursor": static(
        "restoreOverrideCursor()", W.QApplication.restoreOverrideCursor
    ),
}
expose(W.QApplication, extra=APPLICATION_STATICS)
