"""The worker as a process: starting it, talking to it and ending it."""

import contextlib
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import qt
from slicer.i18n import tr as _

from latent_common.messages import MARK

_MAIN = Path(__file__).with_name("WorkerMain.py")
_LOG_BYTES = 4000
_WAIT_MS, _RETRY_MS = 10_000, 100


class WorkerProcess:
    """PythonSlicer is a launcher. Python is its child, and shares its input and output."""

    def __init__(
        self,
        tasksModule: str,
        folder: Path,
        onMessage: Callable[[bytes], None],
        onDied: Callable[[], None],
    ) -> None:
        packages = ("latent_common", tasksModule.partition(".")[0])
        roots = [str(Path(sys.modules[package].__path__[0]).parent) for package in packages]
        self._process = process = qt.QProcess()
        process.start(
            shutil.which("PythonSlicer") or "PythonSlicer",
            [str(_MAIN), tasksModule, str(folder), *roots],
        )
        if not process.waitForStarted(_WAIT_MS):
            raise RuntimeError(_("PythonSlicer did not start: {}").format(process.errorString()))
        self._onMessage = onMessage
        self._unread = self._log = b""
        self._slots = {
            "readyReadStandardOutput()": self._onOutput,
            "readyReadStandardError()": self._onLog,
            "finished(int,QProcess::ExitStatus)": onDied,
        }
        for signal, slot in self._slots.items():
            process.connect(signal, slot)

    @property
    def processId(self) -> int:
        return self._process.processId()

    def log(self) -> str:
        """The last that it printed."""
        self._onLog()
        return self._log.decode(errors="replace")

    def send(self, line: bytes) -> None:
        self._process.write(qt.QByteArray(line))

    def kill(self) -> None:
        import psutil

        while self._slots:
            self._process.disconnect(*self._slots.popitem())
        # The launcher ends with its child. One that has only just started has no child yet.
        for _attempt in range(_WAIT_MS // _RETRY_MS):
            if not self.processId:
                break
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(self.processId).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        child.kill()
            self._process.waitForFinished(_RETRY_MS)
        self._process.kill()
        self._process.closeWriteChannel()

    def _onLog(self) -> None:
        self._log = (self._log + self._process.readAllStandardError().data())[-_LOG_BYTES:]

    def _onOutput(self) -> None:
        printed = self._unread + self._process.readAllStandardOutput().data()
        *lines, self._unread = printed.split(b"\n")
        for line in lines:
            # A callback may have killed the process, and then the remaining lines are stale.
            if self._slots and line.startswith(MARK):
                self._onMessage(line)
