"""Makes film MLO views look like what users bring: CC views, digital processing, film labels.

Everything works on whole batches: images (N, 1, H, W) and class probabilities (N, 4, H, W).
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.density.canvas import CANVAS, normalise
from mammo_risk.tissue import BACKGROUND, FATTY, PECTORAL


def augment(images: Tensor, targets: Tensor, is_film: Tensor) -> tuple[Tensor, Tensor]:
    """A random view of each example, on the canvas and normalised."""
    grid = _random_grid(targets)
    images, targets = (
        F.grid_sample(maps, grid, padding_mode="border", align_corners=False)
        for maps in (images, targets)
    )
    body = 1 - targets[:, BACKGROUND, None]
    images = normalise(images, body)
    digital = _chance(images, 0.3) & is_film.view(-1, 1, 1, 1)
    images = torch.where(digital, _as_digital(images, targets), _with_film_base(images, body))
    images = _with_random_response(normalise(images, body))
    images, targets = _with_clutter(images, targets)
    images = normalise(images, 1 - targets[:, BACKGROUND, None])
    images = images.pow(_between(images, 0.85, 1.18)) * _between(images, 0.93, 1.07)
    return _blended(images, targets)


def _blended(images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Swap in patches of other breasts, so that recognising an image does not give its mask."""
    for shift, chance in ((1, 0.7), (5, 0.35)):
        others, other_targets = images.roll(shift, dims=0), targets.roll(shift, dims=0)
        breast = targets[:, FATTY:PECTORAL].sum(dim=1, keepdim=True)
        both = breast * breast.roll(shift, dims=0)
        # Matching the level of the fat hides the seam.
        fat = targets[:, FATTY, None] * other_targets[:, FATTY, None] + 0.01 * both
        others = (others + _blur_within(images - others, fat, 16)).clamp(min=0)
        inside = (_blur(both, 4) * 4 - 3).clamp(min=0)
        share = (_field(images, 5) * 4).sigmoid() * inside * _chance(images, chance)
        images, targets = images.lerp(others, share), targets.lerp(other_targets, share)
    return images, targets


def _between(batch: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(batch), 1, 1, 1, device=batch.device).uniform_(low, high)


def _chance(batch: Tensor, probability: float) -> Tensor:
    return _between(batch, 0, 1) < probability


def _field(batch: Tensor, cells: int) -> Tensor:
    """Smooth noise of about unit size."""
    coarse = torch.randn(len(batch), 1, cells, cells, device=batch.device)
    return F.interpolate(coarse, CANVAS, mode="bilinear", align_corners=True)


def _blur(maps: Tensor, radius: int) -> Tensor:
    if radius == 1:
        return F.avg_pool2d(maps, 3, 1, 1, count_include_pad=False)
    return F.interpolate(_blur(F.avg_pool2d(maps, radius), 1), CANVAS, mode="bilinear")


def _blur_within(maps: Tensor, region: Tensor, radius: int) -> Tensor:
    total, weight = _blur(torch.cat([maps * region, region], dim=1), radius).split(1, dim=1)
    return total / weight.clamp(min=1e-3)


def _coordinates(batch: Tensor) -> tuple[Tensor, Tensor]:
    down, forward = (torch.linspace(0, 1, side, device=batch.device) for side in CANVAS)
    return down.view(1, 1, -1, 1), forward.view(1, 1, 1, -1)


def _extent(occupied: Tensor) -> tuple[Tensor, Tensor]:
    """Where each row of `occupied` starts and ends, from 0 to 1."""
    start, end = (lines.float().argmax(dim=1) for lines in (occupied, occupied.flip(1)))
    return start.view(-1, 1, 1, 1) / occupied.shape[1], 1 - end.view(-1, 1, 1, 1) / occupied.shape[
        1
    ]


def _random_grid(targets: Tensor) -> Tensor:
    """Jitter the breast's box, bend it, and fold some MLO views into the shape of a CC view."""
    body = targets[:, BACKGROUND] < 0.5
    (top, bottom), (wall, nipple) = _extent(body.any(dim=2)), _extent(body.any(dim=1))
    height, depth = bottom - top, nipple - wall
    down, forward = _coordinates(targets)
    down = torch.where(_chance(targets, 0.05), 1 - down, down)

    # Mirrored at the nipple's level, an MLO view's lower half is a half disc without muscle.
    as_cc = _chance(targets, 0.25)
    fold = top + height * _between(targets, 0.5, 0.65)
    centre = _between(targets, 0.4, 0.6)
    folded = torch.maximum((down - centre) / (1 - centre), (centre - down) / centre)
    muscle = targets[:, PECTORAL, None] > 0.5
    rows = torch.linspace(0, 1, muscle.shape[2], device=muscle.device).view(1, 1, -1, 1)
    muscle_depth = (muscle & (rows > fold)).any(dim=2, keepdim=True).float().mean(3, keepdim=True)

    looseness = _between(targets, 0, 1).square()
    top = (top - height * (0.15 * looseness - _between(targets, -0.03, 0.08))).clamp(min=0)
    bottom = (bottom + height * (0.15 * looseness + _between(targets, -0.05, 0.03))).clamp(max=1)
    nipple = (nipple + depth * (0.3 * looseness + _between(targets, -0.02, 0.06))).clamp(max=1)
    wall = wall + depth * _between(targets, -0.06, 0.1).clamp(min=0) + as_cc * muscle_depth

    y = torch.where(as_cc, fold + folded * (bottom - fold), top + down * (bottom - top))
    x = wall + forward * (nipple - wall)
    y = y + forward * _between(targets, -0.12, 0.12) + 0.015 * _field(targets, 5)
    x = x + forward * ((down - 0.5) * _between(targets, -0.15, 0.15) + 0.03 * _field(targets, 5))
    return torch.cat([x, y], dim=1).permute(0, 2, 3, 1) * 2 - 1


def _as_digital(images: Tensor, targets: Tensor) -> Tensor:
    """Vendors' processing: even thickness, faint muscle, sharp detail, dark fat, a skin line."""
    body = 1 - targets[:, BACKGROUND, None]
    fat = _between(images, 0.3, 0.55)
    thickness = _blur_within(torch.minimum(images, fat), body, 4)
    gain = (fat / thickness.clamp(min=0.05)).pow(_between(images, 0, 0.7))
    images = (images - thickness) * gain + torch.lerp(thickness, fat, _between(images, 0.75, 1))
    muscle = targets[:, PECTORAL, None]
    excess = (_blur_within(images, muscle, 8) - fat).clamp(min=0)
    images = images - _between(images, 0, 0.8) * excess * _blur(muscle, 2)
    images = images - _between(images, 0, 0.45) * (_blur_within(images, body, 16) - fat)
    for radius, most in ((4, 0.9), (1, 2.0)):
        images = images + _between(images, 0, most) * (images - _blur_within(images, body, radius))
    thickened = (8 * _blur(1 - body, 4)).clamp(max=1) / 3
    rim = torch.where(_chance(images, 0.3), thickened, _blur(1 - body, 1))
    images = images + rim * _between(images, 0, 1.4) * (1 + 0.6 * _field(images, 5)).clamp(min=0)
    return (images - fat * _between(images, -0.6, 0.75)).clamp(min=0.01) * body


def _with_film_base(images: Tensor, body: Tensor) -> Tensor:
    """Fog on some films; on others the scanner loses the faintest tissue."""
    fog = _between(images, -0.05, 0.12) * _chance(images, 0.5) * (1 + 0.3 * _field(images, 3))
    return (images + fog).clamp(min=0)


def _with_random_response(images: Tensor) -> Tensor:
    """Another detector: its tone curve, shading, sharpness and noise."""
    for waves in (1, 2):
        bend = _between(images, -0.45, 0.45) / (2 * torch.pi * waves) * (1.5 - waves / 2)
        images = images + bend * torch.sin(2 * torch.pi * waves * images)
    images = images * (1 + 0.05 * _field(images, 3))
    images = images + _between(images, -0.7, 0.7) * (images - _blur(images, 1))
    noise = torch.randn_like(images) * _between(images, 0, 0.14).square()
    return (images + noise * (images > 0)).clamp(min=0)


def _with_clutter(images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Labels and bright film edges beside the breast, and strips that cover its border."""
    down, forward = _coordinates(images)
    background = targets[:, BACKGROUND, None]
    for probability in (0.5, 0.25):
        label = ((down - _between(images, 0, 1)).abs() < _between(images, 0.02, 0.1)) & (
            (forward - _between(images, 0.4, 1)).abs() < _between(images, 0.04, 0.2)
        )
        letters = _field(images, 40) > _between(images, -2, 0.5)
        shown = label & letters & _chance(images, probability) & (background > 0.9)
        images = torch.where(shown, _between(images, 0.4, 2), images)
    edge = (1 - forward < _between(images, -0.5, 0.12)) & (background > 0.9)
    edge = edge | (torch.minimum(down, 1 - down) < _between(images, -0.15, 0.025))
    gap = forward < _between(images, -0.1, 0.04)
    images = torch.where(edge, _between(images, 0.7, 1.6), images)
    images = torch.where(gap, _between(images, 0, 1.5) * _chance(images, 0.25), images)
    nothing = (torch.arange(4, device=images.device) == BACKGROUND).view(1, 4, 1, 1)
    return images, torch.where(edge | gap, nothing, targets)
