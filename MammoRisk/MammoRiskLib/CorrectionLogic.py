"""The console's part that lets the reader have the last word."""

import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from MammoRiskLib import Hanging
from MammoRiskLib.AnalysisLogic import AnalysisLogic
from MammoRiskLib.Result import DENSE, OUTLINE, Result
from MammoRiskLib.Threshold import Threshold


class CorrectionLogic(AnalysisLogic):
    _threshold: Threshold | None = None

    def setThreshold(self, result: Result, threshold: float) -> None:
        """Call dense whatever has a posterior above `threshold`, which counts in hundredths.

        The automatic result is 0.5. What the reader has painted or erased stays so.

        >>> logic.setThreshold(result, 0.8)
        >>> result.scores.pmd_percent, result.automatic.pmd_percent
        """
        if not 0 <= threshold <= 1:
            raise InputError(_("The threshold must be from 0 to 1."))
        if self._threshold is None or not self._threshold.holdsFor(result):
            self._threshold = Threshold(result)
        self._threshold.move(round(100 * threshold))

    def edit(self, result: Result, outline: bool = False) -> None:
        """Open Segment Editor on the dense tissue and the muscle, or on the breast outline.

        >>> logic.edit(result, outline=True)
        """
        result.followVolume()
        slicer.util.selectModule("SegmentEditor")
        editor = slicer.util.getModuleWidget("SegmentEditor").editor
        editor.setSegmentationNode(result.outline if outline else result.segmentation)
        editor.setSourceVolumeNode(result.volume)
        editor.setCurrentSegmentID(OUTLINE.id if outline else DENSE.id)
        # Only now: when first opened, the editor shows the image of the scene's first segmentation.
        Hanging.showAlone(result.volume)
        Hanging.showOverlays()
        editor.setActiveEffectByName("Paint")

    def reset(self, result: Result) -> None:
        """Discard the reader's threshold and edits. Nothing else does.

        >>> logic.reset(result)
        """
        result.reset()

    def setIncluded(self, result: Result, included: bool | None) -> None:
        """Count a view despite its flags and before its repeats, or never. None is the default.

        >>> logic.setIncluded(result, False)
        >>> logic.exam(result.volume).counted.keys()
        """
        result.set("Include", included)
