"""The script that PythonSlicer runs: WorkerMain.py TASKS_MODULE FOLDER PACKAGE_ROOT..."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    tasksModule, folder, *packageRoots = sys.argv[1:]
    # Slicer adds module folders to its own sys.path only, so a child has to be told of them.
    sys.path[:0] = packageRoots
    # A killed process cannot remove its temporary files, so they go where Slicer will.
    os.environ["TMPDIR"] = str(Path(folder, "temporary"))
    from latent_common.worker import serve

    with contextlib.suppress(BrokenPipeError):
        serve(tasksModule, Path(folder))
    # Slicer kills a worker that it has done with, so to get here Slicer must have crashed.
    shutil.rmtree(folder, ignore_errors=True)
