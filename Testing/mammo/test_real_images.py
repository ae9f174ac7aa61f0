"""The bundled models were trained on these images: this guards the pipeline, no more."""

import numpy as np

from mammo_risk.analysis import analyze
from mammo_risk.cases import read_cases
from mammo_risk.evaluation import evaluate
from mammo_risk.images.reading import read_mammogram


def test_film_masks_are_reproduced(data, tmp_path):
    evaluation = evaluate(read_cases([data / "ddsm-tissue" / "cases.csv"]), tmp_path)
    assert not evaluation.refused
    assert evaluation.measures["Dense Dice"].value > 0.78
    assert evaluation.measures["Pectoral Dice"].value > 0.95


def test_a_large_breast_beside_unexposed_film_is_scored(data):
    assert analyze(read_mammogram(data / "mini-mias/images/mdb133.png")).scores.pmd_percent < 20


def test_digital_views_are_scored_and_flagged_as_unlike_film(data):
    cases = read_cases([data / "cdd-cesm" / "cases.csv"])[::4]
    analyses = [analyze(read_mammogram(case.image)) for case in cases]
    pmd = {
        grade: [
            a.scores.pmd_percent for a, c in zip(analyses, cases, strict=True) if c.density == grade
        ]
        for grade in "bc"
    }
    assert np.mean(pmd["c"]) > np.mean(pmd["b"]) + 8
    assert np.mean([any("looks digital" in f for f in a.scores.flags) for a in analyses]) > 0.9
    for analysis in analyses:
        lit = analysis.density.mammogram.pixels > 15
        assert (analysis.labels[lit] > 0).mean() > 0.95
