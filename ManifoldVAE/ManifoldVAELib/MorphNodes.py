"""A morph as two sequences that Slicer plays together: the brain, and its change."""

import re
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from LatentImagingLib import Nodes
from manifold_vae.exploring.results import Morph
from manifold_vae.maps.images import colour_range
from ManifoldVAELib import MapViews
from ManifoldVAELib import Outputs as O

_FRAMES, _DIFFERENCES = "MorphFrames", "MorphDifferences"


def show(outputs: O.Outputs, morph: Morph, toLps: np.ndarray, plane: str) -> None:
    outputs.remove(O.MORPH_BROWSER, _FRAMES, _DIFFERENCES)
    differences = morph.differences
    brain = outputs.brain(O.MORPH, _("Morph"), morph.frames[0], toLps)
    change = outputs.difference(
        O.MORPH_DIFFERENCE, _("Morph change"), differences[0], toLps, colour_range(differences[-1])
    )
    browser = outputs.ensure(O.MORPH_BROWSER, "vtkMRMLSequenceBrowserNode", _("Morph player"))
    for role, proxy, images in (_FRAMES, brain, morph.frames), (_DIFFERENCES, change, differences):
        sequence = outputs.ensure(role, "vtkMRMLSequenceNode", f"{proxy.GetName()} frames")
        _fill(sequence, morph, images, Nodes.ijkToRas(proxy))
        slicer.modules.sequences.logic().AddSynchronizedNode(sequence, proxy, browser)
    browser.SetPlaybackRateFps(10)
    browser.SelectLastItem()
    outputs.setNote(O.MORPH, str(morph))
    MapViews.enter(MapViews.MORPHING)
    MapViews.showVolume(MapViews.BRAIN, brain, plane)
    MapViews.showVolume(MapViews.DIFFERENCE, change, plane)
    if slicer.app.layoutManager():
        slicer.modules.sequences.showSequenceBrowser(browser)


def frames(outputs: O.Outputs) -> np.ndarray | None:
    if sequence := outputs.node(_FRAMES):
        volumes = map(sequence.GetNthDataNode, range(sequence.GetNumberOfDataNodes()))
        return np.stack(list(map(slicer.util.arrayFromVolume, volumes)))
    return None


def _fill(sequence: Any, morph: Morph, images: np.ndarray, toRas: np.ndarray) -> None:
    # The name ends up in the header of a file, which cannot hold every character.
    sequence.SetIndexName(re.sub(r"[^A-Za-z0-9]+", " ", morph.index_name).strip() or "value")
    sequence.SetIndexUnit("")
    sequence.SetIndexType(sequence.TextIndex)  # Numbers would be sorted, also a falling column's.
    for label, image in zip(_labels(morph.index), images, strict=True):
        frame = Nodes.markAsOutput(slicer.vtkMRMLScalarVolumeNode())
        frame.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(toRas))
        slicer.util.updateVolumeFromArray(frame, np.array(image, ndmin=3))
        sequence.SetDataNodeAtValue(frame, label)


def _labels(values: list[float]) -> list[str]:
    """With as few digits as tell the frames apart."""
    spellings = ([f"{value:.{digits}g}" for value in values] for digits in range(4, 18))
    return next(labels for labels in spellings if len(set(labels)) == len(values))
