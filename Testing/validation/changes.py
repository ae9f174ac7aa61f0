"""Alterations of an 8-bit mammogram that should not change its density."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw


def labelled(pixels: np.ndarray) -> np.ndarray:
    """White lettering in the emptier of the top corners, where a view's name is burnt in."""
    height, width = pixels.shape
    top = pixels[: height // 6]
    on_left = top[:, : width // 3].mean() < top[:, -width // 3 :].mean()
    picture = Image.fromarray(pixels)
    ImageDraw.Draw(picture).text(
        (width * (0.03 if on_left else 0.97), height * 0.03),
        "L MLO\n2021",
        fill=255,
        anchor="la" if on_left else "ra",
        font_size=height // 22,
        stroke_width=1,
    )
    return np.asarray(picture)


def _gamma(power: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda pixels: (255 * (pixels / 255) ** power).round().astype(np.uint8)


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mirrored": np.fliplr,
    "padded": lambda pixels: np.pad(pixels, ((37, 90), (120, 61))),
    "halved": lambda pixels: np.asarray(Image.fromarray(pixels).reduce(2)),
    "gamma 0.7": _gamma(0.7),
    "gamma 1.4": _gamma(1.4),
    "labelled": labelled,
}
