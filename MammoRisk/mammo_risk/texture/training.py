"""Training the texture network, and scoring with it."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from latent_common.device import best_device, placed, seeded
from mammo_risk.csae.fitting import fit, in_steps
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.csae.pretraining import pretrain, random_patches
from mammo_risk.texture.recipes import TextureRecipe
from mammo_risk.texture.view import TextureView

_CROP = 48
_CROPS_A_BREAST = 48
_PRETRAINING_BREASTS = 32
_BATCH = 32


@torch.no_grad()
def case_posterior(network: MultiscaleCSAE, view: TextureView) -> Tensor:
    return network(*view.on(best_device())).softmax(dim=1)[0, 1].cpu()


def pooled_score(posterior: Tensor, view: TextureView) -> float:
    """The texture score: the mean of the posterior over the breast."""
    return float((posterior * view.weights(posterior.shape)).sum())


def train_network(
    views: Sequence[TextureView], is_case: np.ndarray, recipe: TextureRecipe, seed: int
) -> MultiscaleCSAE:
    network = pretrained_network(views, recipe, seed)
    if recipe.steps:
        with seeded(seed):
            _train_last_layers(network, views, is_case, recipe.steps)
    else:
        cells = [cell_features(network, view) for view in views]
        _install(network, *solve_classifier(cells, is_case, recipe.inverse_penalty))
    return network


def pretrained_network(
    views: Sequence[TextureView], recipe: TextureRecipe, seed: int
) -> MultiscaleCSAE:
    with seeded(seed):
        network = placed(MultiscaleCSAE(recipe.architecture))
        if recipe.pretraining:
            chosen = [views[i] for i in torch.randperm(len(views))[:_PRETRAINING_BREASTS].tolist()]
            images, regions = zip(*(view.on(best_device()) for view in chosen), strict=True)
            pretrain(network, images, regions, recipe.pretraining)
    return network


@torch.no_grad()
def cell_features(network: MultiscaleCSAE, view: TextureView) -> tuple[np.ndarray, np.ndarray]:
    """What the classifier sees in each cell of the breast, and each cell's weight."""
    features = torch.cat(network.features(*view.on(best_device())), dim=1)[0].cpu()
    weights = view.weights(features.shape)
    return features[:, weights > 0].T.numpy(), weights[weights > 0].numpy()


def solve_classifier(
    cells: Sequence[tuple[np.ndarray, np.ndarray]], is_case: np.ndarray, inverse_penalty: float
) -> tuple[np.ndarray, float]:
    """Weights and bias of the two-class softmax, with cases and controls counting equally."""
    from sklearn.linear_model import LogisticRegression

    counts = [len(weights) for _, weights in cells]
    features, weights = (np.concatenate(part) for part in zip(*cells, strict=True))
    balance = np.where(is_case, 0.5 / is_case.mean(), 0.5 / (1 - is_case.mean()))
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    classifier = LogisticRegression(C=inverse_penalty, solver="newton-cholesky").fit(
        (features - mean) / spread, np.repeat(is_case, counts), weights * np.repeat(balance, counts)
    )
    slopes = classifier.coef_[0] / spread
    return slopes, float(classifier.intercept_[0] - slopes @ mean)


@torch.no_grad()
def _install(network: MultiscaleCSAE, slopes: np.ndarray, bias: float) -> None:
    parts = torch.from_numpy(slopes).chunk(len(network.readouts))
    for readout, part in zip(network.readouts, parts, strict=True):
        weights, biases = readout.parameters()
        weights.zero_()[1, :, 0, 0] = part
        biases.zero_()[1] = bias / len(parts)


def _train_last_layers(
    network: MultiscaleCSAE, views: Sequence[TextureView], is_case: np.ndarray, steps: int
) -> None:
    """Every location in a crop takes its breast's label."""
    device = best_device()
    crops = torch.stack([_random_crops(view) for view in views]).to(device)
    classes = [torch.from_numpy(np.flatnonzero(is_case == label)).to(device) for label in (0, 1)]
    labels = torch.arange(2, device=device).repeat_interleave(_BATCH // 2)

    def batch_loss() -> Tensor:
        breasts = torch.cat(
            [rows[torch.randint(len(rows), (_BATCH // 2,), device=device)] for rows in classes]
        )
        logits = network(crops[breasts, torch.randint_like(breasts, _CROPS_A_BREAST)])
        middle = logits[:, :, 4:-4, 4:-4]
        return F.cross_entropy(middle, labels[:, None, None].expand(-1, *middle.shape[2:]))

    network.freeze_all_but_last_layers()
    fit(network, batch_loss, in_steps(steps), learning_rate=1e-3)


def _random_crops(view: TextureView) -> Tensor:
    crops = random_patches(view.image, view.inside, _CROP, _CROPS_A_BREAST)
    return crops.reshape(-1, 1, _CROP, _CROP)
