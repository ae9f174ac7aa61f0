"""A run's results, read back from their records one woman at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from mammo_risk.cohort.records import Entry, Record
from mammo_risk.cohort.roster import Roster
from mammo_risk.exam import Exam, View, group_exams
from mammo_risk.scores import Scores

_FLAGGED_DOUBT = 100


@dataclass(frozen=True, slots=True)
class Standing:
    """An image among the woman's others."""

    woman: int
    left_out_because: str
    doubt: float


@dataclass(frozen=True)
class Result:
    entry: Entry
    refusal: str
    scores: Scores | None = None
    standing: Standing | None = None


class Results:
    """Memory holds a path and a few numbers for each image."""

    def __init__(self, files: Sequence[Path], out: Path, roster: Roster) -> None:
        self.files, self.out, self._roster = files, out, roster
        self._women: dict[object, list[int]] = defaultdict(list)
        self.refused: list[int] = []
        for index in range(len(files)):
            if scores := self._read(index)[1]:
                self._women[scores.origin.patient or index].append(index)
            else:
                self.refused.append(index)
        self._standings = {
            view.key: Standing(woman, exam.left_out_because(view), self._doubt(view, exam))
            for woman, exams in self.women()
            for exam in exams
            for view in exam.views
        }

    def __getitem__(self, index: int) -> Result:
        record, scores = self._read(index)
        return Result(self.entry(index), record.refusal, scores, self._standings.get(index))

    def entry(self, index: int) -> Entry:
        return Entry(self.files[index], self.out)

    def women(self) -> Iterator[tuple[int, list[Exam]]]:
        """Each woman's number in this run, and her exams. A view's key is its index."""
        for number, indices in enumerate(self._women.values(), 1):
            found = ((self._read(index)[1], index) for index in indices)
            yield number, group_exams(View(scores, index) for scores, index in found if scores)

    def by_doubt(self) -> list[int]:
        return sorted(self._standings, key=lambda index: -self._standings[index].doubt)

    def _read(self, index: int) -> tuple[Record, Scores | None]:
        record = self.entry(index).record()
        return record, record.scores and self._roster.completed(self.files[index], record.scores)

    def _doubt(self, view: View, exam: Exam) -> float:
        """In points: the tissue that is a close call, plus the gap to the woman's other views."""
        others = [other.scores.pmd_percent for other in exam.counted.values() if other is not view]
        gap = abs(view.scores.pmd_percent - median(others)) if others else 0
        unsure = self.entry(view.key).record().unsure_percent
        return unsure + gap + (_FLAGGED_DOUBT if view.origin.exclusions else 0)
