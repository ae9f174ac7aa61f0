"""A second opinion for self-training: a linear classifier on frozen DINOv2 features.

It is fitted to the training masks alone and only helps to label the images that have none.
Nothing of it is shipped or needed to run the density model.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.density.examples import Example
from mammo_risk.density.training import framed, plain_views

MODEL = "facebook/dinov2-small"
_CELLS = (28, 18)
_PATCH = 14
_LAYERS = (6, 12)
_WEIGHT_DECAY = 3e-3


@torch.no_grad()
def patch_features(examples: Sequence[Example]) -> Tensor:
    from transformers import AutoModel

    images = plain_views(examples)[0] / 4 + 0.5
    model = AutoModel.from_pretrained(MODEL).eval().to(images.device)
    features = []
    for batch in images.split(8):
        grey = F.interpolate(batch, [cells * _PATCH for cells in _CELLS], mode="bilinear")
        inputs = (0.85 * grey.expand(-1, 3, -1, -1) - 0.45) / 0.225
        states = model(inputs, output_hidden_states=True).hidden_states
        tokens = torch.cat([model.layernorm(states[layer])[:, 1:] for layer in _LAYERS], dim=-1)
        features.append(tokens.transpose(1, 2).unflatten(2, _CELLS).cpu())
    return torch.cat(features)


def class_logits(features: Tensor, examples: Sequence[Example], training: list[int]) -> Tensor:
    """Logits for every example, from the masks of the `training` rows."""
    masks = {
        row: framed(e.target, e.body) for row in training if (e := examples[row]).target is not None
    }
    known = features[list(masks)]
    mean, spread = known.mean(dim=(0, 2, 3), keepdim=True), known.std(dim=(0, 2, 3), keepdim=True)
    known = (known - mean) / spread
    targets = F.adaptive_avg_pool2d(torch.stack(list(masks.values())), _CELLS)
    weights = torch.zeros(4, features.shape[1], 1, 1, requires_grad=True)
    bias = torch.zeros(4, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.cross_entropy(F.conv2d(known, weights, bias), targets)
        value = value + _WEIGHT_DECAY * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    with torch.no_grad():
        return F.conv2d((features - mean) / spread, weights, bias)
