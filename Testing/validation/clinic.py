"""How far PMD moves when real images are stored as a raw or a GE processed image would be, and
how often the side and the view are told rightly from the pixels. The models are those of
`validation.density`, each on the women that it did not see.

python -m validation.clinic DATA
"""

import sys
from pathlib import Path

import numpy as np

from latent_common.errors import InputError
from latent_common.statistics import bootstrap
from mammo_risk.analysis import analyze
from mammo_risk.cases import read_cases
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import read_mammogram
from mammo_risk.tissue import FATTY, PECTORAL
from validation.density import WORK
from validation.density_runs import model_path
from validation.folds import fold_of_subject


def as_dose(pixels: np.ndarray) -> np.ndarray:
    """An 8-bit image as attenuation: 14 bits, linear in dose, with quantum noise."""
    return np.random.default_rng(0).poisson(10 * 15000 * np.exp(-pixels / 70)) // 10


def as_ge_processed(pixels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """2,200 to 2,800 on 0, with flat fat up to the skin, a faint muscle and some abdomen."""
    body = labels > 0
    rows, columns = (np.flatnonzero(body.any(axis=axis)) for axis in (1, 0))
    depth = len(columns) // 12
    on_left = body[:, columns[0] + depth].sum() > body[:, columns[-1] - depth].sum()
    body[rows[len(rows) // 2] :, columns[:depth] if on_left else columns[-depth:]] = True
    fat = np.percentile(pixels[labels == FATTY], 30)
    flat = np.maximum(pixels, np.random.default_rng(0).normal(fat, 2, pixels.shape))
    flat = np.where(labels == PECTORAL, fat + 0.6 * (flat - fat), flat)
    low, high = np.percentile(flat[body], [2, 99])
    return np.where(body, 2200 + 600 * (flat - low) / (high - low), 0).round()


def main(data: Path) -> None:
    rows, fold_of = [], fold_of_subject()
    for case in read_cases([data / "cdd-cesm" / "cases.csv"]):
        pixels = read_mammogram(case.image).pixels
        model = model_path(WORK, "default", fold_of[case.subject])
        analysis = analyze(Mammogram(pixels), model)
        origin, pmd = analysis.scores.origin, analysis.scores.pmd_percent
        try:
            altered = Mammogram(as_ge_processed(pixels, analysis.labels))
            ge = analyze(altered, model).scores.pmd_percent
        except InputError:
            ge = pmd + 100
        rows.append(
            (case.subject, origin.side == case.side, origin.view == case.view, abs(ge - pmd))
        )
    subjects, *columns = zip(*rows, strict=True)
    names = ("Side right", "View right", "GE-like: mean change in PMD")
    for name, column in zip(names, columns, strict=True):
        print(f"{name}: {bootstrap(np.mean, subjects, column)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
