"""The script that PythonSlicer runs: WorkerMain.py TASKS_MODULE FOLDER PACKAGE_ROOT..."""

import sys
from pathlib import Path

if __name__ == "__main__":
    tasksModule, folder, *packageRoots = sys.argv[1:]
    # Slicer adds module folders to its own sys.path only, so a child has to be told of them.
    sys.path[:0] = packageRoots
    from latent_common.worker import serve

    serve(tasksModule, Path(folder))
