"""A reader's corrections, as arithmetic on masks. Light enough for a panel to import."""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mammo_risk.scores import HeatMap
from mammo_risk.tissue import BACKGROUND, DENSE, FATTY, PECTORAL

AUTOMATIC_PERCENT = 50
UNTOUCHED, PAINTED, ERASED = range(3)


@dataclass(frozen=True)
class Masks:
    """What a reader edits. They may overlap: muscle overrules dense, and the outline both."""

    outline: np.ndarray
    dense: np.ndarray
    pectoral: np.ndarray

    @classmethod
    def from_labels(cls, labels: np.ndarray) -> "Masks":
        return cls(labels != BACKGROUND, labels == DENSE, labels == PECTORAL)

    @cached_property
    def breast(self) -> np.ndarray:
        return self.outline & ~self.pectoral

    @cached_property
    def fatty(self) -> np.ndarray:
        return self.breast & ~self.dense

    def labels(self) -> np.ndarray:
        labels = self.dense.astype(np.uint8) + np.uint8(FATTY)
        labels[self.pectoral] = PECTORAL
        return labels * self.outline

    def equals(self, other: "Masks") -> bool:
        names = ("dense", "outline", "pectoral")
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)


def posterior_percent(heat_map: HeatMap, shape: tuple[int, ...]) -> np.ndarray:
    """The posterior on the image's grid, rounded up to 1 ... 100, and 0 outside the breast."""
    levels = np.where(heat_map.values < 0, 0, np.ceil(100 * heat_map.values).clip(1, 100))
    rows, columns = (
        np.rint((np.arange(size) - first) / heat_map.step).astype(int).clip(0, count - 1)
        for size, first, count in zip(shape, heat_map.first_pixel, levels.shape, strict=True)
    )
    return levels.astype(np.uint8).take(columns, axis=1).take(rows, axis=0)


def threshold_levels(
    posterior: np.ndarray, automatic: np.ndarray, strokes: np.ndarray
) -> np.ndarray:
    """A pixel is dense at any threshold, in percent, that is below its level.

    The automatic threshold gives exactly the automatic result, and none moves a reader's strokes.
    """
    levels = posterior.clip(1, AUTOMATIC_PERCENT) * (automatic == FATTY)
    levels += posterior.clip(AUTOMATIC_PERCENT + 1, 100) * (automatic == DENSE)
    levels[strokes == PAINTED] = 255
    levels[strokes == ERASED] = 0
    return levels


def with_new_strokes(strokes: np.ndarray, expected: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """Wherever `dense` is not what the threshold left, the reader has painted or erased."""
    strokes = strokes.copy()
    strokes[dense & ~expected] = PAINTED
    strokes[expected & ~dense] = ERASED
    return strokes


def packed(labels: np.ndarray, widths: np.ndarray | None = None) -> str:
    """A label map as a few kilobytes of text: the length and the label of each run.

    With `widths`, each column stands for so many of the map's.
    """
    flat = labels.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    edges = np.append(starts, flat.size)
    if widths is not None:
        rows, columns = np.divmod(edges, len(widths))
        edges = rows * widths.sum() + (widths.cumsum() - widths)[columns]
    runs = np.stack([np.diff(edges), flat[starts]]).astype("<u4")
    return base64.b64encode(zlib.compress(runs.tobytes())).decode("ascii")


def unpacked(text: str) -> np.ndarray:
    """Flat."""
    lengths, labels = _runs(text)
    return labels.repeat(lengths)


def label_counts(text: str) -> np.ndarray:
    """The number of pixels with each label in a packed label map."""
    lengths, labels = _runs(text)
    return np.bincount(labels, lengths, PECTORAL + 1).astype(int)


def packed_box(text: str, width: int) -> tuple[slice, slice]:
    """The rows and the columns around all but the background. One pixel if there is nothing."""
    lengths, labels = _runs(text)
    ends = lengths.cumsum()
    kept = labels != BACKGROUND
    if not kept.any():
        return slice(0, 1), slice(0, 1)
    (top, left), (bottom, right) = (divmod(at[kept], width) for at in (ends - lengths, ends - 1))
    wraps = (top != bottom).any()
    columns = slice(0, width) if wraps else slice(int(left.min()), int(right.max()) + 1)
    return slice(int(top[0]), int(bottom[-1]) + 1), columns


def _runs(text: str) -> tuple[np.ndarray, np.ndarray]:
    lengths, labels = np.frombuffer(zlib.decompress(base64.b64decode(text)), "<u4").reshape(2, -1)
    return lengths.astype(np.int64), labels.astype(np.uint8)
