"""Turning a model's images, which may be volumes, into pictures."""

import numpy as np

from manifold_vae.scans.slicing import middle_slice

RESIDUAL_RANGE = 0.5
"""The residual that gets full colour. It is fixed, so that scans can be compared."""


def as_bytes(images: np.ndarray) -> np.ndarray:
    return (255 * images).round().astype(np.uint8)


def morph_picture(frames: np.ndarray) -> np.ndarray:
    """RGB bytes: five frames from first to last, each above its difference from the first."""
    shown = [middle_slice(frames[round(i)]) for i in np.linspace(0, len(frames) - 1, 5)]
    differences = np.hstack([frame - shown[0] for frame in shown])
    colours = signed_colours(differences / colour_range(frames[-1] - frames[0]))
    return as_bytes(np.vstack([_grey(np.hstack(shown)), colours]))


def projection_picture(image: np.ndarray, reconstruction: np.ndarray) -> np.ndarray:
    """RGB bytes: the scan, its reconstruction and the residual."""
    real, rebuilt = middle_slice(image), middle_slice(reconstruction)
    residual = signed_colours((real - rebuilt) / RESIDUAL_RANGE)
    return as_bytes(np.hstack([_grey(real), _grey(rebuilt), residual]))


def signed_colours(values: np.ndarray) -> np.ndarray:
    """RGB for -1 to 1: blue through black to orange, since it is shown beside scans."""
    strength = np.abs(values).clip(0, 1)[..., None]
    return strength * np.where(values[..., None] < 0, (0.2, 0.6, 1.0), (1.0, 0.55, 0.1))


def colour_range(differences: np.ndarray) -> float:
    """The difference that gets full colour. A few extreme pixels must not dim the rest."""
    return max(float(np.quantile(np.abs(differences), 0.999)), 1e-3)


def _grey(image: np.ndarray) -> np.ndarray:
    return np.repeat(image[..., None], 3, axis=2)
