"""Which files under the inputs make up which scans."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import SimpleITK as sitk

from latent_common.errors import InputError
from latent_common.files import find_files, is_dicom
from latent_common.pictures import PICTURE_SUFFIXES
from manifold_vae.clinical.subjects import VOLUME_SUFFIXES

# An Analyze .img is read through its .hdr.
_SUFFIXES = tuple(s for s in PICTURE_SUFFIXES + VOLUME_SUFFIXES if s != ".img")
# As BIDS derivatives and FSL name them. FreeSurfer's brainmask.mgz is a brain.
_MASK_NAME = re.compile(r"[_-](mask|dseg|probseg|seg|pve_\d)(\.\w+){0,2}$", re.IGNORECASE)


def find_scans(inputs: Iterable[str | Path]) -> list[tuple[str, list[Path]]]:
    """Each scan's name and files: one file, or the files of one DICOM series in slice order."""
    files = find_files(inputs, _SUFFIXES)
    headers = {path.with_suffix("") for path in files if path.suffix.lower() == ".hdr"}
    scans = []
    dicom_by_folder = defaultdict(set)
    for path in files:
        if is_dicom(path):
            dicom_by_folder[path.parent].add(path)
        elif not (path.suffix.lower() == ".img" and path.with_suffix("") in headers):
            scans.append((str(path), [path]))
    for folder, wanted in dicom_by_folder.items():
        series = [
            [path for name in _series_files(folder, uid) if (path := folder / name) in wanted]
            for uid in sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(folder))
        ]
        series += [[path] for path in sorted(wanted.difference(*series))]
        series = sorted(paths for paths in series if paths)
        scans += [(str(folder if len(series) == 1 < len(p) else p[0]), p) for p in series]
    return scans


def refuse_mask_by_name(source: str) -> None:
    """A map of tissue probability has as many greys as a scan, and only its name betrays it."""
    if _MASK_NAME.search(source):
        raise InputError("Its name says that it is a mask, not a scan.")


def _series_files(folder: Path, uid: str) -> list[str]:
    return [Path(p).name for p in sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), uid)]
