import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from latent_common.statistics import (
    auc,
    bootstrap,
    permutation_p,
    shuffled_by_subject,
    spearman,
    subject_folds,
)


def test_rank_statistics_agree_with_the_libraries_on_ties():
    random = np.random.default_rng(0)
    labels, scores = random.integers(2, size=200), random.integers(6, size=200)
    assert auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))
    assert spearman(labels, scores) == pytest.approx(spearmanr(labels, scores).statistic)


def test_folds_keep_subjects_whole_and_strata_even():
    subjects = [f"s{index // 2}" for index in range(100)]
    is_case = np.arange(100) < 20
    folds = subject_folds(subjects, 5, seed=1, strata=is_case)
    assert (folds[::2] == folds[1::2]).all()
    assert np.bincount(folds[is_case]).tolist() == [4] * 5


def test_copies_of_a_subject_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=40)
    once = bootstrap(np.mean, np.arange(40), values)
    copied = bootstrap(np.mean, np.arange(40).repeat(10), values.repeat(10))
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 40**0.5, rel=0.1)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_copies_of_a_subject_do_not_lower_the_p_value():
    subjects = np.repeat(np.arange(4), 10)
    labels = subjects >= 2
    shuffled = [auc(each, subjects) for each in shuffled_by_subject(subjects, labels, 1999)]
    p = permutation_p(auc(labels, subjects), np.array(shuffled))
    assert p.low < 1 / 6 < p.high < 0.2, "one of the six ways to choose two of four"
