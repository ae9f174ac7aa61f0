"""Choosing an exam, or any images, and analyzing them."""

import functools
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from MammoRiskLib import Inputs
from MammoRiskLib.AnalysisLogic import Analyzed

_TICKED, _HAS_TICKS = "TickedVolume", "HasTicks"


class InputSection:
    def __init__(self, panel: Any) -> None:
        self._panel, self._ui, self._parameters = panel, panel.ui, panel.parameters
        self._studies: list[tuple[str, list[Any]]] = []
        self._listed: list[tuple[Any, str]] = []
        ui = panel.ui
        ui.studyComboBox.connect("currentIndexChanged(int)", self._onStudy)
        ui.imageList.connect("itemChanged(QListWidgetItem*)", self._onTick)
        ui.analyzeButton.connect("clicked()", lambda: self._analyze(self._chosen()))
        ui.openButton.connect("clicked()", self._open)
        panel.parameters.onChange(self._show)

    def ticked(self) -> list[Any]:
        """The images of the exam in the panel, until the user ticks others."""
        node = self._parameters.node
        if self._parameters.get(_HAS_TICKS):
            count = node.GetNumberOfNodeReferences(_TICKED)
            return list(filter(None, (node.GetNthNodeReference(_TICKED, n) for n in range(count))))
        return next((group for _title, group in self._studies if self._panel.volume in group), [])

    def forgetTicks(self) -> None:
        self._parameters.set(_HAS_TICKS, False)

    def _chosen(self) -> Any:
        return self._panel.database.chosen() or self.ticked()

    def _onStudy(self, index: int) -> None:
        if self._parameters.editable and index >= 0:
            volume = self._studies[index][1][0]
            self.forgetTicks()
            self._panel.database.forgetChoice()
            self._panel.choose(volume)

    def _onTick(self) -> None:
        if not self._parameters.editable:
            return
        node = self._parameters.node
        with slicer.util.NodeModify(node):
            node.RemoveNodeReferenceIDs(_TICKED)
            for row, (volume, _name) in enumerate(self._listed):
                if self._ui.imageList.item(row).checkState() == qt.Qt.Checked:
                    node.AddNodeReferenceID(_TICKED, volume.GetID())
            self._parameters.set(_HAS_TICKS, True)
            node.Modified()

    def _open(self) -> None:
        if paths := qt.QFileDialog.getOpenFileNames(self._panel.parent, _("Open an exam's files")):
            self._analyze(paths)

    def _analyze(self, images: Any) -> None:
        begin = functools.partial(self._panel.logic.analyzeExam, images, **self._panel.settings())
        self._panel.start(begin, self._onAnalyzed)

    def _onAnalyzed(self, analyzed: Analyzed) -> None:
        exam, panel = analyzed.exam, self._panel
        volumes = [view.key.volume for view in (*exam.counted.values(), *exam.views)]
        chosen = panel.volume if panel.volume in volumes else volumes[0]
        self.forgetTicks()
        panel.database.forgetChoice()
        panel.choose(chosen, fit=chosen is not volumes[0])  # The logic has hung that one.
        notes = [_("Refused {}").format(reason) for reason in analyzed.refused]
        if len(analyzed.exams) > 1:
            note = _("These are {} exams, which are kept apart. Choose each under Exam.")
            notes.insert(0, note.format(len(analyzed.exams)))
        self._ui.statusLabel.text = "\n".join(notes)

    def _show(self) -> None:
        if not self._panel.parent.isEntered:  # Another module may be loading hundreds of volumes.
            return
        ui, studies = self._ui, Inputs.studies()
        if studies != self._studies:
            self._studies = studies
            ui.studyComboBox.clear()
            for title, group in studies:
                ui.studyComboBox.addItem(f"{title} ({len(group)})")
        chosen = [self._panel.volume in group for _title, group in studies]
        ui.studyComboBox.currentIndex = chosen.index(True) if any(chosen) else -1

        # The exam's own images come first, where they are seen without scrolling.
        groups = sorted(studies, key=lambda study: self._panel.volume not in study[1])
        listed = [(volume, volume.GetName()) for _title, group in groups for volume in group]
        if listed != self._listed:
            self._listed = listed
            ui.imageList.clear()
            for _volume, name in listed:
                item = qt.QListWidgetItem(name)
                item.setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsUserCheckable)
                ui.imageList.addItem(item)
        ticked = self.ticked()
        for row, (volume, _name) in enumerate(listed):
            state = qt.Qt.Checked if volume in ticked else qt.Qt.Unchecked
            ui.imageList.item(row).setCheckState(state)
        ui.emptyLabel.visible = not listed
        ui.imageList.visible = len(listed) > 1
        ui.imageList.enabled = self._panel.database.chosen() is None
        ui.analyzeButton.enabled = bool(self._chosen()) and self._panel.job is None
        ui.openButton.enabled = self._panel.job is None
