"""Reading a volume from a file or a DICOM series."""

import gzip
import math
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pydicom
from pydicom.errors import InvalidDicomError

from latent_common.deflated import refuse_huge_deflated
from latent_common.errors import InputError
from latent_common.files import is_dicom
from latent_common.itk_files import index_to_lps, read_geometry, read_image, voxels
from latent_common.limits import MOST_VOXELS, refuse_above
from latent_common.pictures import as_grey
from manifold_vae.scans.volume import Volume

_DAMAGED = "The file cannot be read as an image: it may be damaged."
_MGH_HEADER = struct.Struct(">7ih15f194x")
_MGH_TYPES = {0: "u1", 1: ">i4", 3: ">f4", 4: ">i2", 10: ">u2"}


def read_volume(*files: Path) -> Volume:
    """As Slicer would load it, so an Analyze image still needs `right_way_round`."""
    if files[0].suffix.lower() in (".mgz", ".mgh"):
        return _read_mgh(files[0])
    if is_dicom(files[0]):
        _refuse_huge_deflated(files)
    if geometry := read_geometry(files[0]):
        _refuse_huge([*geometry[1], len(files)])
    image = read_image(*files)
    array = voxels(image)
    return Volume(as_grey(array) if array.ndim == 4 else array, index_to_lps(image))


def patient_id(file: Path) -> str:
    """Empty unless the file is DICOM."""
    if not is_dicom(file):
        return ""
    try:
        return str(pydicom.dcmread(file, specific_tags=["PatientID"]).get("PatientID") or "")
    except (OSError, InvalidDicomError):
        return ""


def _refuse_huge(size: Sequence[int]) -> None:
    refuse_above(MOST_VOXELS, math.prod(size), "The volume", "voxels")


def _refuse_huge_deflated(files: Sequence[Path]) -> None:
    try:
        for file in files:
            refuse_huge_deflated(file, MOST_VOXELS // len(files))
    except InputError:
        raise
    except Exception as error:  # A damaged header fails in many ways.
        raise InputError(_DAMAGED) from error


def _read_mgh(path: Path) -> Volume:
    """FreeSurfer's format, which SimpleITK lacks."""
    try:
        with (gzip.open if path.suffix.lower() == ".mgz" else open)(path, "rb") as file:
            header = _MGH_HEADER.unpack(file.read(_MGH_HEADER.size))
            size, (frames, kind, _, is_placed), numbers = header[1:4], header[4:8], header[8:]
            if header[0] != 1 or min(size) < 1:
                raise ValueError("not an MGH header")
            if frames > 1:
                raise InputError(f"The file is a series of {frames} volumes, not one image.")
            _refuse_huge(size)
            stored = np.dtype(_MGH_TYPES[kind])
            array = np.frombuffer(file.read(math.prod(size) * stored.itemsize), stored)
            array = array.reshape(size[::-1]).astype(stored.newbyteorder("="))
    except InputError:
        raise
    except (OSError, EOFError, ValueError, KeyError, struct.error, zlib.error) as error:
        raise InputError(_DAMAGED) from error
    spacing, *axes, centre = np.reshape(numbers, (5, 3))
    to_ras = np.eye(4)
    to_ras[:3, :3] = np.transpose(axes) * spacing
    if is_placed < 1 or not abs(np.linalg.det(to_ras)) > 0:
        raise InputError("The file does not say which way round its voxels are.")
    to_ras[:3, 3] = centre - to_ras[:3, :3] @ size / 2
    return Volume(array, np.diag([-1.0, -1, 1, 1]) @ to_ras)
