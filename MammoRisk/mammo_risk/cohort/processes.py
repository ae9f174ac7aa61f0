"""Running tasks in child processes, here or on a Dask cluster, so that a crash costs one task."""

import contextlib
import itertools
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent import futures
from pathlib import Path
from typing import Any, TypeVar

from latent_common.errors import InputError
from latent_common.messages import MARK, decode, encode
from latent_common.progress import Monitor

Key = TypeVar("Key")
Arguments = dict[str, Any]

_SERVE = (
    "import pathlib, signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from latent_common.worker import serve; serve('mammo_risk.cohort.tasks', pathlib.Path())"
)
# There is a process for each core, and a graphics card has no room for so many.
_ONE_CORE = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "-1",
}
_BYTES_PER_PROCESS = 1_000_000_000
_LONGEST_TASK_SECONDS = 600
_MOST_PENDING = 256
_CONNECT_SECONDS = 10


class Crashed(Exception):
    """The task ended its process, twice."""


class _Child:
    """It ends when its input closes, and so never outlives a parent that is killed."""

    def __init__(self) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_CORE, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )

    def ask(self, task: str, arguments: Arguments) -> dict[str, Any] | None:
        """The reply, or None if the process died or hung."""
        watchdog = threading.Timer(_LONGEST_TASK_SECONDS, self._process.kill)
        watchdog.start()
        try:
            with contextlib.suppress(OSError):
                self._process.stdin.write(encode({"task": task, "arguments": arguments}, Path()))
                self._process.stdin.flush()
                for line in self._process.stdout:
                    if line.startswith(MARK):
                        return decode(line, Path())
        finally:
            watchdog.cancel()
        self.end()
        return None

    def end(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass


_idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()


def run_apart(task: str, arguments: Arguments) -> Any:
    """Call a function of `tasks`. It gets a second process, since the first may be innocent."""
    for is_retry in (False, True):
        child = (None if is_retry else _idle_child()) or _new_child()
        if child and (reply := child.ask(task, arguments)):
            _idle.put(child)
            if "error" in reply:
                raise (InputError if reply["is_input_error"] else RuntimeError)(reply["error"])
            return reply["result"]
    if child is None:
        raise InputError("A scoring process did not start. Memory may have run out.")
    raise Crashed


def _idle_child() -> _Child | None:
    try:
        return _idle.get_nowait()
    except queue.Empty:
        return None


def _new_child() -> _Child | None:
    child = _Child()
    return child if child.ask("start", {}) else None


def _end_idle_children() -> None:
    while child := _idle_child():
        child.end()


@contextlib.contextmanager
def local_cores(count: int | None) -> Iterator[futures.Executor]:
    """By default a process for each core that we may use, as far as memory allows."""
    import joblib
    import psutil

    room = psutil.virtual_memory().available // _BYTES_PER_PROCESS
    try:
        with futures.ThreadPoolExecutor(count or max(1, min(joblib.cpu_count(), room))) as threads:
            yield threads
    finally:
        _end_idle_children()


@contextlib.contextmanager
def dask_cluster(address: str) -> Iterator[futures.Executor]:
    """A process for each thread of each worker. Dask repeats the tasks of a worker that is lost."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'latent-imaging[cluster]'") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except (futures.CancelledError, distributed.KilledWorker, OSError) as error:
            raise InputError("The Dask cluster was lost. Run again to resume.") from error
        finally:
            if client.status == "running":
                client.run(_end_idle_children, on_error="ignore")


def run_all(
    executor: futures.Executor, task: str, work: Iterable[tuple[Key, Arguments]], monitor: Monitor
) -> Iterator[tuple[Key, futures.Future[Any]]]:
    """Yield each task as it ends. Few are queued at once, and on a stop only those begun finish."""
    waiting = iter(work)
    pending: dict[futures.Future[Any], Key] = {}
    try:
        while True:
            if monitor.stop_requested():
                waiting = iter(())
                pending = {future: key for future, key in pending.items() if not future.cancel()}
            for key, arguments in itertools.islice(waiting, _MOST_PENDING - len(pending)):
                pending[executor.submit(run_apart, task, arguments)] = key
            if not pending:
                return
            for future in futures.wait(pending, 0.2, futures.FIRST_COMPLETED).done:
                yield pending.pop(future), future
    finally:
        for future in pending:
            future.cancel()
