"""From an upright mammogram to its tissue classes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from latent_common.errors import InputError
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.density.canvas import (
    CANVAS,
    LARGER_CANVAS,
    LOOSE,
    TIGHT,
    Box,
    box_around,
    centred,
    normalise,
    on_canvas,
)
from mammo_risk.density.muscle import with_smooth_edge
from mammo_risk.images.rough_outline import largest_part
from mammo_risk.images.upright import resize
from mammo_risk.tissue import BACKGROUND, DENSE, FATTY, PECTORAL

_RULED_OUT = 8.0


@dataclass(frozen=True)
class TissueOdds:
    """Log-odds of three nested questions. Positive means yes."""

    body: Tensor
    pectoral: Tensor
    """Given body."""
    dense: Tensor
    """Given body, and not muscle."""

    @classmethod
    def from_logits(cls, logits: Tensor) -> "TissueOdds":
        return cls(
            body=logits[FATTY:].logsumexp(dim=0) - logits[BACKGROUND],
            pectoral=logits[PECTORAL] - logits[FATTY:PECTORAL].logsumexp(dim=0),
            dense=logits[DENSE] - logits[FATTY],
        )

    @property
    def breast(self) -> Tensor:
        return (self.body > 0) & (self.pectoral <= 0)

    @property
    def density(self) -> float:
        return float((self.dense[self.breast] > 0).float().mean())

    @cached_property
    def labels(self) -> np.ndarray:
        labels = (self.dense > 0).numpy().astype(np.uint8) + np.uint8(FATTY)
        labels[(self.pectoral > 0).numpy()] = PECTORAL
        labels[(self.body <= 0).numpy()] = BACKGROUND
        return labels

    def probabilities(self) -> Tensor:
        body, pectoral, dense = self.body.sigmoid(), self.pectoral.sigmoid(), self.dense.sigmoid()
        breast = body * (1 - pectoral)
        return torch.stack([1 - body, breast * (1 - dense), breast * dense, body * pectoral])

    def placed(self, box: Box, shape: tuple[int, ...]) -> "TissueOdds":
        """Stretched back into its box on a grid of `shape`."""
        whole = torch.full((3, *shape), -_RULED_OUT)
        inside = whole[:, box[0], box[1]]
        inside[:] = resize(torch.stack([self.body, self.pectoral, self.dense]), inside.shape[1:])
        return TissueOdds(*whole)


@torch.no_grad()
def segment(network: nn.Module, pixels: Tensor, rough_breast: Tensor) -> TissueOdds:
    """Two passes: the first finds the outline, which frames and normalises the second."""
    shape = tuple(pixels.shape)
    body = resize(rough_breast, shape) > 0.5
    for margins in (LOOSE, TIGHT):
        box = box_around(body, shape, margins)
        found = _classify(network, pixels[box], body[box])
        odds = _tidied(found, smooth_muscle=margins == TIGHT).placed(box, shape)
        body = odds.body > 0
        if not odds.breast.any():
            raise InputError("No breast was found in the image.")
    return odds


@torch.no_grad()
def with_closer_look(network: nn.Module, tissue: TissueOdds, pixels: Tensor) -> TissueOdds:
    """Average the dense odds with those from a larger canvas, which keeps finer detail."""
    if not (isinstance(network, MultiscaleCSAE) and network.architecture.looks_closer):
        return tissue
    body = tissue.body > 0
    box = box_around(body, pixels.shape, TIGHT)
    closer = _classify(network, pixels[box], body[box], LARGER_CANVAS).dense
    dense = tissue.dense.clone()
    dense[box] = (dense[box] + resize(closer, dense[box].shape)) / 2
    return replace(tissue, dense=dense)


def _classify(
    network: nn.Module, pixels: Tensor, body: Tensor, size: tuple[int, int] = CANVAS
) -> TissueOdds:
    canvas = normalise(on_canvas(pixels, size)[None, None], resize(body, size)[None, None])
    device = next(network.parameters()).device
    logits = network(centred(canvas).to(device))[0].float().cpu()
    return TissueOdds.from_logits(logits)


def _tidied(odds: TissueOdds, smooth_muscle: bool) -> TissueOdds:
    """One body without holes, so no label or tape counts; one muscle, at the chest wall."""
    body = ndimage.binary_fill_holes(largest_part((odds.body > 0).numpy()))
    pectoral = largest_part((odds.pectoral > 0).numpy() & body)
    wall, top = body.any(axis=0).argmax(), body.any(axis=1).argmax()
    if smooth_muscle and pectoral[: top + len(body) // 8].any():
        smooth = with_smooth_edge(odds.pectoral.numpy(), body)
        odds = replace(odds, pectoral=torch.from_numpy(smooth))
        pectoral = largest_part((smooth > 0) & body)
    if not pectoral[:, : wall + body.shape[1] // 10].any():
        pectoral = np.zeros_like(pectoral)
    pectoral = np.logical_or.accumulate(pectoral[:, ::-1], axis=1)[:, ::-1].copy()
    return replace(
        odds,
        body=_agreeing(odds.body, body),
        pectoral=torch.where(
            torch.from_numpy(body), _agreeing(odds.pectoral, pectoral), odds.pectoral
        ),
    )


def _agreeing(log_odds: Tensor, mask: np.ndarray) -> Tensor:
    wanted = torch.from_numpy(mask)
    overruled = torch.where(wanted, _RULED_OUT, -_RULED_OUT)
    return torch.where((log_odds > 0) == wanted, log_odds, overruled)
