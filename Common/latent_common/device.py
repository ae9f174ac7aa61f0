"""Where torch computes, and how it is seeded."""

import contextlib
import functools
from collections.abc import Iterator

import torch


@functools.cache
def best_device() -> torch.device:
    """CUDA if a convolution really runs on it: a build may lack kernels for the card it sees."""
    if torch.cuda.is_available():
        with contextlib.suppress(RuntimeError):
            probe = torch.ones(1, 1, 3, 3, device="cuda")
            torch.nn.functional.conv2d(probe, probe).item()
            return torch.device("cuda")
    return torch.device("cpu")


def mixed_precision(device: torch.device) -> contextlib.AbstractContextManager[object]:
    """bfloat16 for training on cards that have it in hardware, float32 elsewhere."""
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8:
        return torch.autocast("cuda", torch.bfloat16)
    return contextlib.nullcontext()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[0] if best_device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield
