"""Scoring a folder tree from the panel."""

import functools
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

_IMAGES, _OUT, _BY_FOLDER, _REVIEW = "CohortFolder", "CohortOut", "FolderPerWoman", "CohortReview"


class CohortSection:
    def __init__(self, panel: Any) -> None:
        self._panel, self._ui, self._parameters = panel, panel.ui, panel.parameters
        panel.parameters.bindPath(_IMAGES, panel.ui.cohortPath)
        panel.parameters.bindPath(_OUT, panel.ui.outPath)
        panel.parameters.bindValue(_BY_FOLDER, panel.ui.folderPerWomanCheckBox)
        panel.ui.cohortButton.connect("clicked()", self._score)
        panel.ui.reviewButton.connect("clicked()", self._review)
        panel.parameters.onChange(self._show)

    def _score(self) -> None:
        self._parameters.storePaths()
        get = self._parameters.get
        begin = functools.partial(
            self._panel.logic.scoreCohort,
            get(_IMAGES),
            get(_OUT),
            folderPerWoman=get(_BY_FOLDER, False),
            **self._panel.settings(),
        )
        self._panel.start(begin, self._onScored)

    def _onScored(self, summary: Any) -> None:
        self._parameters.set(_REVIEW, str(summary.review))
        self._ui.statusLabel.text = _("Scored {0} of {1} images: {2}").format(
            summary.images - len(summary.refused), summary.images, summary.scores
        )

    def _review(self) -> None:
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(self._parameters.get(_REVIEW)))

    def _show(self) -> None:
        page = Path(self._parameters.get(_REVIEW, ""))
        self._ui.cohortButton.enabled = self._panel.job is None
        # The path may come from another's scene, and opening a program would run it.
        self._ui.reviewButton.enabled = page.suffix == ".html" and page.is_file()
