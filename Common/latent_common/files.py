"""Finding input files and writing output files."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from latent_common.errors import InputError

DRAFT_PREFIX = ".writing-"


class OutputError(InputError):
    """A file cannot be written. Unlike one bad input, this ends a batch."""


def find_files(inputs: Iterable[str | Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Each named file, and the visible image files under each named folder, once each."""
    found: dict[Path, Path] = {}
    for entry in map(Path, inputs):
        for path in _images_under(entry, suffixes) if entry.is_dir() else [entry]:
            found.setdefault(path.resolve(), path)
    return list(found.values())


def _images_under(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    for path in sorted(_visible_files(folder)):
        if not path.is_file() or path.name.lower().endswith(("dicomdir", ".seg.nrrd")):
            continue
        if path.name.lower().endswith(suffixes) or is_dicom(path):
            yield path


def _visible_files(folder: Path) -> Iterator[Path]:
    """Cohorts are often put together from links to folders. One that leads back up is skipped."""
    seen = {*folder.resolve().parents}
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def is_dicom(path: Path) -> bool:
    """By content as well as by name: scanners and archives often give no extension."""
    if path.suffix.lower() == ".dcm":
        return True
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    except OSError:
        return False


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def writing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only once it is written whole."""
    path = Path(path)
    with writing_in(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)


@contextlib.contextmanager
def writing_in(path: Path) -> Iterator[None]:
    """Turn the system's complaint about a file or a folder into a message."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
