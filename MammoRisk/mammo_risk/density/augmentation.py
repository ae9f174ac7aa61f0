"""Makes film MLO views look like what users bring: CC views, digital processing, film labels.

Everything works on whole batches: images (N, 1, H, W) and class probabilities (N, 4, H, W).
"""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.csae.detail import softened
from mammo_risk.density.canvas import CANVAS, normalise
from mammo_risk.density.smoothing import Shape, blur, blur_within, field, stretched
from mammo_risk.tissue import BACKGROUND, FATTY, PECTORAL

TARGETS = (CANVAS[0] // 2, CANVAS[1] // 2)
# Rows are drawn at random, so a fixed third is a random third, and the rest need no work.
_MADE_DIGITAL = slice(None, None, 3)


def augment(images: Tensor, targets: Tensor, is_film: Tensor) -> tuple[Tensor, Tensor]:
    """A random view of each normalised image on the canvas, with its target at half that size."""
    places = _random_places(targets)
    images, targets = _sampled(images, stretched(places)), _sampled(targets, places)
    is_film = is_film.view(-1, 1, 1, 1)
    images = _with_other_muscle(images, targets)
    rows, images = _MADE_DIGITAL, _with_film_base(images, is_film)
    images[rows] = _as_digital(images[rows], targets[rows]).where(is_film[rows], images[rows])
    images = _with_random_response(images).where(
        is_film, _with_other_local_contrast(images, targets)
    )
    images = images.minimum(_between(images, 0.75, 2.5))  # A mass can saturate the image.
    images, targets = _with_clutter(images, targets)
    images = normalise(images, F.interpolate(1 - targets[:, BACKGROUND, None], CANVAS))
    images = images.pow(_between(images, 0.85, 1.18)) * _between(images, 0.93, 1.07)
    return _blended(images, targets, is_film)


def _sampled(maps: Tensor, places: Tensor) -> Tensor:
    grid = places.permute(0, 2, 3, 1).contiguous()
    return F.grid_sample(maps, grid, padding_mode="border", align_corners=False)


def _blended(images: Tensor, targets: Tensor, is_film: Tensor) -> tuple[Tensor, Tensor]:
    """Swap in patches of other breasts, so that recognising an image does not give its mask."""
    for shift, chance in ((1, 0.7), (3, 0.35)):
        chosen = _chance(images, chance) & (is_film == is_film.roll(shift, dims=0))
        other_targets = targets.roll(shift, dims=0)
        breast = targets[:, FATTY:PECTORAL].sum(dim=1, keepdim=True)
        both = breast * breast.roll(shift, dims=0)
        # Matching the level of the fat hides the seam.
        fat = targets[:, FATTY, None] * other_targets[:, FATTY, None] + 0.01 * both
        change = images.roll(shift, dims=0) - images
        change = change - blur_within(change[..., ::2, ::2], fat, 16)
        inside = (blur(both, 4, TARGETS) * 4 - 3).clamp(min=0)
        share = (field(images, 5, TARGETS) * 4).sigmoid() * inside * chosen
        images = images.addcmul(change, F.interpolate(share, CANVAS)).clamp(min=0)
        targets = targets.addcmul(other_targets - targets, share)
    return images, targets


def _between(batch: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(batch), 1, 1, 1, device=batch.device).uniform_(low, high)


def _chance(batch: Tensor, probability: float) -> Tensor:
    return _between(batch, 0, 1) < probability


def _coordinates(batch: Tensor, shape: Shape) -> tuple[Tensor, Tensor]:
    down, forward = (torch.linspace(0, 1, side, device=batch.device) for side in shape)
    return down.view(1, 1, -1, 1), forward.view(1, 1, 1, -1)


def _extent(occupied: Tensor) -> tuple[Tensor, Tensor]:
    """Where each row of `occupied` starts and ends, from 0 to 1."""
    start, end = (
        lines.float().argmax(dim=1).view(-1, 1, 1, 1) / occupied.shape[1]
        for lines in (occupied, occupied.flip(1))
    )
    return start, 1 - end


def _random_places(targets: Tensor) -> Tensor:
    """Jitter the breast's box, bend it, and fold some MLO views into the shape of a CC view."""
    body = targets[:, BACKGROUND, ::2, ::2] < 0.5
    (top, bottom), (wall, nipple) = _extent(body.any(dim=2)), _extent(body.any(dim=1))
    height, depth = bottom - top, nipple - wall
    down, forward = _coordinates(targets, TARGETS)
    down = torch.where(_chance(targets, 0.05), 1 - down, down)

    # Mirrored at the nipple's level, an MLO view's lower half is a half disc without muscle.
    fold = top + height * _between(targets, 0.5, 0.65)
    centre = _between(targets, 0.4, 0.6)
    folded = torch.maximum((down - centre) / (1 - centre), (centre - down) / centre)
    muscle = targets[:, PECTORAL, None, ::2, ::2] > 0.5
    as_cc = _chance(targets, 0.25) & muscle.flatten(1).any(dim=1).view(-1, 1, 1, 1)
    rows = torch.linspace(0, 1, muscle.shape[2], device=muscle.device).view(1, 1, -1, 1)
    muscle_depth = (muscle & (rows > fold)).any(dim=2, keepdim=True).float().mean(3, keepdim=True)

    looseness = _between(targets, 0, 1).square()
    top = (top - height * (0.15 * looseness - _between(targets, -0.03, 0.08))).clamp(min=0)
    bottom = (bottom + height * (0.15 * looseness + _between(targets, -0.05, 0.03))).clamp(max=1)
    nipple = (nipple + depth * (0.3 * looseness + _between(targets, -0.02, 0.06))).clamp(max=1)
    wall = wall + depth * _between(targets, -0.06, 0.1).clamp(min=0) + as_cc * muscle_depth

    bend = functools.partial(field, targets, 5, TARGETS)
    y = torch.where(as_cc, fold + folded * (bottom - fold), top + down * (bottom - top))
    x = wall + forward * (nipple - wall)
    y = y + forward * _between(targets, -0.12, 0.12) + 0.015 * bend()
    x = x + forward * ((down - 0.5) * _between(targets, -0.15, 0.15) + 0.03 * bend())
    return torch.cat([x, y], dim=1) * 2 - 1


def _as_digital(images: Tensor, targets: Tensor) -> Tensor:
    """Vendors' processing: even thickness, faint muscle, sharp detail, dark fat, a skin line."""
    body, muscle = (
        stretched(1 - targets[:, BACKGROUND, None]),
        stretched(targets[:, PECTORAL, None]),
    )
    fat = _between(images, 0.3, 0.55)
    thickness = blur_within(torch.minimum(images, fat), body, 4)
    gain = (fat / thickness.clamp(min=0.05)).pow(_between(images, 0, 0.7))
    images = (images - thickness) * gain + fat + (thickness - fat) * _between(images, 0, 0.25)
    excess = (blur_within(images, muscle, 8) - fat).clamp(min=0)
    images = images - _between(images, 0, 0.8) * excess * blur(muscle, 2)
    images = images - _between(images, 0, 0.45) * (blur_within(images, body, 16) - fat)
    images = images + _between(images, 0, 0.9) * (images - blur_within(images, body, 4))
    soft_body = softened(body)
    detail = images - softened(images * body) / soft_body.clamp(min=1e-3)
    images = images + _between(images, 0, 2.0) * detail
    thickened = (8 * blur(1 - body, 4)).clamp(max=1) / 3
    rim = torch.where(_chance(images, 0.3), thickened, 1 - soft_body)
    images = images + rim * _between(images, 0, 1.4) * (1 + 0.6 * field(images, 5)).clamp(min=0)
    return normalise((images - fat * _between(images, -0.6, 0.75)).clamp(min=0.01) * body, body)


def _with_other_muscle(images: Tensor, targets: Tensor) -> Tensor:
    """Some muscles are hardly brighter than fat, and folds of skin run along others."""
    muscle, small = targets[:, PECTORAL, None], images[..., ::2, ::2]
    fat = blur_within(small, targets[:, FATTY, None], 32, TARGETS)
    excess = (blur_within(small, muscle, 8, TARGETS) - fat).clamp(min=0)
    fading = excess * _between(images, 0.3, 1) * _chance(images, 0.35)
    down, forward = _coordinates(images, TARGETS)
    across = forward + down * _between(images, 0, 1.5) + 0.03 * field(images, 4, TARGETS)
    bands = torch.sin(across * _between(images, 8, 35) + _between(images, 0, 2 * torch.pi))
    folds = (bands * _between(images, 1, 8)).tanh() + 0.5 * field(images, 8, TARGETS)
    folds = folds * (excess + 0.3 * small) * _between(images, 0, 0.4) * _chance(images, 0.35)
    return (images + stretched((folds - fading) * muscle)).clamp(min=0)


def _with_film_base(images: Tensor, is_film: Tensor) -> Tensor:
    """Fog on some films; on others the scanner loses the faintest tissue."""
    fog = _between(images, -0.05, 0.12) * (_chance(images, 0.5) & is_film)
    return images.addcmul(fog, 1 + 0.3 * field(images, 3)).clamp(min=0)


def _with_random_response(images: Tensor) -> Tensor:
    """Another detector: its tone curve, shading, sharpness and noise."""
    for waves in (1, 2):
        bend = _between(images, -0.45, 0.45) / (2 * torch.pi * waves) * (1.5 - waves / 2)
        images = images.addcmul(bend, torch.sin(2 * torch.pi * waves * images))
    images = images * (1 + 0.05 * field(images, 3))
    images = images.addcmul(_between(images, -0.7, 0.7), images - softened(images))
    noise = torch.randn_like(images[:1]) * _between(images, 0, 0.2).pow(3)
    return images.addcmul(noise, images.sign()).clamp(min=0)


def _with_other_local_contrast(images: Tensor, targets: Tensor) -> Tensor:
    """Vendors enhance a breast's pattern by different amounts, and oedema coarsens it."""
    body = F.interpolate(1 - targets[:, BACKGROUND, None], CANVAS)
    pattern = (images - blur_within(images, body, 8)) * body
    return images.addcmul(pattern, _between(images, -0.6, 0.6).exp() - 1).clamp(min=0)


def _with_clutter(images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Labels and bright film edges beside the breast, and strips that cover its border."""
    down, forward = _coordinates(images, TARGETS)
    beside = targets[:, BACKGROUND, None] > 0.9
    edge = (1 - forward < _between(images, -0.5, 0.12)) & beside
    edge = edge | (torch.minimum(down, 1 - down) < _between(images, -0.15, 0.025))
    gap = forward < _between(images, -0.1, 0.04)
    covered = edge | gap
    clutter = torch.where(
        gap, _between(images, 0, 1.5) * _chance(images, 0.25), edge * _between(images, 0.7, 1.6)
    )
    for probability in (0.5, 0.25):
        rows = (down - _between(images, 0, 1)).abs() < _between(images, 0.02, 0.1)
        columns = (forward - _between(images, 0.4, 1)).abs() < _between(images, 0.04, 0.2)
        letters = field(images, 40, TARGETS) > _between(images, -2, 0.5)
        shown = (rows & _chance(images, probability)) & columns & letters & beside & ~covered
        clutter, covered = clutter + shown * _between(images, 0.4, 2), covered | shown
    share = covered.float()
    nothing = (torch.arange(4, device=images.device) == BACKGROUND).float().view(1, 4, 1, 1)
    images = F.interpolate(clutter, CANVAS).addcmul(images, F.interpolate(1 - share, CANVAS))
    return images, targets.addcmul(nothing - targets, share)
