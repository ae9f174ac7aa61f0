"""Telling film from processed digital images by their pixels."""

import torch

from mammo_risk.images.upright import Upright, resize

_SIDE = 256
_SHARPEST_FILM_SKIN = 0.18


def looks_digital(upright: Upright) -> bool:
    """Processing keeps the breast bright up to the skin, where on film it fades out slowly."""
    image = resize(upright.pixels, (_SIDE, _SIDE))
    inside = resize(upright.rough_breast, (_SIDE, _SIDE)) > 0.5
    skin = _SIDE - 1 - inside.flip(1).float().argmax(dim=1, keepdim=True)
    across = image.gather(1, (skin + torch.arange(-12, 13)).clamp(0, _SIDE - 1))[inside.any(dim=1)]
    bend = (across[:, :-4] - 2 * across[:, 2:-2] + across[:, 4:]).amax(dim=1)
    return bool(bend.median() > _SHARPEST_FILM_SKIN * image[inside].median())
