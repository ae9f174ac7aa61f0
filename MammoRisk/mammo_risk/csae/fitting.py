"""The supervised training loop of both models."""

import itertools
import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from latent_common.device import as_cuda_graph
from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.resuming import Resumption

_WARM_UP = 0.05


def in_steps(count: int) -> Iterable[float]:
    """A schedule: the fraction of training done at each step."""
    return (step / count for step in range(1, count + 1))


def fit(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    schedule: Iterable[float],
    learning_rate: float,
    monitor: Monitor = SILENT,
    stage: str = "Training",
    resumption_of: Callable[[torch.optim.Optimizer], Resumption] | None = None,
) -> None:
    """AdamW with a warm-up and cosine decay. `batch_loss` draws its own batch, on the device."""
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    on_cuda = trained[0].is_cuda
    rate = torch.zeros((), device=trained[0].device)
    optimiser = torch.optim.AdamW(
        trained, rate, weight_decay=0.05, fused=on_cuda, foreach=False, capturable=on_cuda
    )

    def step() -> None:
        optimiser.zero_grad()
        batch_loss().backward()
        optimiser.step()

    network.train()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d) and not module.weight.requires_grad:
            module.eval()
    resumption = resumption_of(optimiser) if resumption_of else None
    taken = resumption.restore().get("taken", 0) if resumption else 0
    take_step = as_cuda_graph(step) if on_cuda else step
    for done in itertools.islice(schedule, taken, None):
        rate.fill_(learning_rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2))
        take_step()
        taken += 1
        if resumption:
            resumption.save(is_last=done == 1, taken=taken)
        monitor.report(stage, done)
    network.eval()
    if not all(parameter.isfinite().all() for parameter in trained):
        raise InputError("Training diverged. Check the images and labels, or try another seed.")
