"""What a texture score is worth, on women that the model has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from latent_common.errors import InputError, naming
from latent_common.progress import SILENT, Monitor
from latent_common.resuming import Resumption
from latent_common.statistics import Estimate, auc, bootstrap, pearson, subject_folds
from mammo_risk.cases import Case
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.density.measurement import measure_density
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture import training
from mammo_risk.texture.recipes import TextureRecipe
from mammo_risk.texture.view import TextureView, texture_view

FOLDS = 5


@dataclass(frozen=True)
class Study:
    """Breasts of cases and controls."""

    cases: list[Case]
    views: list[TextureView]
    pmd_percent: np.ndarray
    breast_cm2: np.ndarray

    @cached_property
    def is_case(self) -> np.ndarray:
        return np.array([bool(case.is_case) for case in self.cases])

    @cached_property
    def subjects(self) -> list[str]:
        return [case.subject for case in self.cases]

    def splits(self, repeats: int) -> Iterator[np.ndarray]:
        """Which breasts each fold of each repeat holds out."""
        for repeat in range(repeats):
            folds = subject_folds(self.subjects, FOLDS, seed=repeat, strata=self.is_case)
            yield from (folds == fold for fold in range(FOLDS))


def load_study(
    cases: Sequence[Case], density_network: MultiscaleCSAE, monitor: Monitor = SILENT
) -> Study:
    """Read the rows that are a case or a control. A row with `case` empty is left out."""
    cases = [case for case in cases if case.is_case is not None]
    women = [{case.subject for case in cases if case.is_case is label} for label in (True, False)]
    if both := sorted(women[0] & women[1]):
        raise InputError(f"{', '.join(both[:10])}: listed both as a case and as a control.")
    if min(map(len, women)) < 2 * FOLDS:
        raise InputError(
            f"A texture model needs at least {2 * FOLDS} women with 'case' 1 and as many with 0; "
            f"the list has {len(women[0])} and {len(women[1])}."
        )
    views, sizes = [], []
    for case in monitor.each("Reading", cases):
        with naming(case.image):
            mammogram = read_mammogram(case.image, case.spacing_mm)
            if mammogram.spacing_mm is None:
                raise InputError("The pixel size is unknown. Give it in a 'spacing_mm' column.")
            density = measure_density(mammogram, density_network)
            views.append(texture_view(density, mammogram.spacing_mm))
            sizes.append((density.pmd_percent, density.area_cm2(density.breast_pixels)))
    return Study(cases, views, *np.array(sizes).T)


class CrossValidation:
    """Repeated folds by woman. No fold's images reach its network, not even without labels."""

    def __init__(
        self, study: Study, recipe: TextureRecipe, seed: int = 0, monitor: Monitor = SILENT
    ) -> None:
        self._study, self._recipe, self._seed, self._monitor = study, recipe, seed, monitor
        self._splits = list(study.splits(recipe.repeats))
        self._cells: dict[int, list[tuple[np.ndarray, np.ndarray]]] = {}

    def scores(self, is_case: np.ndarray, resumption: Resumption | None = None) -> np.ndarray:
        """Each breast's held-out score, averaged over the repeats, when trained on these labels."""
        notes = resumption.restore() if resumption else {}
        total, count = np.array(notes.get("total", np.zeros(len(is_case)))), len(self._splits)
        for index in range(notes.get("done", 0), count):
            self._monitor.report("Evaluating", index / count)
            total[self._splits[index]] += self._fold_scores(index, is_case)
            if resumption:
                resumption.save(is_last=index + 1 == count, done=index + 1, total=total.tolist())
        return total / self._recipe.repeats

    def _fold_scores(self, index: int, is_case: np.ndarray) -> list[float]:
        views, recipe, held_out = self._study.views, self._recipe, self._splits[index]
        known, unknown = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        seen = [views[row] for row in known]
        if recipe.steps:
            network = training.train_network(seen, is_case[known], recipe, self._seed)
            return [
                training.pooled_score(training.case_posterior(network, views[row]), views[row])
                for row in unknown
            ]
        # These features never see a label, so a permutation test can reuse them.
        if index not in self._cells:
            network = training.pretrained_network(seen, recipe, self._seed)
            self._cells[index] = [training.cell_features(network, view) for view in views]
        cells = self._cells[index]
        slopes, bias = training.solve_classifier(
            [cells[row] for row in known], is_case[known], recipe.inverse_penalty
        )
        return [float(expit(cells[row][0] @ slopes + bias) @ cells[row][1]) for row in unknown]


def worth(
    cases: Sequence[Case], scores: np.ndarray, pmd_percent: np.ndarray
) -> dict[str, Estimate]:
    subjects = np.array([case.subject for case in cases])
    is_case = np.array([bool(case.is_case) for case in cases])
    found = {
        "Texture AUC": bootstrap(auc, subjects, is_case, scores),
        "Texture r with PMD": bootstrap(pearson, subjects, scores, pmd_percent),
        "Texture odds ratio per SD, adjusted for PMD": bootstrap(
            adjusted_odds_ratio, subjects, is_case, scores, pmd_percent, draws=500
        ),
        "PMD AUC": bootstrap(auc, subjects, is_case, pmd_percent),
    }
    # Benign lesions are often commoner among controls, and a score could learn those.
    normal = np.array([case.finding == "normal" for case in cases])
    if len(set(is_case[normal])) == 2:
        columns = subjects[normal], is_case[normal], scores[normal]
        found["Texture AUC on normal breasts"] = bootstrap(auc, *columns)
    return found


def adjusted_odds_ratio(is_case: np.ndarray, scores: np.ndarray, pmd_percent: np.ndarray) -> float:
    from sklearn.linear_model import LogisticRegression

    predictors = np.column_stack([scores, pmd_percent])
    if len(set(is_case)) < 2 or not predictors.std(axis=0).all():
        return float("nan")
    standard = (predictors - predictors.mean(axis=0)) / predictors.std(axis=0)
    # The slight penalty only keeps the ratio finite when the classes separate.
    return float(np.exp(LogisticRegression(C=100).fit(standard, is_case).coef_[0, 0]))
