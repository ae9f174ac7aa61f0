"""Solves the default network's linear part outright, so that training starts from a good model."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from sklearn.linear_model import RidgeCV
from torch import Tensor

from manifold_vae.vae.histograms import regional_histograms
from manifold_vae.vae.refining import RefiningVAE

# How far the histograms' first axis, and each label, spreads beside the anatomy's first axis.
_HISTOGRAM_WEIGHT = 1.5
_LABEL_WEIGHT = 3.0
_LEAST_SPREAD = 0.05
_FIRST_POSTERIOR_NOISE = 0.1


@torch.no_grad()
def start(
    network: RefiningVAE,
    images: Tensor,
    held_out: Tensor,
    labels: Tensor | None,
    batches: Iterable[Tensor],
    mirror: bool,
) -> None:
    """Fit the summary to `images` and their `labels`, and the basis to `batches` of them."""
    shares = (~held_out / (~held_out).sum()).to(images)  # Indexing would copy the cohort.
    mean = torch.tensordot(shares, images, dims=1)[None]
    network.template.copy_((mean + mean.flip(-1)) / 2 if mirror else mean)
    if network.pooled:
        _fit_summary(network, images, labels, mirror)
    pairs = [(network.summarise(batch), network.departures(batch)) for batch in batches]
    summaries, departures = map(torch.cat, zip(*pairs, strict=True))
    size = (departures @ _principal_axes(departures, 1).T).std()
    network.histogram_axes *= size
    summaries *= size

    of_summary = torch.linalg.pinv(summaries, rtol=1e-3) @ departures
    departures.addmm_(summaries, of_summary, alpha=-1)
    of_anatomy = _principal_axes(departures, network.architecture.latent - network.pooled)
    network.basis.copy_(torch.cat([of_summary, of_anatomy]) * network.row_length)
    weights = torch.cat([summaries, departures @ of_anatomy.T], dim=1)
    network.spread.copy_(weights.std(dim=0).clamp(min=_LEAST_SPREAD))
    network.log_variance.copy_(2 * (_FIRST_POSTERIOR_NOISE / network.spread).clamp(max=1).log())
    # The paper's grid walks the prior of a latent of two, so there a code is the latent itself.
    if network.architecture.latent > 2:
        network.code_scale.copy_(network.spread / network.spread.max())


def _fit_summary(network: RefiningVAE, images: Tensor, labels: Tensor | None, mirror: bool) -> None:
    histograms = torch.cat([regional_histograms(batch) for batch in images.split(8)])
    features = ((histograms + histograms.flip(-2)) / 2 if mirror else histograms).flatten(1)
    network.histogram_mean.copy_(features.mean(dim=0))
    features = features - network.histogram_mean
    axes = _principal_axes(features, network.pooled)
    axes *= _HISTOGRAM_WEIGHT / (features @ axes[0]).std().clamp(min=1e-6)
    if labels is not None:
        # A label may well be about one side, so it sees the two apart.
        as_they_are = histograms.flatten(1) - network.histogram_mean
        axes = torch.cat([_LABEL_WEIGHT * _label_axes(as_they_are, labels.to(images)), axes])
    network.histogram_axes.copy_(axes[: network.pooled])


def _label_axes(features: Tensor, labels: Tensor) -> Tensor:
    """For each column, the direction that predicts it, in its own standard deviations."""
    known = ~labels.isnan().any(dim=1)
    wanted = labels[known] / labels[known].std(dim=0).clamp(min=1e-12)
    strengths = float(features.var(dim=0).sum()) * torch.logspace(-2, 3, 16).numpy()
    ridge = RidgeCV(strengths).fit(features[known].double().cpu().numpy(), wanted.cpu().numpy())
    return torch.as_tensor(ridge.coef_).to(features).view(labels.shape[1], -1)


def _principal_axes(centred: Tensor, count: int) -> Tensor:
    """Rows of length 1; rows of zeros once the data has no more directions."""
    axes = torch.svd_lowrank(centred, min(count + 40, *centred.shape))[2].T[:count]
    return F.pad(axes, (0, 0, 0, count - len(axes)))
