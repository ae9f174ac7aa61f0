"""Two mistakes of the network that the pixels themselves show."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from mammo_risk.density.segmentation import TissueOdds
from mammo_risk.images.upright import resize

_SAMPLE = np.s_[::4, ::4]
_WALL = 2
_BLACK, _NEARLY = 0.05, 0.9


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
    walled = dense.copy()
    walled[:, : dense.any(axis=0).argmax() + _WALL] = True
    holes, count = ndimage.label(ndimage.binary_fill_holes(walled) & ~walled)
    numbers = np.arange(1, count + 1)
    cores = np.isin(holes, numbers[ndimage.mean(white, holes, numbers) > 0.5])
    if not cores.any():
        return tissue
    core = (
        resize(torch.from_numpy(ndimage.binary_dilation(cores, iterations=_WALL)), pixels.shape)
        > 0.1
    )
    body, is_dense = (each.where(~core, each.abs()) for each in (tissue.body, tissue.dense))
    return TissueOdds(body, tissue.pectoral, is_dense)
