"""One picture of all the slices that will be used, for a look before training."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.slicing import BrainSlice, middle_slice

ORANGE = (255, 150, 0)
_WIDEST_TILE, _NARROWEST_TILE, _WIDEST_SHEET = 160, 64, 4096
_GAP, _LINE, _LETTER_WIDTH = 4, 13, 5.6
_REASON_LINES = 5


@dataclass(frozen=True)
class ContactSheet:
    picture: np.ndarray
    """Rows, columns, and red, green and blue from 0 to 255."""
    boxes: np.ndarray
    """For each slice, in the order given: the left, top, right and bottom of its tile."""


def contact_sheet(slices: Sequence[BrainSlice], canvas: Canvas | None = None) -> ContactSheet:
    """Each slice as a model sees it, named. Doubtful ones come first, framed, with the reason."""
    canvas = canvas or Canvas.fitting(slices)
    across = min(len(slices), math.ceil(math.sqrt(1.6 * len(slices))))
    width = int(np.clip(_WIDEST_SHEET // across, _NARROWEST_TILE, _WIDEST_TILE))
    names = subject_ids([brain.source for brain in slices])
    order = sorted(range(len(slices)), key=lambda index: not slices[index].doubts)
    boxes, rows, top = np.zeros((len(slices), 4), int), [], 0
    font = ImageFont.load_default(11)
    for start in range(0, len(order), across):
        indices = order[start : start + across]
        tiles = [_tile(slices[index], names[index], canvas, width, font) for index in indices]
        row = Image.new("RGB", (across * width, max(tile.height for tile in tiles)))
        for column, (index, tile) in enumerate(zip(indices, tiles, strict=True)):
            row.paste(tile, (column * width, 0))
            boxes[index] = column * width, top, (column + 1) * width, top + tile.height
        rows.append(np.asarray(row))
        top += row.height
    return ContactSheet(np.vstack(rows), boxes)


def _tile(
    brain: BrainSlice,
    name: str,
    canvas: Canvas,
    width: int,
    font: ImageFont.ImageFont | ImageFont.FreeTypeFont,
) -> Image.Image:
    inner = width - 2 * _GAP
    greys = (255 * middle_slice(canvas.place([brain])[0])).round().astype(np.uint8)
    picture = ImageOps.contain(Image.fromarray(greys), (inner, 2 * inner))
    letters = int(inner / _LETTER_WIDTH)
    # Names differ at their ends more often than at their starts.
    lines = [name if len(name) <= letters else "..." + name[3 - letters :]]
    lines += textwrap.wrap(" ".join(brain.doubts), letters, max_lines=_REASON_LINES)
    tile = Image.new("RGB", (width, picture.height + len(lines) * _LINE + 2 * _GAP))
    tile.paste(picture, (_GAP, _GAP))
    draw = ImageDraw.Draw(tile)
    for index, line in enumerate(lines):
        place = _GAP, _GAP + picture.height + index * _LINE
        draw.text(place, line, ORANGE if index else "white", font)
    if brain.doubts:
        draw.rectangle((1, 1, width - 2, tile.height - 2), outline=ORANGE, width=2)
    return tile
