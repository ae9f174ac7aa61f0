"""Moving the threshold on the dense posterior, fast enough to follow a slider."""

import numpy as np
import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from mammo_risk import corrections
from mammo_risk.corrections import AUTOMATIC_PERCENT
from MammoRiskLib import HeatMaps, Segments
from MammoRiskLib.Result import DENSE, FATTY, Result


class Threshold:
    """Does the slow work once, after which a move is two comparisons made in the segments' own
    memory. It holds until anything else changes the result."""

    def __init__(self, result: Result) -> None:
        if (heatMap := result.heatMap("dense")) is None:
            raise InputError(_("The dense posterior was deleted. Click Analyze to get it back."))
        masks, automatic = result.masks(), result.automaticLabels()
        posterior = corrections.posterior_percent(
            HeatMaps.read(heatMap, result.volume), automatic.squeeze().shape
        ).reshape(result.shape)
        stored = result.get("Strokes")
        strokes = corrections.unpacked(stored) if stored else np.zeros_like(automatic)
        strokes = strokes.reshape(result.shape)
        levels = corrections.threshold_levels(posterior, automatic, strokes)
        expected = levels > result.get("Threshold", AUTOMATIC_PERCENT)
        if not np.array_equal(expected, masks.dense):
            strokes = corrections.with_new_strokes(strokes, expected, masks.dense)
            levels = corrections.threshold_levels(posterior, automatic, strokes)
            result.set("Strokes", corrections.packed(strokes))

        box = Segments.boxAround(masks.breast | (levels > 0))
        self._result = result
        self._levels, self._breast = levels[box].copy(), masks.breast[box].copy()
        self._breastPixels = np.count_nonzero(self._breast)
        self._automaticDense = (automatic == DENSE.label)[box].copy()
        untouched = corrections.Masks.from_labels(automatic)
        self._restIsAutomatic = untouched.equals(
            corrections.Masks(masks.outline, untouched.dense, masks.pectoral)
        )
        result.writeTissue(masks)
        self._dense = Segments.writeMask(result.segmentation, DENSE, masks.dense, box)
        self._fatty = Segments.writeMask(result.segmentation, FATTY, masks.fatty, box)
        self._version = result.version()

    def holdsFor(self, result: Result) -> bool:
        return result == self._result and result.version() == self._version

    def move(self, percent: int) -> None:
        result = self._result
        np.greater(self._levels, percent, out=self._dense)
        np.greater(self._breast, self._dense, out=self._fatty)
        with slicer.util.NodeModify(result.segmentation):
            result.set("Threshold", percent)
            for kind in (DENSE, FATTY):
                Segments.markModified(result.segmentation, kind.id)
            self._version = result.remember(
                self._breastPixels - np.count_nonzero(self._fatty),
                self._breastPixels,
                not (self._restIsAutomatic and np.array_equal(self._dense, self._automaticDense)),
            ).version
