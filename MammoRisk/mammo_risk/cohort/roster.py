"""What the user says of the files: whose each is, and what it shows."""

from dataclasses import replace
from pathlib import Path

from latent_common.errors import InputError
from mammo_risk.cases import Case, read_cases
from mammo_risk.images.origin import LEFT, RIGHT
from mammo_risk.scores import Scores


class Roster:
    def __init__(self, case_list: str | Path | None, folder_per_woman: bool) -> None:
        self._folder_per_woman = folder_per_woman
        cases = read_cases([case_list] if case_list else [])
        self._cases = {case.image.resolve(): case for case in cases}
        self._spelling = {case.subject: case.spelling for case in cases}

    def check_matches(self, files: list[Path]) -> None:
        if self._cases and not any(file.resolve() in self._cases for file in files):
            raise InputError("The case list names none of the images. Its paths start from itself.")

    def spacing_mm(self, file: Path) -> float | None:
        case = self._case(file)
        return case.spacing_mm if case else None

    def completed(self, file: Path, scores: Scores) -> Scores:
        """The case list overrules the file. A folder speaks only for images without a patient."""
        origin = scores.origin
        if case := self._case(file):
            patient_id = self._spelling[case.subject]
            origin = replace(origin, patient=case.subject, patient_id=patient_id, study="")
            if case.side in (LEFT, RIGHT):
                origin = replace(origin, side=case.side, side_source="table")
            if case.view:
                origin = replace(origin, view=case.view, view_source="table")
        elif self._folder_per_woman and not origin.patient:
            origin = replace(origin, patient=str(file.absolute().parent))
        return replace(scores, origin=origin)

    def _case(self, file: Path) -> Case | None:
        return self._cases.get(file.resolve()) if self._cases else None
