"""The VAE beside PCA on real brains. Finished models are kept in build/brains.

python -m validation.brains DATA [--sets coronal axial ds000228 paper pictures]
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from latent_common.statistics import Estimate, auc, bootstrap, subject_folds
from latent_common.tables import read_table
from manifold_vae.bundled import DEFAULT_LATENT
from manifold_vae.clinical.matching import match_subjects
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.evaluation import FOLDS, Encoding, by_pca, by_vae, part_of, psnr
from manifold_vae.model import load_model, train_model
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.recipes import RECIPES
from validation.brain_pictures import WORK, draw_the_papers_figures
from validation.folds import TUNING_FOLDS
from validation.report import markdown_table

SETS = {
    "coronal": ("oasis1/coronal", "oasis1/oasis_cross-sectional.csv"),
    "axial": ("oasis1/axial", "oasis1/oasis_cross-sectional.csv"),
    "ds000228": ("ds000228", "ds000228/participants.tsv"),
}
PAPER_FOLD = 4
OLD_FROM_YEARS = 60


@dataclass(frozen=True)
class Study:
    name: str
    cohort: Cohort
    persons: np.ndarray
    ages: np.ndarray
    impaired: np.ndarray | None
    """CDR of 0 and above 0, one-hot; NaN for the young and the unrated."""

    @classmethod
    def read(cls, data: Path, name: str) -> "Study":
        scans, table = SETS[name]
        cohort = read_cohort([data / scans], SliceChoice())
        match = match_subjects(subject_ids(cohort.sources), read_table(data / table))
        ages, impaired = np.array(match.numbers("Age")), None
        if match.table.find("CDR"):
            rating = np.where(ages >= OLD_FROM_YEARS, match.numbers("CDR"), np.nan)[:, None]
            impaired = np.where(np.isnan(rating), np.nan, (rating > 0) == [False, True])
        return cls(name, cohort, np.array(cohort.people), ages, impaired)

    def folds(self, repeat: int = 0) -> np.ndarray:
        return subject_folds(list(self.persons), FOLDS, repeat)

    def encode(self, method: str, fold: int, repeat: int = 0) -> Encoding:
        """By "pca", "default", "labels" or "paper", without the people of this fold."""
        seen = self.folds(repeat) != fold
        if method == "pca":
            return by_pca(Canvas.fitting(self.cohort.slices), DEFAULT_LATENT, self.cohort, seen)
        path = WORK / f"{self.name}-{method}-{repeat}-{fold}.safetensors"
        if not path.exists():
            recipe = RECIPES["paper" if method == "paper" else "default"]
            labels = self.ages[seen] if method == "labels" else None
            train_model(
                part_of(self.cohort, seen), SliceChoice(), recipe=recipe, labels=labels
            ).save(path)
        return by_vae(load_model(path), self.cohort, seen)


def compare(
    study: Study, methods: Sequence[str], folds: Sequence[int] = range(FOLDS)
) -> dict[str, dict[str, Estimate]]:
    """A column of measures for each method, on the people of these folds."""
    tested = np.isin(study.folds(), folds)
    persons, columns, errors = study.persons[tested], {}, {}
    for method in ("pca", *methods):
        squared, ages = np.zeros((2, len(tested)))
        for encoding in (study.encode(method, fold) for fold in folds):
            squared[~encoding.seen] = encoding.squared_errors[~encoding.seen]
            ages[~encoding.seen] = encoding.predict(study.ages, study.persons)
        errors[method] = squared[tested]
        columns[method] = {
            "PSNR, dB": bootstrap(psnr, persons, errors[method]),
            "PSNR above PCA's": bootstrap(
                lambda own, pca: psnr(own) - psnr(pca), persons, errors[method], errors["pca"]
            ),
            "Age error, years": bootstrap(np.mean, persons, np.abs(ages - study.ages)[tested]),
        }
    return columns


def impairment_auc(study: Study, impaired: np.ndarray, method: str) -> Estimate:
    """The mean over ten splits: two repeats of five folds, each with its own model."""
    folds = np.column_stack([study.folds(repeat) for repeat in range(2)])
    scores = np.zeros(folds.shape)
    splits = list(np.ndindex(2, FOLDS))
    for repeat, fold in splits:
        encoding = study.encode(method, fold, repeat)
        scores[~encoding.seen, repeat] = encoding.predict(impaired, study.persons)[:, 1]

    def mean_auc(truth: np.ndarray, folds: np.ndarray, scores: np.ndarray) -> float:
        tests = ((folds[:, repeat] == fold, repeat) for repeat, fold in splits)
        return float(np.mean([auc(truth[rows], scores[rows, repeat]) for rows, repeat in tests]))

    rated = ~np.isnan(impaired[:, 1])
    return bootstrap(
        mean_auc, study.persons[rated], impaired[rated, 1], folds[rated], scores[rated]
    )


def report(data: Path, name: str) -> None:
    study = Study.read(data, name)
    columns = compare(study, ("default", "labels"))
    if study.impaired is not None:
        for method in ("pca", "default"):
            columns[method]["CDR above 0, AUC"] = impairment_auc(study, study.impaired, method)
    print(f"\n{name}\n{markdown_table(columns)}", flush=True)
    if name == "coronal":
        untouched = [fold for fold in range(FOLDS) if fold not in TUNING_FOLDS]
        columns = compare(study, ("default", "labels"), untouched)
        print(f"\n{name}, folds unseen in tuning\n{markdown_table(columns)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    everything = [*SETS, "paper", "pictures"]
    parser.add_argument("--sets", nargs="+", choices=everything, default=everything)
    options = parser.parse_args()
    for name in options.sets:
        if name == "paper":
            study = Study.read(options.data, "coronal")
            columns = compare(study, ("default", "paper"), [PAPER_FOLD])
            print(f"\ncoronal, fold {PAPER_FOLD}\n{markdown_table(columns)}")
        elif name == "pictures":
            draw_the_papers_figures(options.data / "oasis1")
        else:
            report(options.data, name)


if __name__ == "__main__":
    main()
