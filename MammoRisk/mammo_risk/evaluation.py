"""Measuring given models on a user's own cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from latent_common.errors import InputError
from latent_common.figures import plotting
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import Estimate, as_rows, auc, permutation_p, shuffled_by_subject
from latent_common.tables import write_csv
from mammo_risk.analysis import analyze
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.cases import Case
from mammo_risk.density.agreement import Reading, agreement, compare_with_expert
from mammo_risk.density.model import load_density_model
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture.evaluation import worth
from mammo_risk.texture.model import load_texture_model

_SHUFFLES = 1999


@dataclass(frozen=True)
class Evaluation:
    measures: dict[str, Estimate]
    refused: list[str]


def evaluate(
    cases: Sequence[Case],
    out: str | Path,
    density_model: str | Path | None = None,
    texture_model: str | Path | None = None,
    monitor: Monitor = SILENT,
) -> Evaluation:
    """Write `measures.csv`, `images.csv`, and the plots that the cases' columns allow."""
    out = Path(out)
    cut = load_density_model(density_model or DENSITY_MODEL).dense_from_percent
    load_texture_model(texture_model or TEXTURE_MODEL)
    readings, textures, refused = [], [], []
    for case in monitor.each("Evaluating", cases):
        try:
            mammogram = read_mammogram(case.image, case.spacing_mm)
            analysis = analyze(mammogram, density_model, texture_model)
            readings.append(compare_with_expert(case, analysis.density, cut))
            textures.append(analysis.scores.texture_score)
        except InputError as error:
            refused.append(f"{case.image}: {error}")
    measures = agreement(readings) | _case_control(readings, np.array(textures), out)
    if not measures:
        problem = "Nothing can be measured: give 'mask', 'density' or 'case' for 3 women or more."
        raise InputError("\n".join([problem, *refused[:5]]))
    if masked := [reading for reading in readings if reading.expert_pmd_percent is not None]:
        plot_bland_altman(masked, out / "bland-altman.png")
    write_csv(out / "measures.csv", as_rows(measures))
    write_csv(out / "images.csv", list(map(_row, readings, textures)))
    return Evaluation(measures, refused)


def plot_bland_altman(readings: Sequence[Reading], path: Path) -> None:
    ours, theirs = np.array([(r.pmd_percent, r.expert_pmd_percent) for r in readings], float).T
    difference = ours - theirs
    with plotting(path, "PMD against the expert's", "Mean, %", "Model - expert, points") as axes:
        axes.scatter((ours + theirs) / 2, difference)
        for deviations, style in ((1.96, "--"), (0, "-"), (-1.96, "--")):
            level = difference.mean() + deviations * difference.std(ddof=len(ours) > 1)
            name = f"{deviations:+} SD" if deviations else "mean"
            axes.axhline(level, color="grey", linestyle=style, label=f"{name}: {level:.1f}")
        axes.legend()


def plot_roc(is_case: np.ndarray, scores: dict[str, np.ndarray], path: Path) -> None:
    from sklearn.metrics import roc_curve

    with plotting(path, "Cases against controls", "1 - specificity", "Sensitivity") as axes:
        for name, values in scores.items():
            axes.plot(*roc_curve(is_case, values)[:2], label=f"{name}: {auc(is_case, values):.2f}")
        axes.plot([0, 1], [0, 1], color="grey", linestyle="--")
        axes.legend(title="AUC")


def _case_control(
    readings: Sequence[Reading], textures: np.ndarray, out: Path
) -> dict[str, Estimate]:
    rows = [row for row, reading in enumerate(readings) if reading.case.is_case is not None]
    is_case = np.array([readings[row].case.is_case for row in rows])
    if len(set(is_case)) < 2:
        return {}
    pmd = np.array([readings[row].pmd_percent for row in rows])
    plot_roc(is_case, {"Texture": textures[rows], "PMD": pmd}, out / "roc.png")
    cases, scores = [readings[row].case for row in rows], textures[rows]
    found, subjects = worth(cases, scores, pmd), [case.subject for case in cases]
    # Labels can be dealt out among the women only if each woman has one.
    if len(set(zip(subjects, is_case, strict=True))) == len(set(subjects)):
        shuffles = shuffled_by_subject(subjects, is_case, _SHUFFLES)
        by_chance = np.array([auc(labels, scores) for labels in shuffles])
        found["Texture permutation p"] = permutation_p(auc(is_case, scores), by_chance)
    return found


def _row(reading: Reading, texture_score: float) -> dict[str, object]:
    names = ("pmd_percent", "expert_pmd_percent", "dense_dice", "pectoral_dice")
    numbers = {name: getattr(reading, name) for name in names} | {"texture_score": texture_score}
    rounded = {name: None if value is None else round(value, 4) for name, value in numbers.items()}
    return {"file": str(reading.case.image), **rounded}
