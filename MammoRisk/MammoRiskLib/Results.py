"""Finding the scene's results, and the exams that they make up."""

import functools
from collections import defaultdict
from dataclasses import asdict, replace
from typing import Any

import slicer

from mammo_risk.corrections import AUTOMATIC_PERCENT, label_counts, packed, posterior_percent
from mammo_risk.exam import Exam, group_exams
from mammo_risk.images.origin import position_in
from mammo_risk.scores import rounded
from MammoRiskLib import HeatMaps, Segments
from MammoRiskLib.Result import LATEST, Result


def resultOf(volume: Any) -> Result | None:
    """None too if the volume has since been cropped or resampled."""
    segmentation = volume.GetNodeReference(LATEST) if volume and volume.GetImageData() else None
    # A clone of a volume inherits its references.
    if segmentation is None or (result := Result(segmentation)).volume is not volume:
        return None
    if not result.get("Automatic"):
        _upgrade(result)
    pixels = _pixelCount(result.get("Automatic"))
    return result if pixels == volume.GetImageData().GetNumberOfPoints() else None


def allResults() -> list[Result]:
    segmentations = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    return [result for result in map(Result, segmentations) if resultOf(result.volume) == result]


def allExams() -> list[Exam]:
    """By their tags. Images that name no patient are one exam if they were analyzed as one."""
    groups = defaultdict(list)
    for result in allResults():
        view = result.view()
        key = "" if view.origin.patient else result.examKey
        groups[key].append(view)
    return [exam for views in groups.values() for exam in group_exams(views, True)]


def examOf(result: Result | None, exams: list[Exam]) -> Exam | None:
    return next((exam for exam in exams if result in resultsIn(exam)), None)


def resultsIn(exam: Exam) -> list[Result]:
    return [view.key for view in exam.views]


def columns() -> dict[str, list[str]]:
    """A row for each image, with its breast's and its woman's PMD."""
    rows = []
    for exam in allExams():
        for view in exam.views:
            result, breast = view.key, exam.breasts.get(view.origin.side)
            row = {
                "image": result.volume.GetName(),
                "view": view.origin.position,
                **view.scores.as_row(),
                "automatic_pmd_percent": result.automatic.pmd_percent,
                "corrected": "yes" if result.isCorrected else "no",
                "threshold": result.threshold,
                "left_out": exam.left_out_because(view),
                "breast_pmd_percent": breast and breast.pmd_percent,
                "woman_pmd_percent": exam.woman and exam.woman.pmd_percent,
            }
            rows.append(rounded(row))
    return {name: [_cell(row[name]) for row in rows] for name in (rows[0] if rows else ())}


def _cell(value: object) -> str:
    return "" if value is None else str(value)


@functools.lru_cache(maxsize=1000)
def _pixelCount(automatic: str) -> int:
    return int(label_counts(automatic).sum())


def _upgrade(result: Result) -> None:
    """Version 0.1 kept no outline, no side or view, and the automatic masks only as a heat map."""
    from mammo_risk.images.rough_outline import chest_wall

    automatic = masks = result.masks()
    scores, heatMap = result.automatic, result.heatMap("dense")
    pmd = 100 * masks.dense.sum() / max(masks.breast.sum(), 1)
    if heatMap and abs(pmd - scores.pmd_percent) > 1e-6:  # It was edited.
        levels = posterior_percent(
            HeatMaps.read(heatMap, result.volume), masks.dense.squeeze().shape
        )
        dense = levels.reshape(result.shape) > AUTOMATIC_PERCENT
        automatic = replace(masks, outline=masks.outline | dense, dense=dense)
        masks = replace(masks, outline=automatic.outline)
    labels = automatic.labels()
    if labels.any():
        transposed, mirrored = chest_wall([labels.squeeze()[::4, ::4] > 0])
        wall = (("left", "right"), ("top", "bottom"))[int(transposed)][int(mirrored)]
        origin = scores.origin.completed(*position_in(result.volume.GetName()), "name")
        scores = replace(scores, origin=replace(origin, chest_wall=wall))
    if scores.breast_cm2 and automatic.breast.any():
        side = (100 * scores.breast_cm2 / automatic.breast.sum()) ** 0.5
        scores = replace(scores, spacing_mm=(side, side))
    result.set("Scores", asdict(scores))
    result.set("Automatic", packed(labels))
    result.writeMasks(masks)
    result.setStyle()
    Segments.markAsOverlay(result.segmentation)
    result.followVolume()
