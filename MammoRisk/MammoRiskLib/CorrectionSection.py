"""The threshold slider and the editing buttons, and keeping the numbers up with the edits."""

from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from MammoRiskLib import Results

_SETTLE_MS = 150
_EDITS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentModified,
    slicer.vtkSegmentation.SegmentRemoved,
    "ModifiedEvent",
)


class CorrectionSection:
    def __init__(self, panel: Any) -> None:
        self._panel, self._ui = panel, panel.ui
        self._watched: dict[Any, list[int]] = {}
        self._isEditing = False
        # One stroke modifies a segmentation several times, and must not be disturbed meanwhile.
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._followEdits)
        ui = panel.ui
        ui.thresholdSlider.connect("valueChanged(double)", self._onThreshold)
        ui.editButton.connect("clicked()", lambda: self._edit(outline=False))
        ui.outlineButton.connect("clicked()", lambda: self._edit(outline=True))
        ui.resetButton.connect("clicked()", self._reset)
        ui.includeCheckBox.connect("toggled(bool)", self._onInclude)
        panel.parameters.onChange(self._show)

    def watchResults(self) -> None:
        results = Results.allResults()
        nodes = [node for each in results for node in (each.segmentation, each.outline) if node]
        if nodes != list(self._watched):
            self._watch(nodes)
            self._timer.start(_SETTLE_MS)

    def onEnter(self) -> None:
        """Back from Segment Editor, which showed one image, hang the exam again."""
        if self._isEditing and self._panel.result:
            self._panel.choose(self._panel.volume)
            slicer.util.showStatusMessage("")
        self._isEditing = False

    def cleanup(self) -> None:
        self._timer.stop()
        self._watch([])

    def _watch(self, nodes: list[Any]) -> None:
        """Not through the panel: Slicer's mixin keeps a node for good, with all its voxels."""
        for node, tags in self._watched.items():
            for tag in tags:
                node.RemoveObserver(tag)
        self._watched = {
            node: [node.AddObserver(event, self._onEdited) for event in _EDITS] for node in nodes
        }

    def _onEdited(self, caller: Any, event: Any) -> None:
        self._timer.start(_SETTLE_MS)

    def _followEdits(self) -> None:
        panel = self._panel
        if panel.parameters.node is None or slicer.mrmlScene.IsBatchProcessing():
            return
        panel.logic.scoresTable()
        panel.parameters.show()
        if self._isEditing and (result := panel.result):
            text = _("Percent density: {0:.1f} % (automatic: {1:.1f} %)")
            slicer.util.showStatusMessage(
                text.format(result.scores.pmd_percent, result.automatic.pmd_percent)
            )

    def _onThreshold(self, threshold: float) -> None:
        panel = self._panel
        if panel.parameters.editable and (result := panel.result):
            with panel.reportingErrors():
                panel.logic.setThreshold(result, threshold)
                panel.parameters.show(only=panel.results.show)

    def _edit(self, outline: bool) -> None:
        self._ui.overlayComboBox.currentIndex = 0
        with self._panel.reportingErrors():
            self._panel.logic.edit(self._panel.result, outline)
            self._isEditing = True
            self._followEdits()

    def _reset(self) -> None:
        if slicer.util.confirmOkCancelDisplay(_("Discard your corrections of this view?")):
            self._panel.logic.reset(self._panel.result)
            self._panel.parameters.show()

    def _onInclude(self, included: bool) -> None:
        panel = self._panel
        if panel.parameters.editable and (result := panel.result):
            position = result.automatic.origin.position
            for view in panel.exam.views:  # Of repeats, the one ticked last counts.
                if included and view.include and view.origin.position == position:
                    panel.logic.setIncluded(view.key, None)
            panel.logic.setIncluded(result, included)
            panel.parameters.show()

    def _show(self) -> None:
        ui, result, exam = self._ui, self._panel.result, self._panel.exam
        ui.correctSection.visible = result is not None
        if result:
            ui.correctSection.text = _("Correct {}").format(result.automatic.origin.position)
            ui.thresholdSlider.value = result.threshold
            ui.resetButton.enabled = result.isCorrected or result.threshold != 0.5
            ui.includeCheckBox.checked = any(view.key == result for view in exam.counted.values())
