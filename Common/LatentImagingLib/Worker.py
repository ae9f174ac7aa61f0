"""Slicer's end of the worker process, which is where torch lives."""

import contextlib
import logging
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.messages import MARK, STOP_FILE, decode, encode
from latent_common.progress import Progress
from LatentImagingLib import Dependencies
from LatentImagingLib.Job import Cancelled, Job, OnFinished, OnProgress

_MAIN = Path(__file__).with_name("WorkerMain.py")
_LOG_BYTES = 4000
_START_MS = 10_000


class Worker:
    """Runs the functions of one tasks module, a job at a time, in a process that stays alive."""

    def __init__(self, tasksModule: str) -> None:
        self._tasksModule = tasksModule
        self._process: Any = None
        self._folder: Path | None = None
        self._job: Job | None = None
        self._intoScene: Callable[[Any], Any] = lambda reply: reply
        self._unread = self._log = b""
        scene = slicer.mrmlScene
        scene.AddObserver(scene.StartCloseEvent, lambda caller, event: self.cancel())
        slicer.app.connect("aboutToQuit()", self.shutDown)

    @property
    def folder(self) -> Path:
        """For files that pass between the processes. Only the user can read it."""
        if self._folder is None or not self._folder.exists():
            self._folder = Path(tempfile.mkdtemp("", "LatentImaging-", slicer.app.temporaryPath))
            self._kill()
        return self._folder

    @property
    def processId(self) -> int | None:
        return self._process.processId() if self._process else None

    def warmUp(self) -> None:
        """Start the process ahead of the first job, unless that would need an installation."""
        if self._process is None and Dependencies.areInstalled():
            with contextlib.suppress(RuntimeError):  # The first job will report it.
                self._start()

    def prepare(self) -> None:
        """Call before gathering a job's inputs: that may need the packages too."""
        if self._job:
            raise InputError(_("A job is still running. Wait for it, or cancel it."))
        if self._process is None:
            Dependencies.ensureInstalled()

    def run(
        self,
        task: str,
        arguments: dict[str, Any],
        intoScene: Callable[[Any], Any],
        onFinished: OnFinished,
        onProgress: OnProgress,
    ) -> Any:
        """Run a task and pass its reply through `intoScene`. With `onFinished`, return the Job."""
        self.prepare()
        (self.folder / STOP_FILE).unlink(missing_ok=True)
        if self._process is None:
            self._start()
        request = encode({"task": task, "arguments": arguments}, self.folder)

        def whileRunning(action: Callable[[], None]) -> Callable[[], None]:
            return lambda: None if job.finished else action()

        stop = (self.folder / STOP_FILE).touch
        job = Job(whileRunning(self.cancel), whileRunning(stop), onFinished, onProgress)
        self._job, self._intoScene = job, intoScene
        self._process.write(qt.QByteArray(request))
        return job if onFinished else job.wait()

    def cancel(self) -> None:
        if self._job:
            self._kill()
            self._finish(error=Cancelled())

    def shutDown(self) -> None:
        self.cancel()
        self._kill()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self) -> None:
        packages = ("latent_common", self._tasksModule.partition(".")[0])
        roots = [str(Path(sys.modules[package].__path__[0]).parent) for package in packages]
        arguments = [str(_MAIN), self._tasksModule, str(self.folder), *roots]
        process = qt.QProcess()
        process.start(shutil.which("PythonSlicer") or "PythonSlicer", arguments)
        if not process.waitForStarted(_START_MS):
            raise RuntimeError(_("PythonSlicer did not start: {}").format(process.errorString()))
        self._process, self._unread, self._log = process, b"", b""
        for signal, slot in self._connections():
            process.connect(signal, slot)

    def _connections(self) -> list[tuple[str, Callable[[], None]]]:
        return [
            ("readyReadStandardOutput()", self._onOutput),
            ("readyReadStandardError()", self._onLog),
            ("finished(int,QProcess::ExitStatus)", self._onDied),
        ]

    def _kill(self) -> None:
        """End the whole tree: PythonSlicer is only a launcher for the real interpreter."""
        if self._process is None:
            return
        import psutil

        process, self._process = self._process, None
        for signal, slot in self._connections():
            process.disconnect(signal, slot)
        if launcher := process.processId():
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in psutil.Process(launcher).children(recursive=True):
                    child.kill()
            process.kill()
            process.waitForFinished(_START_MS)
        process.closeWriteChannel()
        # We may be inside one of its signals, so it must outlive this call.
        self._ended = process
        for leftover in self.folder.glob("*.npy"):
            with contextlib.suppress(OSError):
                leftover.unlink()

    def _onLog(self) -> None:
        self._log = (self._log + self._process.readAllStandardError().data())[-_LOG_BYTES:]

    def _onOutput(self) -> None:
        process = self._process
        *lines, self._unread = (self._unread + process.readAllStandardOutput().data()).split(b"\n")
        for line in lines:
            # A callback may have cancelled the job, and then the remaining lines are stale.
            if self._job and self._process is process and line.startswith(MARK):
                self._onMessage(self._job, line)

    def _onMessage(self, job: Job, line: bytes) -> None:
        try:
            message = decode(line, self.folder)
            if "error" in message:
                raise (InputError if message["is_input_error"] else RuntimeError)(message["error"])
            if "progress" in message:
                if job.onProgress:
                    job.onProgress(Progress(**message["progress"]))
                return
            result = self._intoScene(message["result"])
        except InputError as error:
            self._finish(error=error)
        except Exception as error:  # A caller that waits must hear of every failure.
            logging.exception("Worker log: %s", self._log.decode(errors="replace"))
            self._kill()
            self._finish(error=error)
        else:
            self._finish(result)

    def _onDied(self) -> None:
        self._onLog()
        logging.warning("The worker ended. Its log: %s", self._log.decode(errors="replace"))
        self._kill()
        reason = _(
            "The computation ended unexpectedly; memory may have run out. See the error log."
        )
        self._finish(error=RuntimeError(reason))

    def _finish(self, result: Any = None, error: Exception | None = None) -> None:
        job, self._job = self._job, None
        if job:
            job.finish(result, error)
