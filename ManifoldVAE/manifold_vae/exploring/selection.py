"""The slices and table rows of some scans of a map. Needs no torch, so Slicer can call it."""

from typing import Any

import numpy as np

from manifold_vae.clinical.matching import Match
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.contact_sheet import contact_sheet
from manifold_vae.scans.slicing import BrainSlice, middle_slice

MOST_PICTURED = 48


def selected_picture(mapped: CohortMap, rows: list[int]) -> np.ndarray:
    assert mapped.images is not None
    names, images = mapped.names, mapped.images
    *_, height, width = images.shape
    slices = [
        BrainSlice(names[row], middle_slice(images[row]).astype(np.float32) / 255)
        for row in rows[:MOST_PICTURED]
    ]
    return contact_sheet(slices, Canvas(height, width, None)).picture


def selected_columns(
    mapped: CohortMap, rows: list[int], match: Match | None
) -> dict[str, list[Any]]:
    names = mapped.names
    columns = {"scan": [names[row] for row in rows]}
    if match:
        found = [match.rows[row] for row in rows]
        for name, cells in match.table.columns.items():
            columns.setdefault(name, ["" if row is None else cells[row] for row in found])
    return columns
