"""Which way round an Analyze 7.5 image is. ITK, and so Slicer, reads it flipped."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.scans.volume import Volume

_HEADER_BYTES = 348
_LPS = dict(zip("LPSRAI", [*np.eye(3), *-np.eye(3)], strict=True))
# For each value of the header's `orient`: where i, j and k run. OASIS's atlas volumes have 0.
_DIRECTIONS = ("LAS", "LSA", "ASL", "LPS", "LIA", "AIL")


def right_way_round(volume: Volume, file: Path, choice: SliceChoice) -> tuple[Volume, SliceChoice]:
    """A volume that ITK read from `file`, and how to cut it. Only Analyze images are changed."""
    meant = _index_to_lps(file)
    if meant is None:
        return volume, choice
    if choice.alignment == "crooked":  # Such a model learned Analyze images as ITK reads them.
        return volume, replace(choice, alignment="off")
    # ITK takes i, j and k to run left, back and up, whatever the header says.
    read = np.diag([*np.linalg.norm(meant[:3, :3], axis=0), 1])
    since = volume.index_to_lps @ np.linalg.inv(read)
    if np.diag(since).min() < 0.5:  # The user has turned it over already.
        return volume, choice
    return Volume(volume.voxels, since @ meant), choice


def _index_to_lps(file: Path) -> np.ndarray | None:
    """The index-to-LPS matrix by the format's convention; None for a file of another format."""
    header_file = file.with_suffix(".HDR" if file.suffix.isupper() else ".hdr")
    if file.suffix.lower() not in (".hdr", ".img") or not header_file.is_file():
        return None
    with header_file.open("rb") as opened:
        header = opened.read(_HEADER_BYTES)
    if len(header) < _HEADER_BYTES or header[344:347] == b"ni1":
        return None
    order = "<" if struct.unpack_from("<i", header)[0] == _HEADER_BYTES else ">"
    size, spacing, origin = (
        np.array(struct.unpack_from(order + layout, header, offset))
        for layout, offset in (("3h", 42), ("3f", 80), ("3h", 253))
    )
    letters = _DIRECTIONS[header[252] if header[252] < len(_DIRECTIONS) else 0]
    # SPM keeps the voxel of the atlas's origin, counted from 1, in a field meant for text.
    origin = origin - 1 if ((origin > 0) & (origin <= size)).all() else (size - 1) / 2
    matrix = np.eye(4)
    matrix[:3, :3] = np.column_stack([_LPS[letter] for letter in letters])
    matrix[:3, :3] *= np.where(spacing == 0, 1, np.abs(spacing))
    matrix[:3, 3] = -matrix[:3, :3] @ origin
    return matrix
