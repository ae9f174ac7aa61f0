from pathlib import Path

import numpy as np
import pytest

from mammo_risk.cases import Case
from mammo_risk.density.agreement import Reading, agreement, kappa


def reading(subject, side, view, pmd, density):
    return Reading(Case(Path(), subject, side=side, view=view, density=density), pmd, 40)


def test_a_woman_is_dense_if_her_denser_breast_is():
    readings = [
        *(reading("a", side, "CC", pmd, "c") for side, pmd in (("L", 20), ("R", 45))),
        *(reading("b", "L", view, pmd, "b") for view, pmd in (("CC", 45), ("MLO", 25))),
        reading("c", "L", "CC", 30, "d"),
    ]
    measures = agreement(readings)
    assert measures["Dense or not: agreement"].value == pytest.approx(2 / 3)
    assert measures["Dense or not: sensitivity"].value == 0.5
    assert measures["Dense or not: specificity"].value == 1


def test_three_women_who_all_agree_leave_a_wide_interval():
    women = (("a", 70, "d"), ("b", 10, "a"), ("c", 15, "b"))
    readings = [reading(name, "L", "CC", pmd, category) for name, pmd, category in women]
    found = agreement(readings)["Dense or not: agreement"]
    assert (found.value, found.low, found.high) == pytest.approx((1, 0.025 ** (1 / 3), 1))


def test_kappa():
    first, second = np.array([[1, 1, 0, 0, 0], [1, 0, 0, 0, 0]], bool)
    assert kappa(first, second) == pytest.approx((0.8 - 0.56) / (1 - 0.56))
