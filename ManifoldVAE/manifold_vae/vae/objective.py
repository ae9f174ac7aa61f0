"""The variational lower bound. Equation numbers are Park's; values are per image."""

import torch
import torch.nn.functional as F
from torch import Tensor


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Equation 2: the divergence of a diagonal Gaussian from the standard normal."""
    return -0.5 * (1 + log_variance - mean.square() - log_variance.exp()).sum(dim=1)


def reparameterise(mean: Tensor, log_variance: Tensor) -> Tensor:
    """z = mu + sigma * epsilon, so that the gradient passes through the sample."""
    return mean + (0.5 * log_variance).exp() * torch.randn_like(mean)


def bernoulli_log_likelihood(logits: Tensor, images: Tensor) -> Tensor:
    """The second term of equation 1, for one sample of z."""
    return -F.binary_cross_entropy_with_logits(logits, images, reduction="none").flatten(1).sum(1)


def lower_bound(
    logits: Tensor, images: Tensor, mean: Tensor, log_variance: Tensor, kl_weight: float = 1.0
) -> Tensor:
    """Equation 1, when `kl_weight` is 1."""
    return bernoulli_log_likelihood(logits, images) - kl_weight * kl_divergence(mean, log_variance)
