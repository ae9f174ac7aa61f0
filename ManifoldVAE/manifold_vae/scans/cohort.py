"""Reading a cohort, one slice of each scan."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from latent_common.errors import InputError
from latent_common.files import find_files, is_dicom
from latent_common.itk_files import index_to_lps, read_image, voxels
from latent_common.pictures import PICTURE_SUFFIXES, as_grey, is_picture, read_picture
from latent_common.progress import SILENT, Monitor
from manifold_vae.clinical.subjects import VOLUME_SUFFIXES, people
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.intensity import normalised
from manifold_vae.scans.slicing import BrainSlice, SliceChoice, cut_slice

# An Analyze .img is read through its .hdr.
_SUFFIXES = tuple(s for s in PICTURE_SUFFIXES + VOLUME_SUFFIXES if s != ".img")


@dataclass
class Cohort:
    slices: list[BrainSlice] = field(default_factory=list)
    """Normalised."""
    refused: list[str] = field(default_factory=list)
    """For each input that was left out, its name and the reason."""

    def add(self, source: str, read: Callable[[], BrainSlice]) -> None:
        try:
            self.slices.append(normalised(read()))
        except InputError as error:
            self.refused.append(f"{source}: {error}")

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
        return people(self.sources)

    @property
    def doubts(self) -> list[str]:
        return [f"{brain.source}: {doubt}" for brain in self.slices for doubt in brain.doubts]


def read_cohort(
    inputs: Iterable[str | Path],
    choice: SliceChoice,
    monitor: Monitor = SILENT,
    *,
    loaded: Sequence[dict[str, Any]] = (),
    canvas: Canvas | None = None,
    without: Iterable[str] = (),
) -> Cohort:
    """Read files and folders of volumes, DICOM series or single slices."""
    cohort = Cohort()
    for scan in loaded:
        cohort.add(scan["source"], functools.partial(BrainSlice, **scan))
    for source, files in monitor.each("Reading", _scans(find_files(inputs, _SUFFIXES))):
        cohort.add(source, functools.partial(_read_slice, source, files, choice))
    left_out = set(without)
    return Cohort([b for b in cohort.slices if b.source not in left_out], cohort.refused)


def _scans(files: Sequence[Path]) -> list[tuple[str, list[Path]]]:
    """Each scan's name and files: one file, or the files of one DICOM series in slice order."""
    scans = []
    dicom_by_folder = defaultdict(set)
    for path in files:
        if is_dicom(path):
            dicom_by_folder[path.parent].add(path)
        else:
            scans.append((str(path), [path]))
    for folder, wanted in dicom_by_folder.items():
        series = [
            [path for name in _series_files(folder, uid) if (path := folder / name) in wanted]
            for uid in sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(folder))
        ]
        series += [[path] for path in sorted(wanted.difference(*series))]
        series = [paths for paths in series if paths]
        scans += [(str(folder if len(series) == 1 < len(p) else p[0]), p) for p in series]
    return scans


def _series_files(folder: Path, uid: str) -> list[str]:
    return [Path(p).name for p in sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), uid)]


def _read_slice(source: str, files: list[Path], choice: SliceChoice) -> BrainSlice:
    if not files[0].is_file():
        raise InputError("There is no such file or folder.")
    if is_picture(files[0]):
        return BrainSlice(source, read_picture(files[0]))
    image = read_image(*files)
    array = voxels(image)
    return cut_slice(
        source, as_grey(array) if array.ndim == 4 else array, index_to_lps(image), choice
    )
