"""Training on a user's own cases, ending with a held-out evaluation in the model's card."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from latent_common.errors import InputError, naming
from latent_common.model_card import ModelCard
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import bootstrap, subject_folds
from mammo_risk.bundled import DENSITY_MODEL
from mammo_risk.cases import Case
from mammo_risk.density import fine_tuning
from mammo_risk.density.agreement import FEWEST_SUBJECTS, Reading, agreement, compare_labels
from mammo_risk.density.examples import Example, make_example
from mammo_risk.density.measurement import measure_density
from mammo_risk.density.model import DensityModel, load_density_model, train_density_model
from mammo_risk.density.recipes import RECIPES as DENSITY_RECIPES
from mammo_risk.images.labels import read_labels
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture.evaluation import load_study
from mammo_risk.texture.model import TextureModel, train_texture_model
from mammo_risk.texture.recipes import RECIPES as TEXTURE_RECIPES

Reader = Callable[[Case], tuple[Mammogram, np.ndarray | None]]

_FINE_TUNING_FOLDS = 3
_HELD_OUT_ONE_IN = 5
_DICE, _ERROR = "Dense Dice", "PMD mean absolute error"
_ANCHORED = (
    "Masks that were corrected from the starting model's own results, and women that it was "
    "trained on, flatter these figures."
)


def read_case(case: Case) -> tuple[Mammogram, np.ndarray | None]:
    mammogram = read_mammogram(case.image)
    return mammogram, read_labels(case.mask, mammogram.pixels.shape) if case.mask else None


def train_density(
    cases: Sequence[Case],
    recipe: str = "default",
    seed: int = 0,
    start: str | Path | None = None,
    monitor: Monitor = SILENT,
    steps: int | None = None,
    read: Reader = read_case,
) -> DensityModel:
    """Fine-tune the model `start`, or without one train a new model by the recipe.

    Fine-tuning is quick, so it is cross-validated and then done with every woman. A new model
    is trained once, without the fifth of the women that it is measured on. `steps` replaces
    the length of each stage.
    """
    first = load_density_model(start) if start else None
    examples = [_example(case, read) for case in monitor.each("Reading", cases)]
    masked = [example.case for example in examples if example.target is not None]
    if not masked:
        raise InputError("Training a density model needs images with masks: fill a 'mask' column.")
    folds = _held_out_women(masked, bool(first), seed)

    def train(without: set[str], monitor: Monitor) -> DensityModel:
        seen = [example for example in examples if example.case.subject not in without]
        if first:
            return fine_tuning.fine_tune(first, seen, steps or fine_tuning.STEPS, seed, monitor)
        chosen = DENSITY_RECIPES[recipe]
        if steps:
            rounds = (steps,) * len(chosen.self_training_steps)
            pretraining = chosen.pretraining and replace(chosen.pretraining, steps=steps)
            chosen = replace(
                chosen, pretraining=pretraining, steps=steps, self_training_steps=rounds
            )
        return train_density_model(seen, chosen, seed, monitor)

    runs = [*folds, set[str]()] if first or not folds else folds
    ours: list[Reading] = []
    for index, women in enumerate(runs):
        model = train(women, _part_of(monitor, index, len(runs)))
        ours += [_reading(model, case, read) for case in masked if case.subject in women]
    before = [_reading(first, reading.case, read) for reading in ours] if first else []
    return replace(model, card=_with_evaluation(model.card, ours, before))


def train_texture(
    cases: Sequence[Case],
    recipe: str = "default",
    seed: int = 0,
    density_model: str | Path | None = None,
    monitor: Monitor = SILENT,
    steps: int | None = None,
) -> TextureModel:
    """The density model finds the breast in each image.

    `steps` makes a trial run: it shortens each stage, and cross-validates only once.
    """
    chosen = TEXTURE_RECIPES[recipe]
    if steps:
        pretraining = chosen.pretraining and replace(chosen.pretraining, steps=steps)
        chosen = replace(chosen, pretraining=pretraining, steps=min(chosen.steps, steps), repeats=1)
    network = load_density_model(density_model or DENSITY_MODEL).network
    study = load_study(cases, network, monitor)
    return train_texture_model(study, chosen, seed, monitor)


def _example(case: Case, read: Reader) -> Example:
    with naming(case.image):
        mammogram, labels = read(case)
        if labels is not None and not labels.any():
            raise InputError("The breast outline is empty.")
        return make_example(case, mammogram.pixels, labels)


def _held_out_women(masked: Sequence[Case], cross_validate: bool, seed: int) -> list[set[str]]:
    """The women that each run leaves out; no runs when there are too few for an interval."""
    women = np.unique([case.subject for case in masked])
    if cross_validate:
        folds = subject_folds(women.tolist(), _FINE_TUNING_FOLDS, seed)
        enough = len(women) >= FEWEST_SUBJECTS
        return [set(women[folds == fold]) for fold in range(_FINE_TUNING_FOLDS) if enough]
    count = max(FEWEST_SUBJECTS, len(women) // _HELD_OUT_ONE_IN)
    chosen = np.random.default_rng(seed).permutation(women)[:count]
    return [set(chosen)] if len(women) >= 2 * count else []


def _part_of(monitor: Monitor, index: int, count: int) -> Monitor:
    """So that several runs fill one progress bar."""
    return Monitor(lambda part: monitor.report(part.stage, (index + part.fraction) / count))


def _reading(model: DensityModel, case: Case, read: Reader) -> Reading:
    mammogram, expert = read(case)
    assert expert is not None
    try:
        labels = measure_density(mammogram, model.network).labels
    except InputError:  # Leaving out an image in which it finds no breast would flatter a model.
        labels = np.zeros_like(expert)
    return compare_labels(case, labels, expert, model.dense_from_percent)


def _with_evaluation(card: ModelCard, ours: list[Reading], before: list[Reading]) -> ModelCard:
    if not ours:
        return replace(
            card,
            performance=f"Not evaluated: that takes masks of {FEWEST_SUBJECTS} women to fine-tune, "
            f"and of {2 * FEWEST_SUBJECTS} to train a new model.",
        )
    subjects = [reading.case.subject for reading in ours]
    figures = agreement(ours)

    def summary(prefix: str = "") -> str:
        dice = f"dense Dice {figures[prefix + _DICE]}, " if prefix + _DICE in figures else ""
        return f"{dice}PMD error {figures[prefix + _ERROR]:.1f} points."

    text = f"On {len(set(subjects))} held-out women, with 95% intervals: {summary()}"
    if before:
        figures |= {f"Starting model: {name}": value for name, value in agreement(before).items()}
        change = bootstrap(np.mean, subjects, _pmd_errors(ours) - _pmd_errors(before))
        figures["Change in PMD error"] = change
        verdict = (
            "better" if change.high < 0 else "worse" if change.low > 0 else "not shown to differ"
        )
        text += (
            f" The starting model, on the same women: {summary('Starting model: ')}"
            f" Fine-tuning changes the error by {change:+.1f} points: {verdict}."
        )
    return replace(
        card,
        performance=text,
        limits=f"{_ANCHORED} {card.limits}".strip() if before else card.limits,
        figures={name: asdict(value) for name, value in figures.items()},
    )


def _pmd_errors(readings: Sequence[Reading]) -> np.ndarray:
    ours, theirs = np.array([(r.pmd_percent, r.expert_pmd_percent) for r in readings], float).T
    return np.abs(ours - theirs)
