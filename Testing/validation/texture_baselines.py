"""The poster's two texture baselines, as we read them, and a check for leaks outside the breast."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mammo_risk.density.measurement import Density
from mammo_risk.images.upright import resize
from mammo_risk.texture.evaluation import Study
from mammo_risk.texture.view import SPACING_MM, TextureView

_JET_SCALES_MM = (1, 2, 4)
_JET_SAMPLES = 100
_NEIGHBOURS = 100


def three_jets(view: TextureView) -> np.ndarray:
    """Gaussian derivatives up to the third order, at random places in the breast."""
    image, inside = _image_and_inside(view)
    places = np.random.default_rng(0).choice(np.flatnonzero(inside), _JET_SAMPLES)
    orders = [(down, across) for down in range(4) for across in range(4 - down)]
    return np.column_stack(
        [
            ndimage.gaussian_filter(image, scale / SPACING_MM, order).ravel()[places]
            for scale in _JET_SCALES_MM
            for order in orders
        ]
    )


def histogram(view: TextureView) -> np.ndarray:
    """The share of the breast in each of 32 fixed grey ranges, as one sample."""
    image, inside = _image_and_inside(view)
    return np.histogram(image[inside], bins=32, range=(-15, 22.5))[0][None] / inside.sum()


def film_outside(density: Density) -> np.ndarray:
    """Brightness of the film beside the body, overall and by region, and the film's width."""
    image = resize(density.upright.pixels, (128, 128)).numpy()
    body = resize(density.tissue.body, (128, 128)).numpy() > 0
    outside = ~ndimage.binary_dilation(body, iterations=4)
    levels = np.percentile(image[outside], [10, 50, 75, 90, 99]) if outside.any() else np.zeros(5)
    regions = (image * outside).reshape(4, 32, 4, 32).mean(axis=(1, 3)).ravel()
    return np.log1p([*levels, *regions, density.upright.pixels.shape[1]])[None]


def nearest_neighbours() -> KNeighborsClassifier:
    return KNeighborsClassifier(_NEIGHBOURS, algorithm="brute")


def logistic() -> LogisticRegression:
    return LogisticRegression(C=0.1, class_weight="balanced")


def held_out_scores(
    study: Study, samples: np.ndarray, classifier: Callable[[], object], repeats: int
) -> np.ndarray:
    """`samples` is (breasts, samples, features); a breast scores its samples' mean posterior."""
    total = np.zeros(len(samples))
    _, count, features = samples.shape
    for held_out in study.splits(repeats):
        model = make_pipeline(StandardScaler(), classifier())
        model.fit(samples[~held_out].reshape(-1, features), study.is_case[~held_out].repeat(count))
        posterior = model.predict_proba(samples[held_out].reshape(-1, features))[:, 1]
        total[held_out] += posterior.reshape(-1, count).mean(axis=1)
    return total / repeats


def _image_and_inside(view: TextureView) -> tuple[np.ndarray, np.ndarray]:
    image = view.image[0, 0]
    return image.numpy(), resize(view.inside[0, 0], image.shape).numpy() > 0.5
