"""Running jobs with the help of the worker process, which is where torch lives."""

import contextlib
import logging
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.messages import STOP_FILE, TRAY, decode, encode, no_room_in, on_tray, wipe_tray
from latent_common.progress import Progress
from LatentImagingLib import Dependencies
from LatentImagingLib.Job import Call, Cancelled, Finishing, Job, OnFinished, OnProgress, Steps
from LatentImagingLib.WorkerProcess import WorkerProcess

_TEMPORARY, _OUTBOX = "temporary", "outbox"


class Worker:
    """Runs the functions of one tasks module, a job at a time, in a process that stays alive."""

    def __init__(self, tasksModule: str) -> None:
        self._tasksModule = tasksModule
        self._process: WorkerProcess | None = None
        self._folder: Path | None = None
        self._isTrayUsed = False
        self._job: Job | None = None
        self._steps: Any = None
        self._awaited: object = None
        """What the job yielded last."""
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", lambda: self._advance(None))
        scene = slicer.mrmlScene
        scene.AddObserver(scene.StartCloseEvent, lambda caller, event: self.cancel())
        slicer.app.connect("aboutToQuit()", self.shutDown)

    @property
    def folder(self) -> Path:
        """For files that pass between the processes. Only the user can read it."""
        parent = Path(slicer.app.temporaryPath)
        try:
            self._folder = self._folder or Path(tempfile.mkdtemp("", "LatentImaging-", parent))
            for folder in (self._folder, self._folder / _TEMPORARY):  # Systems clear old ones away.
                folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise no_room_in(parent) from error
        return self._folder

    @property
    def outbox(self) -> Path:
        """For a task's files, since it may be killed as it writes. Removed when the job ends."""
        return self.folder / _OUTBOX

    @property
    def processId(self) -> int | None:
        return self._process.processId if self._process else None

    def onTray(self, array: Any) -> dict[str, Any]:
        """The quickest way to send one large array, in the job's very next `Call`."""
        self._isTrayUsed = True
        return on_tray(array, self.folder)

    def warmUp(self) -> None:
        """Start the process ahead of the first job, unless that would need an installation."""
        if self._process is None and Dependencies.areInstalled():
            with contextlib.suppress(RuntimeError, InputError):  # The first job will report it.
                self._started()

    def prepare(self) -> None:
        """Call before gathering a job's inputs: that may need the packages too."""
        if self._job:
            raise InputError(_("A job is still running. Wait for it, or cancel it."))
        if self._process is None:
            Dependencies.ensureInstalled()

    def runSteps(self, steps: Steps, onFinished: OnFinished, onProgress: OnProgress) -> Any:
        """The steps' result, or with `onFinished` their Job. An error in the first is raised."""
        self.prepare()
        job = Job(self.cancel, (self.folder / STOP_FILE).touch, onFinished, onProgress)
        self._job, self._steps = job, steps
        try:
            self._await(job, next(steps))
        except Exception:
            self._endJob()
            raise
        return job if onFinished else job.wait()

    def cancel(self) -> None:
        job = self._job
        while self._job is job and self._canHurry():
            self._advance(None)
        if self._job is job:
            self._finish(error=Cancelled())

    def shutDown(self) -> None:
        self.cancel()
        self._kill()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None

    def _canHurry(self) -> bool:
        isFinishing = isinstance(self._awaited, Finishing) and not self._steps.gi_running
        return isFinishing and not slicer.mrmlScene.IsClosing()

    def _await(self, job: Job, step: object) -> None:
        if isinstance(step, Call):
            request = encode({"task": step.task, "arguments": step.arguments}, self.folder)
            self._started().send(request)
        else:
            self._timer.start(0)
        self._awaited = step
        if isinstance(step, Progress) and job.onProgress:
            job.onProgress(step)

    def _advance(self, reply: Any) -> None:
        job, self._awaited = self._job, None
        if job is None:
            return
        with self._failing(job):
            try:
                step = self._steps.send(reply)
            except StopIteration as end:
                step = end.with_traceback(None)  # A cycle would keep closed scenes in memory.
            if self._job is job and not isinstance(step, StopIteration):
                self._await(job, step)
        if self._job is job and isinstance(step, StopIteration):
            self._finish(step.value)

    def _onMessage(self, line: bytes) -> None:
        if (job := self._job) is None:
            return
        with self._failing(job):
            message = decode(line, self.folder)
            if "error" in message and message["is_input_error"]:
                self._awaited = None  # The process is sound, and can stay.
                raise InputError(message["error"])
            if "error" in message:
                raise RuntimeError(message["error"])
            if "progress" in message and job.onProgress:
                job.onProgress(Progress(**message["progress"]))
        if self._job is job and "result" in message:
            self._advance(message["result"])

    @contextlib.contextmanager
    def _failing(self, job: Job) -> Iterator[None]:
        """A caller that waits must hear of every failure."""
        try:
            yield
        except Exception as error:
            if self._process and not isinstance(error, InputError):
                logging.exception("Worker log: %s", self._process.log())
            if self._job is job:
                self._finish(error=error)

    def _onDied(self) -> None:
        logging.warning("The worker ended. Its log: %s", self._process and self._process.log())
        self._kill()
        if isinstance(self._awaited, Call):
            text = _(
                "The computation ended unexpectedly; memory may have run out. See the error log."
            )
            self._finish(error=RuntimeError(text))

    def _started(self) -> WorkerProcess:
        self._process = self._process or WorkerProcess(
            self._tasksModule, self.folder, self._onMessage, self._onDied
        )
        return self._process

    def _kill(self) -> None:
        if self._process:
            # We may be inside one of its signals, so it must outlive this call.
            self._ended, self._process = self._process, None
            self._ended.kill()
            self._remove(_TEMPORARY)

    def _finish(self, result: Any = None, error: Exception | None = None) -> None:
        if job := self._job:
            self._endJob()
            job.finish(result, error)

    def _endJob(self) -> None:
        if isinstance(self._awaited, Call):
            self._kill()
        if not self._steps.gi_running:
            self._steps.close()
        self._job = self._steps = self._awaited = None
        self._timer.stop()
        self._remove(STOP_FILE, _OUTBOX, "*.npy")
        if self._isTrayUsed and self._folder:
            self._isTrayUsed = False
            try:
                wipe_tray(self._folder)
            except OSError:
                self._remove(TRAY)

    def _remove(self, *patterns: str) -> None:
        for pattern in patterns:
            for path in self._folder.glob(pattern) if self._folder else ():
                with contextlib.suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
