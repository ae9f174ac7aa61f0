"""Where torch computes, and how it is seeded."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import TypeVar

import torch

Network = TypeVar("Network", bound=torch.nn.Module)


@functools.cache
def best_device() -> torch.device:
    """CUDA if a convolution really runs on it: a build may lack kernels for the card it sees."""
    if torch.cuda.is_available():
        with contextlib.suppress(RuntimeError):
            probe = torch.ones(1, 1, 3, 3, device="cuda")
            torch.nn.functional.conv2d(probe, probe).item()
            return torch.device("cuda")
    return torch.device("cpu")


def placed(network: Network) -> Network:
    """On the best device, in the memory layout that convolves fastest, and ready for inference."""
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    for weights in network.to(best_device()).parameters():
        weights.data = weights.data.to(
            memory_format=layouts.get(weights.ndim, torch.preserve_format)
        )
    return network.eval()


def mixed_precision(
    device: torch.device, wanted: bool = True
) -> contextlib.AbstractContextManager[object]:
    """bfloat16 for training where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        # Older torch cannot tell.
        has: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
        is_native = has.get("avx512_bf16", False) or has.get("amx_bf16", False)
    if wanted and is_native:
        return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)
    return contextlib.nullcontext()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[0] if best_device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    """Record a training step once, to replay it without launching each small kernel from Python.

    The step is run three times first, and must neither wait for the device nor change its shapes.
    """
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()

    def replay() -> None:
        graph.replay()
        # Without this the host runs far ahead, and progress and Stop mean nothing.
        torch.cuda.synchronize()

    return replay
