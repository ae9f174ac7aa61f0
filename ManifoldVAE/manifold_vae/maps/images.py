"""A model's images as bytes, and their differences as colours."""

import numpy as np

RESIDUAL_RANGE = 0.5
"""The residual that gets full colour. It is fixed, so that scans can be compared."""


def as_bytes(images: np.ndarray) -> np.ndarray:
    return (255 * images).round().astype(np.uint8)


def signed_colours(values: np.ndarray) -> np.ndarray:
    """RGB for -1 to 1: blue through black to orange, since it is shown beside scans."""
    strength = np.abs(values).clip(0, 1)[..., None]
    return strength * np.where(values[..., None] < 0, (0.2, 0.6, 1.0), (1.0, 0.55, 0.1))


def colour_range(differences: np.ndarray) -> float:
    """The difference that gets full colour. A few extreme pixels must not dim the rest."""
    return max(float(np.quantile(np.abs(differences), 0.999)), 1e-3)
