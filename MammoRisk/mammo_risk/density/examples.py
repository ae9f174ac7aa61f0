"""Training images, cut to the breast and brought to one size."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from latent_common.errors import naming
from mammo_risk.cases import Case
from mammo_risk.density.canvas import LOOSE, box_around
from mammo_risk.images.appearance import looks_digital
from mammo_risk.images.labels import read_labels
from mammo_risk.images.reading import read_mammogram
from mammo_risk.images.upright import make_upright, resize
from mammo_risk.tissue import BACKGROUND

STORED_IMAGE = (416, 288)
STORED_TARGET = (192, 128)


@dataclass(frozen=True)
class Example:
    case: Case
    image: Tensor
    body: Tensor
    """On the target's grid: from the mask if there is one, else by threshold."""
    target: Tensor | None
    """Class probabilities (4, H, W); None for an image without a mask."""
    is_digital: bool


def load_example(case: Case) -> Example:
    with naming(case.image):
        pixels = read_mammogram(case.image).pixels
        labels = read_labels(case.mask, pixels.shape) if case.mask else None
        return make_example(case, pixels, labels)


def make_example(case: Case, pixels: np.ndarray, labels: np.ndarray | None) -> Example:
    upright = make_upright(pixels)
    shape = tuple(upright.pixels.shape)
    if labels is None:
        classes, body = None, resize(upright.rough_breast, shape) > 0.5
    else:
        classes = torch.from_numpy(upright.to_working(labels).astype(np.int64))
        body = classes != BACKGROUND
    box = box_around(body, shape, LOOSE)
    image = resize(upright.pixels[box], STORED_IMAGE)
    target = None
    if classes is not None:
        target = resize(F.one_hot(classes[box], 4).permute(2, 0, 1), STORED_TARGET)
    stored_body = resize(body[box], STORED_TARGET) > 0.5
    return Example(case, image / image.max(), stored_body, target, looks_digital(upright))
