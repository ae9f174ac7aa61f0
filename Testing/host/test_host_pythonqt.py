"""The stand-in against statements whose results were recorded on PythonQt 4.1."""

import ast
import builtins
import functools
import gc
import pathlib
import re

import numpy as np
import pytest

from slicer_host import HostError, problems

RECORDING = pathlib.Path(__file__).resolve().parents[3] / "shared" / "pythonqt-behaviour.tsv"
# Subclasses, and classes that the modules do not use.
LEFT_OUT = re.compile(r"type\('W'|qt\.(QDialog|QImage|QSettings)")
# PythonQt prints an error for these and carries on.
ONLY_LOGGED = re.compile(r"1/0|clikced|functools\.partial|super\(W")


def recorded_rows():
    if not RECORDING.exists():
        reason = "../shared/pythonqt-behaviour.tsv is not beside the checkout"
        return [pytest.param("", "", marks=pytest.mark.skip(reason=reason))]
    return [tuple(line.split("\t")) for line in RECORDING.read_text().splitlines()[1:]]


@pytest.mark.parametrize(("statement", "expected"), recorded_rows())
def test_recorded_behaviour(qt, statement, expected):
    names = {"qt": qt, "np": np, "gc": gc, "pathlib": pathlib, "functools": functools}
    if LEFT_OUT.search(statement):
        with pytest.raises((TypeError, AttributeError), match="The test host"):
            exec(statement, names)
    elif expected.startswith("!"):
        with pytest.raises(getattr(builtins, expected[1:])):
            exec(statement, names)
    elif "hasattr(qt,n)" in statement:
        exec(statement, names)
        assert all(
            there >= here
            for here, there in zip(names["r"], ast.literal_eval(expected), strict=True)
        )
    else:
        exec(statement, names)
        assert repr(names["r"]) == expected
        assert bool(problems.take()) == bool(ONLY_LOGGED.search(statement))


@pytest.mark.parametrize(
    "statement",
    [
        "qt.QVBoxLayout().contentsMargins",
        "qt.QCheckBox().checkStateChanged",
        "qt.QProcess().startCommand",
        "qt.QProcess().start('echo hi')",
        "qt.QApplication.quit()",
        "qt.QSpinBox().setValue(None)",
        "qt.QSpinBox().setValue('3')",
        "qt.QProgressBar().setValue(2**31)",
        "qt.QComboBox().addItems('ab')",
        "qt.QComboBox().addItems(name for name in 'ab')",
    ],
)
def test_rejects_qt6_and_doubtful_conversions(qt, statement):
    with pytest.raises((AttributeError, ValueError)):
        exec(statement, {"qt": qt})


def test_a_qt_method_as_slot_gets_every_argument(host, qt):
    button, loop = qt.QPushButton(), qt.QEventLoop()
    button.clicked.connect(loop.quit)
    button.click()
    with pytest.raises(HostError, match="quit"):
        host.process_events()


def test_disconnect_removes_one_connection(qt):
    button, calls = qt.QPushButton(), []
    button.connect("toggled( bool )", calls.append)
    button.connect("toggled(bool)", calls.append)
    assert button.disconnect("toggled(bool)", calls.append)
    button.checkable = True
    button.click()
    assert calls == [True]


def test_a_timer_dies_with_its_last_reference(host, qt):
    fired = []
    timer = qt.QTimer()
    timer.timeout.connect(lambda: fired.append("dropped"))
    timer.start(0)
    del timer
    qt.QTimer.singleShot(20, lambda: fired.append("static"))
    assert host.wait_until(lambda: fired, 5) == ["static"]


def test_a_deleted_object_is_false_and_unusable(host, qt):
    timer = qt.QTimer()
    timer.deleteLater()
    host.process_events()
    assert not timer
    with pytest.raises(ValueError, match="destroyed"):
        timer.start()


def test_event_loop_runs_until_quit(qt):
    loop = qt.QEventLoop()
    qt.QTimer.singleShot(0, lambda: loop.exit(3))
    assert loop.exec_() == 3


def test_list_items_keep_their_identity_and_data(qt):
    widget, item, changed = qt.QListWidget(), qt.QListWidgetItem("a"), []
    widget.addItem(item)
    item.setData(qt.Qt.UserRole, [1, 2])
    item.setFlags(item.flags() | qt.Qt.ItemIsUserCheckable)
    widget.itemChanged.connect(changed.append)
    item.setCheckState(qt.Qt.Checked)
    assert changed == [item]
    assert widget.item(0).data(qt.Qt.UserRole) == (1, 2)
