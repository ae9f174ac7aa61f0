"""The variational lower bound. Equation numbers are Park's; values are per image."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

# Keeps the likelihood finite for a cohort so small that it is learned by heart.
_LEAST_NOISE = 0.01


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Equation 2: the divergence of a diagonal Gaussian from the standard normal."""
    return -0.5 * (1 + log_variance - mean.square() - log_variance.exp()).sum(dim=1)


def reparameterise(mean: Tensor, log_variance: Tensor) -> Tensor:
    """z = mu + sigma * epsilon, so that the gradient passes through the sample."""
    return mean + (0.5 * log_variance).exp() * torch.randn_like(mean)


def bernoulli_log_likelihood(logits: Tensor, images: Tensor) -> Tensor:
    """The second term of equation 1, for one sample of z."""
    return -F.binary_cross_entropy_with_logits(logits, images, reduction="none").flatten(1).sum(1)


def gaussian_log_likelihood(means: Tensor, images: Tensor) -> Tensor:
    """The same term for Gaussian noise, at the level that is likeliest for each image."""
    squared = (means - images).square().flatten(1)
    variance = squared.mean(dim=1) + _LEAST_NOISE**2
    return -0.5 * squared.shape[1] * (1 + (2 * math.pi * variance).log())


def lower_bound(log_likelihood: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
    """Equation 1."""
    return log_likelihood - kl_divergence(mean, log_variance)
