"""An analysis as nodes in the scene. Everything is in the nodes, so a saved scene keeps it.

The breast outline is a segmentation of its own, since by default Segment Editor erases from
every other segment whatever it paints into one.
"""

import functools
import json
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from latent_common.model_card import ModelCard
from mammo_risk.corrections import (
    AUTOMATIC_PERCENT,
    Masks,
    label_counts,
    packed,
    packed_box,
    unpacked,
)
from mammo_risk.exam import View
from mammo_risk.scores import HeatMap, Scores
from mammo_risk.tissue import SEGMENTS, Segment
from MammoRiskLib import HeatMaps, Segments

FATTY, DENSE, PECTORAL = SEGMENTS
OUTLINE = Segment(
    1,
    "breast",
    "Breast outline",
    FATTY.color,
    PECTORAL.category_code,
    "SCT^76752008^Breast",
)
LATEST, VOLUME, _OUTLINE = "MammoRisk.Result", "MammoRisk.Volume", "MammoRisk.Outline"


@dataclass(frozen=True)
class Count:
    """What the masks came to when they were last read."""

    version: tuple[int, ...]
    densePixels: int
    breastPixels: int
    isCorrected: bool
    fattyIsCurrent: bool = True


_counts: dict[str, Count] = {}


@dataclass(frozen=True)
class Result:
    segmentation: Any
    """With the segments `dense` and `pectoral`, and `fatty`, which is the rest of the breast."""

    @property
    def volume(self) -> Any:
        return self.segmentation.GetNodeReference(VOLUME)

    @property
    def outline(self) -> Any:
        """The segmentation with the segment `breast`, which takes in the muscle too."""
        return self.segmentation.GetNodeReference(_OUTLINE)

    def heatMap(self, kind: str) -> Any:
        """The volume of the `dense` or the `texture` posterior."""
        return self.segmentation.GetNodeReference(f"MammoRisk.{kind}")

    @property
    def automatic(self) -> Scores:
        """The models' own scores."""
        return _scores(self.segmentation.GetAttribute("MammoRisk.Scores"))

    @property
    def scores(self) -> Scores:
        """With the reader's corrections, which change PMD and the areas."""
        scores, count = self.automatic, self.count()
        if not count.breastPixels:
            flag = _("The breast outline is empty.")
            origin = replace(scores.origin, exclusions=(flag,))
            scores = replace(scores, dense_cm2=None, breast_cm2=None, dense_estimate=None)
            return replace(scores, pmd_percent=math.nan, flags=(flag,), origin=origin)
        if count.isCorrected:
            return scores.recounted(count.densePixels, count.breastPixels)
        return scores

    @property
    def isCorrected(self) -> bool:
        return self.count().isCorrected

    @property
    def threshold(self) -> float:
        """On the dense posterior."""
        return self.get("Threshold", AUTOMATIC_PERCENT) / 100

    @property
    def cards(self) -> list[ModelCard]:
        """Of the models that gave this result."""
        return [ModelCard(**card) for card in self.get("Cards", [])]

    @property
    def examKey(self) -> str:
        """Shared by images without tags that were analyzed as one exam."""
        return self.get("Exam", self.segmentation.GetID())

    def labels(self) -> np.ndarray:
        """Rows by columns, as corrected: 0 background, 1 fatty, 2 dense, 3 pectoral."""
        return self.masks().labels().squeeze()

    def packedLabels(self) -> str:
        return packed(self.labels()) if self.isCorrected else self.get("Automatic")

    def view(self) -> View:
        return View(self.scores, self, self.get("Include") if self.count().breastPixels else None)

    def get(self, name: str, default: Any = None) -> Any:
        stored = self.segmentation.GetAttribute(f"MammoRisk.{name}")
        return json.loads(stored) if stored else default

    def set(self, name: str, value: Any) -> None:
        stored = None if value is None else json.dumps(value)
        self.segmentation.SetAttribute(f"MammoRisk.{name}", stored)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.volume.GetImageData().GetDimensions()[::-1]

    def automaticLabels(self) -> np.ndarray:
        return unpacked(self.get("Automatic")).reshape(self.shape)

    def box(self) -> Segments.Box:
        """Around the automatic outline."""
        down, across = (2 - axis for axis in HeatMaps.planeAxes(self.volume))
        box = [slice(0, 1)] * 3
        box[down], box[across] = packed_box(self.get("Automatic"), self.shape[across])
        return tuple(box)

    def masks(self) -> Masks:
        dense, pectoral = self.tissueMask(DENSE), self.tissueMask(PECTORAL)
        if self.outline:
            return Masks(Segments.readMask(self.outline, OUTLINE.id, self.volume), dense, pectoral)
        return Masks(self.tissueMask(FATTY) | dense | pectoral, dense, pectoral)

    def tissueMask(self, kind: Segment) -> np.ndarray:
        return Segments.readMask(self.segmentation, kind.id, self.volume)

    def version(self) -> tuple[int, ...]:
        """Differs after any edit, and after another analysis."""
        automatic = hash(self.segmentation.GetAttribute("MammoRisk.Automatic"))
        return automatic, *Segments.version(self.segmentation), *Segments.version(self.outline)

    def count(self) -> Count:
        count = _counts.get(self.segmentation.GetID())
        if count and count.version == self.version():
            return count
        masks = self.masks()
        breast = np.count_nonzero(masks.breast)
        return self.remember(
            breast - np.count_nonzero(masks.fatty),
            breast,
            not masks.equals(Masks.from_labels(self.automaticLabels())),
            np.array_equal(masks.fatty, self.tissueMask(FATTY)),
        )

    def remember(self, *counted: Any) -> Count:
        """Spare `count` the reading: the fields of `Count` for the masks as they are now."""
        count = _counts[self.segmentation.GetID()] = Count(self.version(), *counted)
        return count

    def writeMasks(self, masks: Masks) -> None:
        """Replace our segments, on the volume's present geometry. Any others stay as they are."""
        box = Segments.boxAround(masks.outline)
        self._writeOutline(masks.outline[box], box)
        self.writeTissue(masks)

    def _writeOutline(self, outline: np.ndarray, box: Segments.Box) -> None:
        if self.outline is None:
            name = _("{} outline").format(self.volume.GetName())
            self.segmentation.SetNodeReferenceID(_OUTLINE, Segments.addSegmentation(name).GetID())
        for node in (self.segmentation, self.outline):
            # In this order: the geometry is recorded relative to the segmentation's transform.
            node.SetAndObserveTransformNodeID(self.volume.GetTransformNodeID())
            node.SetReferenceImageGeometryParameterFromVolumeNode(self.volume)
        Segments.writeLabels(self.outline, {OUTLINE: 1}, outline, box)
        self.outline.GetDisplayNode().SetSegmentOpacity2DFill(OUTLINE.id, 0)

    def writeTissue(self, masks: Masks) -> None:
        # All three, because saving merges them into one layer.
        with slicer.util.NodeModify(self.segmentation):
            for kind in SEGMENTS:
                Segments.writeMask(self.segmentation, kind, getattr(masks, kind.id))

    def refillFatty(self) -> None:
        """Fatty tissue is what the reader has left of the breast. No score reads that segment."""
        if not (count := self.count()).fattyIsCurrent:
            self.writeTissue(self.masks())
            self.remember(count.densePixels, count.breastPixels, count.isCorrected)

    def reset(self) -> None:
        """Back to the automatic result."""
        box = self.box()
        labels = self.automaticLabels()[box]
        self._writeOutline(labels > 0, box)
        with slicer.util.NodeModify(self.segmentation):
            kinds = {kind: kind.label for kind in SEGMENTS}
            Segments.writeLabels(self.segmentation, kinds, labels, box)
        self.set("Threshold", None)
        self.set("Strokes", None)
        pixels = label_counts(self.get("Automatic"))
        self.remember(pixels[DENSE.label], pixels[DENSE.label] + pixels[FATTY.label], False)

    def followVolume(self) -> None:
        """Lie on the same voxels after the volume was transformed or given another spacing."""
        volume = self.volume
        grids = Segments.gridOf(self.segmentation), Segments.volumeGrid(volume)
        moved = not slicer.vtkOrientedImageDataResample.DoGeometriesMatch(*grids)
        if moved or self.outline is None:
            self.writeMasks(self.masks())
        for node in (self.segmentation, self.outline):
            node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
        for heatMap in filter(None, map(self.heatMap, HeatMaps.HEAT_MAPS)):
            HeatMaps.place(heatMap, volume)

    def update(self, reply: dict[str, Any]) -> None:
        """Take in an analysis. Masks that the reader has corrected stay exactly as they are."""
        before = self.get("Automatic")
        masksStay = before == reply["automatic"] or (before and self.isCorrected)
        for name in ("Scores", "Cards", "Source", "Automatic"):
            self.set(name, reply[name.lower()])
        if not masksStay:
            self.reset()
        for kind in HeatMaps.HEAT_MAPS:
            heatMap = HeatMap(**reply["heat_maps"][kind])
            node = HeatMaps.write(self.heatMap(kind), self.volume, kind, heatMap)
            self.segmentation.SetNodeReferenceID(f"MammoRisk.{kind}", node.GetID())
        self.followVolume()

    def setStyle(self) -> None:
        display = self.segmentation.GetDisplayNode()
        display.SetSegmentVisibility(FATTY.id, False)
        for kind in SEGMENTS:
            display.SetSegmentOpacity2DFill(kind.id, 0.6 if kind is DENSE else 0)


@functools.lru_cache(maxsize=1000)
def _scores(stored: str) -> Scores:
    return Scores.from_json(json.loads(stored))


def addResult(volume: Any, reply: dict[str, Any]) -> Result:
    result = Result(Segments.addSegmentation(_("{} tissue").format(volume.GetName())))
    result.segmentation.SetNodeReferenceID(VOLUME, volume.GetID())
    result.update(reply)
    result.setStyle()
    volume.SetNodeReferenceID(LATEST, result.segmentation.GetID())
    return result
