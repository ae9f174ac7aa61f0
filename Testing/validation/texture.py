"""Cross-validates the texture model, its variants and its baselines on mini-MIAS.

python -m validation.texture DATA [--variants default] [--bundle]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from latent_common.statistics import (
    Estimate,
    auc,
    bootstrap,
    permutation_p,
    shuffled_by_subject,
    subject_folds,
)
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.cases import read_cases
from mammo_risk.density.measurement import measure_density
from mammo_risk.density.model import load_density_model
from mammo_risk.evaluation import plot_roc
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture.evaluation import CrossValidation, Study, load_study, worth
from mammo_risk.texture.model import finish_texture_model
from mammo_risk.texture.recipes import RECIPES
from mammo_risk.texture.view import texture_view
from validation import texture_baselines as baselines
from validation.density_runs import CANONICAL
from validation.report import markdown_table

WORK = Path("build", "texture")
PERMUTATIONS = 199
PLANTED_GREY_LEVELS = 2.0
_DEFAULT = RECIPES["default"]
_ONCE = replace(_DEFAULT, repeats=1)
VARIANTS = {
    "default": _DEFAULT,
    "one-repeat": _ONCE,
    "canonical": replace(_ONCE, pretraining=CANONICAL),
    "one-scale": replace(_ONCE, architecture=replace(_ONCE.architecture, scales=(1,))),
    "no-pretraining": replace(_ONCE, pretraining=None),
    "paper": RECIPES["paper"],
}


def measures(study: Study, scores: np.ndarray) -> dict[str, Estimate]:
    return worth(study.cases, scores, study.pmd_percent)


def shuffled_aucs(study: Study, validation: CrossValidation) -> np.ndarray:
    """The whole cross-validation again, with the labels dealt out among the women at random."""
    shuffles = shuffled_by_subject(study.subjects, study.is_case, PERMUTATIONS)
    return np.array([auc(labels, validation.scores(labels)) for labels in shuffles])


def with_planted_texture(study: Study) -> Study:
    """A random half of the women become the cases, and get faint noise a millimetre in grain."""
    network, random = load_density_model(DENSITY_MODEL).network, np.random.default_rng(0)
    chosen = subject_folds(study.subjects, 2, seed=0) == 1
    views = list(study.views)
    for row in np.flatnonzero(chosen):
        case = study.cases[row]
        mammogram = read_mammogram(case.image, case.spacing_mm)
        grain = ndimage.gaussian_filter(random.normal(size=mammogram.pixels.shape), 1.5)
        in_breast = measure_density(mammogram, network).labels > 0
        pixels = mammogram.pixels + in_breast * grain * PLANTED_GREY_LEVELS / grain.std()
        planted = replace(mammogram, pixels=pixels.round().clip(0, 255).astype(np.uint8))
        views[row] = texture_view(measure_density(planted, network), (case.spacing_mm or 0,) * 2)
    cases = [replace(c, is_case=bool(flag)) for c, flag in zip(study.cases, chosen, strict=True)]
    return replace(study, cases=cases, views=views)


def baseline_scores(study: Study) -> dict[str, np.ndarray]:
    network = load_density_model(DENSITY_MODEL).network
    densities = (measure_density(read_mammogram(case.image), network) for case in study.cases)
    methods = {
        "kNN on the 3-jet": (map(baselines.three_jets, study.views), baselines.nearest_neighbours),
        "static histograms": (map(baselines.histogram, study.views), baselines.logistic),
        "film outside the breast": (map(baselines.film_outside, densities), baselines.logistic),
    }
    return {
        name: baselines.held_out_scores(study, np.stack(list(samples)), model, _DEFAULT.repeats)
        for name, (samples, model) in methods.items()
    }


def bundle(study: Study, held_out: np.ndarray) -> None:
    model = finish_texture_model(study, _DEFAULT, held_out)
    card = replace(
        model.card,
        trained_on=f"MIAS film MLO views: {model.card.trained_on} A case is the cancer-free breast "
        "of a woman with cancer in the other, at diagnosis.",
        limits=f"{model.card.limits} It has seen no digital image and no CC view. "
        "For research only.",
        credit="MIAS, Suckling et al. 1994.",
    )
    replace(model, card=card).save(TEXTURE_MODEL)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--variants", nargs="+", choices=list(VARIANTS), default=list(VARIANTS))
    parser.add_argument("--bundle", action="store_true", help="replace the bundled model")
    options = parser.parse_args(arguments)
    cases = read_cases([options.data / "mini-mias" / "cases.csv"])
    study = load_study(cases, load_density_model(DENSITY_MODEL).network)
    columns = {}
    for variant in options.variants:
        validation = CrossValidation(study, VARIANTS[variant])
        scores = validation.scores(study.is_case)
        columns[variant] = measures(study, scores)
        if variant != "default":
            continue
        if options.bundle:
            bundle(study, scores)
        others = baseline_scores(study)
        columns |= {name: measures(study, values) for name, values in others.items()}
        plot_roc(
            study.is_case, {"CSAE": scores, "PMD": study.pmd_percent, **others}, WORK / "roc.png"
        )
        planted = with_planted_texture(study)
        found = CrossValidation(planted, _ONCE).scores(planted.is_case)
        print(
            f"Planted texture: AUC {bootstrap(auc, planted.subjects, planted.is_case, found):.3f}"
        )
        shuffled = shuffled_aucs(study, validation)
        p = permutation_p(auc(study.is_case, scores), shuffled).value
        print(f"Shuffled labels: AUC {shuffled.mean():.3f}, SD {shuffled.std():.3f}; p = {p:.3f}")
    print(markdown_table(columns))


if __name__ == "__main__":
    main()
