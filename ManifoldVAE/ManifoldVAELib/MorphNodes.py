"""A morph as two sequences that Slicer plays together: the brain, and its change."""

import re
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from LatentImagingLib import Nodes
from LatentImagingLib.Job import Steps
from manifold_vae.exploring.results import Morph
from manifold_vae.maps.images import colour_range
from manifold_vae.maps.plates import Plate, morph_plate
from ManifoldVAELib import MapViews, Rendering
from ManifoldVAELib import Outputs as O

_FRAMES, _DIFFERENCES = "MorphFrames", "MorphDifferences"


def sequences(morph: Morph, toLps: np.ndarray) -> Steps:
    """Of the frames and of the differences, a frame at a step. They are not yet in the scene."""
    both = [_newSequence(morph.index_name) for _role in (_FRAMES, _DIFFERENCES)]
    frame = Nodes.markAsOutput(slicer.vtkMRMLScalarVolumeNode())
    frame.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(Nodes.LPS_TO_RAS @ toLps))
    for label, image in zip(_labels(morph.index), morph.frames, strict=True):
        yield None
        for sequence, voxels in zip(both, (image, image - morph.frames[0]), strict=True):
            slicer.util.updateVolumeFromArray(frame, np.array(voxels, ndmin=3))
            sequence.SetDataNodeAtValue(frame, label)
    return both


def show(outputs: O.Outputs, morph: Morph, both: list[Any], toLps: np.ndarray, plane: str) -> None:
    outputs.remove(O.MORPH_BROWSER, _FRAMES, _DIFFERENCES)
    brain = outputs.brain(O.MORPH, _("Morph"), morph.frames[-1], toLps)
    whole = morph.frames[-1] - morph.frames[0]
    change = outputs.difference(
        O.MORPH_DIFFERENCE, _("Morph change"), whole, toLps, colour_range(whole)
    )
    browser = outputs.ensure(O.MORPH_BROWSER, "vtkMRMLSequenceBrowserNode", _("Morph player"))
    for role, proxy, sequence in zip((_FRAMES, _DIFFERENCES), (brain, change), both, strict=True):
        sequence.SetName(Nodes.uniqueName(f"{proxy.GetName()} frames"))
        outputs.setNode(role, slicer.mrmlScene.AddNode(sequence))
        slicer.modules.sequences.logic().AddSynchronizedNode(sequence, proxy, browser)
    browser.SetPlaybackRateFps(10)
    browser.SelectLastItem()
    outputs.setNote(O.MORPH, str(morph))
    isVolume = morph.frames.ndim == 4
    MapViews.enter(MapViews.MORPHING_3D if isVolume else MapViews.MORPHING)
    if isVolume:
        Rendering.show(outputs, brain)
    MapViews.showVolume(MapViews.BRAIN, brain, plane)
    MapViews.showVolume(MapViews.DIFFERENCE, change, plane)
    if slicer.app.layoutManager():
        slicer.modules.sequences.showSequenceBrowser(browser)


def plate(outputs: O.Outputs) -> Plate | None:
    if (sequence := outputs.node(_FRAMES)) is None:
        return None
    numbers = range(sequence.GetNumberOfDataNodes())
    frames = [slicer.util.arrayFromVolume(sequence.GetNthDataNode(n)) for n in numbers]
    index = [float(sequence.GetNthIndexValue(n)) for n in numbers]
    title = outputs.note(O.MORPH, "").partition("\n")[0]
    return morph_plate(title, sequence.GetIndexName(), index, frames)


def _newSequence(indexName: str) -> Any:
    sequence = Nodes.markAsOutput(slicer.vtkMRMLSequenceNode())
    # The name ends up in the header of a file, which cannot hold every character.
    sequence.SetIndexName(re.sub(r"[^A-Za-z0-9]+", " ", indexName).strip() or "value")
    sequence.SetIndexUnit("")
    sequence.SetIndexType(sequence.TextIndex)  # Numbers would be sorted, also a falling column's.
    return sequence


def _labels(values: list[float]) -> list[str]:
    """With as few digits as tell the frames apart."""
    spellings = ([f"{value:.{digits}g}" for value in values] for digits in range(4, 18))
    return next(labels for labels in spellings if len(set(labels)) == len(values))
