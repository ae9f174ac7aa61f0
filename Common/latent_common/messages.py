"""What Slicer and the worker say to each other: a line of JSON, with arrays in files beside it."""

import json
import uuid
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError

# Launchers and libraries print too; only lines that start with this are messages.
MARK = b"@latent-imaging "
STOP_FILE, TRAY = "stop", "tray"


def encode(message: dict[str, Any], folder: Path) -> bytes:
    """Dataclasses become dictionaries, and paths become text."""

    def as_json(value: object) -> object:
        if isinstance(value, np.ndarray):
            name = f"{uuid.uuid4().hex}.npy"
            try:
                np.save(folder / name, value, allow_pickle=False)
            except OSError as error:
                raise no_room_in(folder.parent) from error
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, Path):
            return str(value)
        raise TypeError(f"{type(value).__name__} cannot be sent to or from the worker")

    return MARK + json.dumps(message, default=as_json).encode("ascii") + b"\n"


def stored(part: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Part of a message with its arrays written already, so that a large one can go in steps."""
    return json.loads(encode(part, folder).removeprefix(MARK))


def on_tray(array: np.ndarray, folder: Path) -> dict[str, Any]:
    """Stands for a large array in the very next request. Call `wipe_tray` after the reply.

    The one file is overwritten and mapped, since finding memory for a new one can take far longer.
    """
    try:
        (folder / TRAY).touch()
        with (folder / TRAY).open("r+b") as tray:
            np.save(tray, array, allow_pickle=False)
    except OSError as error:
        raise no_room_in(folder.parent) from error
    return {"$array": TRAY}


def wipe_tray(folder: Path) -> None:
    zeros = bytes(2**20)
    with (folder / TRAY).open("r+b") as tray:
        for left in range((folder / TRAY).stat().st_size, 0, -len(zeros)):
            tray.write(zeros[:left])


def no_room_in(folder: Path) -> InputError:
    return InputError(f"The temporary folder {folder} is full, or cannot be written to.")


def decode(line: bytes, folder: Path) -> dict[str, Any]:
    """Each array's file is deleted once read: it holds a patient's image."""

    def from_json(part: dict[str, Any]) -> object:
        if "$array" not in part:
            return part
        path = folder / part["$array"]
        if path.name == TRAY:
            return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))
        array = np.load(path, allow_pickle=False)
        path.unlink()
        return array

    return json.loads(line.removeprefix(MARK), object_hook=from_json)
