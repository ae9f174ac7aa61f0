"""The process that does the computing for Slicer. It lives until its input is closed."""

import importlib
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from latent_common.errors import InputError
from latent_common.messages import STOP_FILE, decode, encode
from latent_common.progress import Monitor


def serve(tasks_module: str, folder: Path) -> None:
    """Answer each request by calling the function of that name in `tasks_module`."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(**message: Any) -> None:
        # If Slicer is gone this raises, which ends a running job and the worker with it.
        replies.write(encode(message, folder))
        replies.flush()

    tasks = importlib.import_module(tasks_module)
    for line in sys.stdin.buffer:
        monitor = Monitor(lambda progress: send(progress=progress), (folder / STOP_FILE).exists)
        try:
            request = decode(line, folder)
            send(result=getattr(tasks, request["task"])(monitor, **request["arguments"]))
        except InputError as error:
            send(error=str(error), is_input_error=True)
        except Exception as error:
            traceback.print_exc()
            send(error=f"{type(error).__name__}: {error}", is_input_error=False)
