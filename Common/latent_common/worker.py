"""The process that does the computing for Slicer. It lives until its input is closed."""

import contextlib
import importlib
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any

from latent_common.errors import InputError
from latent_common.messages import STOP_FILE, decode, encode
from latent_common.progress import Monitor

_NO_MEMORY = re.compile("allocate memory|out of memory|not enough memory|bad_alloc")


def serve(tasks_module: str, folder: Path) -> None:
    """Answer each request by calling the function of that name in `tasks_module`."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(**message: Any) -> None:
        # If Slicer is gone this raises, which ends a running job and the worker with it.
        replies.write(encode(message, folder))
        replies.flush()

    tasks = importlib.import_module(tasks_module)
    if hasattr(tasks, "warm_up"):
        with contextlib.suppress(Exception):  # The first job meets the same fault, and reports it.
            tasks.warm_up()
    for line in sys.stdin.buffer:
        monitor = Monitor(lambda progress: send(progress=progress), (folder / STOP_FILE).exists)
        try:
            request = decode(line, folder)
            send(result=getattr(tasks, request["task"])(monitor, **request["arguments"]))
        except InputError as error:
            send(error=str(error), is_input_error=True)
        except Exception as error:
            traceback.print_exc()
            send(error=_in_words(error), is_input_error=False)


def _in_words(error: Exception) -> str:
    # torch and ITK raise RuntimeError for it.
    if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
        return "Memory ran out. Close other programs, or use fewer or smaller images."
    return f"{type(error).__name__}: {error}"
