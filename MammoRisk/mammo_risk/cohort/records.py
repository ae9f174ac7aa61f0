"""What is kept of each image, so that a run can resume and nothing need stay in memory."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from latent_common.files import file_digest, writing, writing_in
from mammo_risk.scores import Scores

RECORDS, LABELS, OVERLAYS, EXPORTS = ".records", "labels", "overlays", "dicom-results"


@dataclass(frozen=True)
class Record:
    made_from: str = ""
    """A digest of the file's state, the models and the settings. Empty if not to be reused."""
    scores: Scores | None = None
    refusal: str = ""
    unsure_percent: float = 0
    labels_digest: str = ""
    shape: Sequence[int] = ()


@dataclass(frozen=True)
class Entry:
    """One input file, and where its results go."""

    file: Path
    out: Path

    @cached_property
    def name(self) -> str:
        """Equal file names in different folders must not collide."""
        stem = re.sub(r"[^A-Za-z0-9]+", "-", self.file.stem)[:60].strip("-") or "image"
        return f"{stem}-{hashlib.sha256(os.fsencode(self.file.resolve())).hexdigest()[:16]}"

    @property
    def labels(self) -> Path:
        return self.out / LABELS / f"{self.name}.seg.nrrd"

    @property
    def overlay(self) -> Path:
        return self.out / OVERLAYS / f"{self.name}.png"

    @property
    def _record(self) -> Path:
        return self.out / RECORDS / f"{self.name}.json"

    def relative(self, path: Path) -> str:
        return path.relative_to(self.out).as_posix()

    def record(self) -> Record:
        try:
            stored = json.loads(self._record.read_bytes())
            scores = stored["scores"] and Scores.from_json(stored["scores"])
            return Record(**{**stored, "scores": scores})
        except (OSError, ValueError, KeyError, TypeError):
            return Record(refusal="Its result cannot be read. Run again to score it.")

    def save(self, record: Record) -> None:
        with writing(self._record) as draft:
            draft.write_text(json.dumps(asdict(record)))

    def refuse(self, reason: str) -> None:
        """The next run tries again: the cause may have been the machine's."""
        self.clear()
        self.save(Record(refusal=reason))

    def is_done(self, made_from: str, with_overlay: bool) -> bool:
        outputs = [self.labels, self.overlay] if with_overlay else [self.labels]
        return self.record().made_from == made_from != "" and all(map(Path.exists, outputs))

    def has_edited_labels(self) -> bool:
        """Labels whose record is lost may have been edited."""
        return self.labels.exists() and file_digest(self.labels) != self.record().labels_digest

    def clear(self) -> None:
        """Remove an earlier run's results, but set aside labels that someone has edited."""
        with writing_in(self.out):
            if self.has_edited_labels():
                edited = f"{self.name}.edited-{file_digest(self.labels)[:8]}.seg.nrrd"
                self.labels.replace(self.labels.with_name(edited))
            for path in (self.labels, self.overlay, self._record):
                path.unlink(missing_ok=True)


def is_result(path: Path, out: Path) -> bool:
    """Whether this run or another wrote the file. A fatty breast's overlay passes for an image."""
    folder = path.resolve().parent
    return folder.name in (OVERLAYS, EXPORTS) and (
        folder.parent == out.resolve() or folder.with_name(RECORDS).is_dir()
    )


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def file_state(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does. None if that cannot be told without reading it."""
    if path.suffix.lower() in (".nhdr", ".mhd"):  # Their pixels are in another file.
        return None
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
