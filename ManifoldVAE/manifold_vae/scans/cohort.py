"""Reading a cohort. Of each scan only one slice is kept, or its volume at 2 mm."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from latent_common.errors import InputError
from latent_common.pictures import is_picture, read_picture
from latent_common.progress import SILENT, Monitor
from manifold_vae.clinical.subjects import people
from manifold_vae.scans.aligning import cut_aligned
from manifold_vae.scans.analyze import right_way_round
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.finding import find_scans, refuse_mask_by_name
from manifold_vae.scans.intensity import normalised
from manifold_vae.scans.outliers import with_outliers_doubted
from manifold_vae.scans.slicing import VOLUME, BrainSlice, SliceChoice
from manifold_vae.scans.volume import Volume
from manifold_vae.scans.volume_files import patient_id, read_volume

# Each thread holds one whole scan.
_MOST_THREADS = 8


@dataclass
class Cohort:
    slices: list[BrainSlice] = field(default_factory=list)
    """Normalised."""
    refused: list[str] = field(default_factory=list)
    """For each input that was left out, its name and the reason."""

    def require(self, fewest: int, purpose: str) -> None:
        if len(self.slices) < fewest:
            needed = f"{fewest} brains" if fewest > 1 else "one brain"
            count = f"{purpose} needs at least {needed}; {len(self.slices)} could be used."
            raise InputError("\n".join([count, *self.refused[:5]]))

    @property
    def sources(self) -> list[str]:
        return [brain.source for brain in self.slices]

    @property
    def people(self) -> list[str]:
        """A name for each scan's person, so that one person's scans stay in one fold."""
        return people(self.sources, [brain.patient_id for brain in self.slices])

    @property
    def doubts(self) -> list[str]:
        """For each scan that is used but should be looked at, its name and the reasons."""
        return [
            f"{brain.source}: {' '.join(brain.doubts)}" for brain in self.slices if brain.doubts
        ]


def read_cohort(
    inputs: Iterable[str | Path],
    choice: SliceChoice,
    monitor: Monitor = SILENT,
    *,
    loaded: Sequence[dict[str, Any]] = (),
    canvas: Canvas | None = None,
    without: Iterable[str] = (),
) -> Cohort:
    """Read what `pack_scan` made, then files and folders of volumes, DICOM series or slices.

    `canvas` is that of a model that will be applied; `without` names sources to pass over.
    """
    scans: list[tuple[str, str | Path | None, Callable[[], BrainSlice]]] = [
        (scan["source"], scan["file"], functools.partial(_unpack, scan, choice)) for scan in loaded
    ]
    scans += [
        (source, files[0], functools.partial(_read, source, files, choice))
        for source, files in find_scans(inputs)
    ]

    def prepare(source: str, file: str | Path | None, read: Callable[[], BrainSlice]) -> BrainSlice:
        refuse_mask_by_name(source)
        brain = read()
        if choice.plane == VOLUME and brain.pixels.ndim < 3:
            raise InputError("This is a single slice, and whole volumes are needed.")
        brain = replace(normalised(brain), patient_id=patient_id(Path(file)) if file else "")
        if canvas:
            canvas.refuse_unfit(brain)
        return brain

    cohort, left_out = Cohort(), set(without)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        jobs = [(scan[0], pool.submit(prepare, *scan)) for scan in scans if scan[0] not in left_out]
        for source, job in monitor.each("Reading", jobs):
            try:
                cohort.slices.append(job.result())
            except InputError as error:
                cohort.refused.append(f"{source}: {error}")
    finally:
        pool.shutdown(cancel_futures=True)
    if cohort.slices:
        canvas = canvas or Canvas.fitting(cohort.slices)
        cohort.slices = with_outliers_doubted(cohort.slices, canvas)
    return cohort


def _unpack(scan: dict[str, Any], choice: SliceChoice) -> BrainSlice:
    if "volume" in scan:
        return cut_aligned(scan["source"], Volume(**scan["volume"]), choice)
    return BrainSlice(**scan["slice"])


def _read(source: str, files: list[Path], choice: SliceChoice) -> BrainSlice:
    if not files[0].is_file():
        raise InputError("There is no such file or folder.")
    if is_picture(files[0]):
        return BrainSlice(source, read_picture(files[0]))
    return cut_aligned(source, *right_way_round(read_volume(*files), files[0], choice))
