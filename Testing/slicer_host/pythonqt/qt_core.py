"""The part of Qt 5.15's core that modules may use. Add only what 5.15 has."""

from typing import Any

from . import signals
from .binding import QtCore, QtGui
from .expose import expose, method, static
from .members import make_property
from .proxy import wrap


def _single_shot(msec: int, slot: signals.Slot) -> None:
    QtCore.QTimer.singleShot(msec, lambda: signals.call_slot(slot))


def _no_truth_value(_: Any) -> bool:
    raise TypeError("Test a QByteArray with isEmpty(), or test its data()")


expose(
    QtCore.Qt,
    enums="""AlignmentFlag CheckState ContextMenuPolicy CursorShape FocusPolicy ItemDataRole
        ItemFlag Orientation ScrollBarPolicy TextElideMode TextFormat TextInteractionFlag""",
)
expose(
    QtCore.QByteArray,
    new="(QByteArray?)",
    methods="data() size() isEmpty()",
    extra={"__bool__": _no_truth_value},
)
expose(QtCore.QSize, new="(int,int)", methods="width() height()")
expose(
    QtCore.QUrl,
    methods="toLocalFile()",
    extra={"fromLocalFile": static("fromLocalFile(QString)", QtCore.QUrl.fromLocalFile)},
)
expose(QtGui.QIcon, new="(QString?)", methods="isNull()")
expose(
    QtGui.QFont,
    new="()",
    methods="pointSize() setPointSize(int) bold() setBold(bool) italic() setItalic(bool)",
)
expose(
    QtCore.QObject,
    new="(QObject*?)",
    properties="objectName",
    methods="parent() children() blockSignals(bool) signalsBlocked() deleteLater()",
    signals="destroyed()",
    extra={
        "name": make_property(
            "name", "QString", QtCore.QObject.objectName, QtCore.QObject.setObjectName
        ),
        "className": method("className()", lambda native: native.metaObject().className()),
        "connect": method(
            "connect(QString,callable)", lambda native, *args: signals.connect(wrap(native), *args)
        ),
        "disconnect": method(
            "disconnect(QString,callable?)",
            lambda native, *args: signals.disconnect(wrap(native), *args),
        ),
    },
)
expose(
    QtCore.QTimer,
    new="(QObject*?)",
    properties="interval active remainingTime",
    methods="start(int?) stop() setSingleShot(bool) isSingleShot()",
    signals="timeout()",
    extra={"singleShot": static("singleShot(int,callable)", _single_shot)},
)

_EXEC = method("exec(QEventLoop::ProcessEventsFlag?)", QtCore.QEventLoop.exec)
expose(
    QtCore.QEventLoop,
    new="(QObject*?)",
    methods="quit() exit(int?) isRunning() processEvents(QEventLoop::ProcessEventsFlag?)",
    enums="ProcessEventsFlag",
    extra={"exec": _EXEC, "exec_": _EXEC},
)
expose(
    QtCore.QProcessEnvironment,
    new="(QProcessEnvironment?)",
    methods="""insert(QString,QString) remove(QString) value(QString,QString?) contains(QString)
        keys() isEmpty() toStringList()""",
    extra={
        "systemEnvironment": static(
            "systemEnvironment()", QtCore.QProcessEnvironment.systemEnvironment
        )
    },
)
# Plain bytes may reach the char* overload of write, which stops at the first zero byte.
# start(QString) is left out: Qt 5 splits it at spaces and Qt 6 does not.
expose(
    QtCore.QProcess,
    new="(QObject*?)",
    methods="""start() start(QString,QStringList) setProgram(QString) setArguments(QStringList)
        program() arguments() setWorkingDirectory(QString)
        setProcessEnvironment(QProcessEnvironment) processEnvironment()
        setProcessChannelMode(QProcess::ProcessChannelMode) setReadChannel(QProcess::ProcessChannel)
        write(QByteArray&) write(char*) closeWriteChannel() close()
        readAllStandardOutput() readAllStandardError() readAll() readLine() canReadLine()
        bytesAvailable() bytesToWrite()
        waitForStarted(int?) waitForReadyRead(int?) waitForBytesWritten(int?) waitForFinished(int?)
        processId() state() exitCode() exitStatus() errorString() kill() terminate()""",
    signals="""started() finished(int) finished(int,QProcess::ExitStatus)
        errorOccurred(QProcess::ProcessError) stateChanged(QProcess::ProcessState)
        readyRead() readyReadStandardOutput() readyReadStandardError()""",
    enums="ExitStatus ProcessChannel ProcessChannelMode ProcessError ProcessState",
)
