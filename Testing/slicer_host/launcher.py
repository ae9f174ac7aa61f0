"""`PythonSlicer`, which like the desktop's runs Python as its child rather than becoming it."""

import os
import shlex
import sys
from pathlib import Path


def put_on_path(folder: Path) -> None:
    folder.mkdir()
    if sys.platform == "win32":
        (folder / "PythonSlicer.bat").write_text(f'@"{sys.executable}" %*\n')
    else:
        script = folder / "PythonSlicer"
        # The last line keeps the shell from replacing itself with its final command.
        script.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
        script.chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
