"""Mistakes of the network that the pixels or the breast's anatomy show."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from mammo_risk.density.segmentation import TissueOdds
from mammo_risk.images.rough_outline import depth_under_skin
from mammo_risk.images.upright import resize

_SAMPLE = np.s_[::4, ::4]
_WALL = 2
_BLACK, _NEARLY = 0.05, 0.9
_SKIN_DEPTH = 0.04  # Of the root of the body's area: about 5 mm.
_ODDS_PER_SAMPLE = 4


def without_padding(tissue: TissueOdds, pixels: Tensor) -> TissueOdds:
    """The network can carry the body on into a black margin behind the chest wall."""
    body, rows = tissue.body.numpy()[::4] > 0, pixels.numpy()[::4]
    if not body.any():
        return tissue
    lit = body & (rows > _BLACK * np.median(rows[body]))
    wall = (lit.sum(axis=0) > body.sum(axis=0) / 2).argmax()
    odds = tissue.body.clone()
    odds[:, :wall] = -odds[:, :wall].abs()
    return replace(tissue, body=odds)


def with_white_cores(tissue: TissueOdds, pixels: Tensor) -> TissueOdds:
    """A mass that saturates the image is flat white, like a film's label, and leaves a hole."""
    odds = TissueOdds(tissue.body[_SAMPLE], tissue.pectoral[_SAMPLE], tissue.dense[_SAMPLE])
    dense, image = (odds.breast & (odds.dense > 0)).numpy(), pixels.numpy()[_SAMPLE]
    if not dense.any():
        return tissue
    white = image > _NEARLY * np.percentile(image[dense], 99)
    holes, count = ndimage.label(_holes(dense))
    numbers = np.arange(1, count + 1)
    cores = np.isin(holes, numbers[ndimage.mean(white, holes, numbers) > 0.5])
    if not cores.any():
        return tissue
    core = _enlarged(cores, pixels.shape)
    body, is_dense = (each.where(~core, each.abs()) for each in (tissue.body, tissue.dense))
    return TissueOdds(body, tissue.pectoral, is_dense)


def with_black_fat(tissue: TissueOdds) -> TissueOdds:
    """Processing can turn fat as black as air, which leaves a bay at the chest wall."""
    bays = _holes(tissue.body.numpy()[_SAMPLE] > 0)
    if not bays.any():
        return tissue
    fat = _enlarged(bays, tissue.body.shape) & (tissue.body <= 0)
    body, dense = (
        tissue.body.where(~fat, -tissue.body),
        tissue.dense.where(~fat, -tissue.dense.abs()),
    )
    return TissueOdds(body, tissue.pectoral, dense)


def without_dense_skin(tissue: TissueOdds) -> TissueOdds:
    """Processing makes skin bright, and disease makes it thick."""
    body = tissue.body.numpy()[_SAMPLE] > 0
    # Where the air was trimmed, the skin lies along the image's edge.
    depth = depth_under_skin(np.pad(body, ((1, 1), (0, 0))))[1:-1]
    most = torch.from_numpy(_ODDS_PER_SAMPLE * (depth - 0.5 - _SKIN_DEPTH * np.sqrt(body.sum())))
    return replace(tissue, dense=tissue.dense.minimum(resize(most, tissue.dense.shape)))


def _holes(region: np.ndarray) -> np.ndarray:
    """The chest wall closes a hole too."""
    walled = region.copy()
    walled[:, : region.any(axis=0).argmax() + _WALL] = True
    return ndimage.binary_fill_holes(walled) & ~walled


def _enlarged(holes: np.ndarray, shape: torch.Size) -> Tensor:
    return resize(torch.from_numpy(ndimage.binary_dilation(holes, iterations=_WALL)), shape) > 0.1
