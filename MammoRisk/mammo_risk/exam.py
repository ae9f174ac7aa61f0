"""From the scores of images to those of breasts and women. Light enough for a panel to import."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from latent_common.errors import InputError
from mammo_risk.images.origin import LEFT, PROCESSED, RAW, RIGHT, SCREENING_VIEWS, SYNTHETIC, Origin
from mammo_risk.scores import Scores, dense_estimate

# The SD of the difference in PMD between two compressions of one breast, its CC and its MLO view.
# `python -m validation.noise` measures it.
RETEST_SD_POINTS = 6.5
_KINDS_WORST_FIRST = (SYNTHETIC, RAW, PROCESSED)


@dataclass(frozen=True, eq=False)
class View:
    scores: Scores
    """The reader's, where there is a correction."""
    key: Any = None
    """The caller's handle on the image, such as its node or its path."""
    include: bool | None = None
    """The reader's word: True counts it despite flags and before its repeats, False never."""

    @property
    def origin(self) -> Origin:
        return self.scores.origin


@dataclass(frozen=True)
class Average:
    """Of a breast's views, or of a woman's breasts. An area is None unless all of them have it."""

    pmd_percent: float
    dense_cm2: float | None
    breast_cm2: float | None
    texture_score: float
    texture_percentile: float

    @classmethod
    def of(cls, parts: Sequence["Scores | Average"]) -> "Average":
        return cls(
            fmean(part.pmd_percent for part in parts),
            _mean_if_complete([part.dense_cm2 for part in parts]),
            _mean_if_complete([part.breast_cm2 for part in parts]),
            fmean(part.texture_score for part in parts),
            fmean(part.texture_percentile for part in parts),
        )


@dataclass(frozen=True)
class Change:
    """The woman's PMD in two exams, over the views that count in both."""

    prior_percent: float
    current_percent: float
    positions: tuple[str, ...]
    prior_date: str
    cautions: tuple[str, ...]

    @property
    def points(self) -> float:
        return self.current_percent - self.prior_percent

    @property
    def noise_points(self) -> float:
        """Placing and compressing the breasts again gives a smaller change 19 times in 20."""
        sides = [position[0] for position in self.positions]
        weights = [1 / (len(set(sides)) * sides.count(side)) for side in sides]
        return 1.96 * RETEST_SD_POINTS * math.hypot(*weights)

    @property
    def exceeds_noise(self) -> bool:
        return abs(self.points) > self.noise_points


class Exam:
    """One woman's views from one visit. Views of other patients or other dates are refused.

    Pictures without tags are taken to be one woman's, since the caller put them together.
    """

    def __init__(self, views: Iterable[View]) -> None:
        self.views = tuple(views)
        if not self.views:
            raise InputError("An exam needs at least one image.")
        refuse_other_patients(self.views)
        if len(dates := sorted({view.origin.date for view in self.views} - {""})) > 1:
            raise InputError(f"These images are from several exams: {', '.join(dates)}.")
        first = self.views[0].origin
        self.patient, self.patient_id, self.study = first.patient, first.patient_id, first.study
        self.date = dates[0] if dates else ""

    @cached_property
    def hanging(self) -> dict[str, View]:
        """The best image at each position, such as `RCC`, whether or not it counts."""
        return {view.origin.position: view for view in sorted(self.views, key=_preference)}

    def left_out_because(self, view: View) -> str:
        """Why a view is not in the averages, or nothing if it is."""
        origin = view.origin
        if not _is_usable(view):
            return "Left out by the reader." if view.include is False else origin.exclusions[0]
        if self.hanging[origin.position] is not view:
            return f"Another {origin.position} image counts instead."
        usable = [other.origin for other in self.views if _is_usable(other)]
        if not origin.side and any(other.side for other in usable):
            return "It is not known which breast this is."
        screened = {other.side for other in usable if other.view in SCREENING_VIEWS}
        if origin.view not in SCREENING_VIEWS and origin.side in screened and not view.include:
            return "An additional view counts only for a breast without a CC or an MLO view."
        return ""

    @cached_property
    def counted(self) -> dict[str, View]:
        """The views in the averages, by position."""
        hung = sorted(self.hanging.items())
        return {position: view for position, view in hung if not self.left_out_because(view)}

    @cached_property
    def breasts(self) -> dict[str, Average]:
        """By side, for each breast with a view that counts."""
        return _by_breast(self.counted.values())

    @property
    def woman(self) -> Average | None:
        """The mean of her breasts. None if no view counts."""
        return Average.of(list(self.breasts.values())) if self.breasts else None

    @property
    def asymmetry_points(self) -> float | None:
        """The left breast's PMD less the right's."""
        if LEFT not in self.breasts or RIGHT not in self.breasts:
            return None
        return self.breasts[LEFT].pmd_percent - self.breasts[RIGHT].pmd_percent

    @property
    def dense_estimate(self) -> str | None:
        """From the denser breast, as the ACR categories are. None unless the views share a cut."""
        cuts = {view.scores.dense_from_percent for view in self.counted.values()}
        if len(cuts) != 1:
            return None
        return dense_estimate(max(each.pmd_percent for each in self.breasts.values()), *cuts)

    @property
    def dense_agreement(self) -> str:
        found = {view.scores.dense_agreement for view in self.counted.values()} - {""}
        return " and ".join(sorted(found)) if self.dense_estimate else ""

    def change_from(self, prior: "Exam") -> Change | None:
        """None if no position counts in both exams: a CC is never compared with an MLO."""
        refuse_other_patients(self.views + prior.views)
        if self.date and prior.date > self.date:
            raise InputError(f"The prior exam, of {prior.date}, is later than this one.")
        positions = tuple(position for position in self.counted if position in prior.counted)
        if not positions:
            return None
        before, now = ([exam.counted[at] for at in positions] for exam in (prior, self))
        cautions = []
        if [view.origin.kind for view in before] != [view.origin.kind for view in now]:
            cautions.append("Raw, processed and synthetic images are compared with each other.")
        if len({view.scores.density_model for view in before + now}) > 1:
            cautions.append("Different density models scored these images.")
        prior_percent, current_percent = (
            fmean(each.pmd_percent for each in _by_breast(views).values())
            for views in (before, now)
        )
        return Change(prior_percent, current_percent, positions, prior.date, tuple(cautions))


def group_exams(views: Iterable[View], untagged_together: bool = False) -> list[Exam]:
    """An exam for each patient and study: patients as they first appear, the oldest exam first.

    An image that names no patient is an exam of its own, unless the user says that all such
    images are one woman's.
    """
    patients: dict[object, dict[tuple[str, str], list[View]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for view in views:
        origin = view.origin
        patient = origin.patient or (None if untagged_together else view)
        patients[patient][origin.date, origin.study].append(view)
    return [Exam(visits[visit]) for visits in patients.values() for visit in sorted(visits)]


def prior_of(exam: Exam, exams: Iterable[Exam]) -> Exam | None:
    """The same patient's latest exam from an earlier day, if possible one with a view in common.

    A recall for spot views often lies between two screenings.
    """
    earlier = [e for e in exams if e.patient == exam.patient != "" and "" < e.date < exam.date]
    comparable = [other for other in earlier if other.counted.keys() & exam.counted.keys()]
    return max(comparable or earlier, key=lambda other: other.date, default=None)


def refuse_other_patients(views: Iterable[View]) -> None:
    ids = {view.origin.patient: view.origin.patient_id for view in views}
    if len(ids) > 1:
        names = ", ".join(patient_id or "no id" for patient_id in ids.values())
        raise InputError(f"These images are not known to be of one patient: {names}.")


def _is_usable(view: View) -> bool:
    return not view.origin.exclusions if view.include is None else view.include


def _preference(view: View) -> tuple[object, ...]:
    """Among images of one position. A view is repeated because the first was not good enough."""
    origin = view.origin
    kind = _KINDS_WORST_FIRST.index(origin.kind)
    return _is_usable(view), bool(view.include), kind, origin.acquired, origin.instance


def _by_breast(views: Iterable[View]) -> dict[str, Average]:
    sides = defaultdict(list)
    for view in views:
        sides[view.origin.side].append(view.scores)
    return {side: Average.of(scores) for side, scores in sides.items()}


def _mean_if_complete(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None
