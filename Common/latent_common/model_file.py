"""A model is one safetensors file: weights plus a JSON header. No pickle is ever loaded."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import safetensors
import safetensors.torch
import torch

from latent_common.files import writing
from latent_common.limits import TooLarge
from latent_common.model_card import ModelHeader, damaged_model, read_header

Model = TypeVar("Model")
Network = TypeVar("Network", bound=torch.nn.Module)


def save_model(path: str | Path, header: ModelHeader, network: torch.nn.Module) -> None:
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    with writing(path) as draft:
        draft.write_bytes(safetensors.torch.save(weights, header.to_metadata()))


@contextlib.contextmanager
def opening_model(
    path: str | Path, kind: str
) -> Iterator[tuple[ModelHeader, dict[str, torch.Tensor]]]:
    """Yield header and weights. A failure to build the model from them means a damaged file."""
    header = read_header(path, kind)
    try:
        yield header, safetensors.torch.load(Path(path).read_bytes())
    except TooLarge as error:
        raise TooLarge(f"{Path(path).name}: {error}") from error
    except MemoryError:
        raise
    except Exception as error:
        raise damaged_model(path) from error


def with_weights(build: Callable[[], Network], weights: dict[str, torch.Tensor]) -> Network:
    """Built without memory first, so that a header cannot ask for more than its file holds."""
    with torch.device("meta"):
        wanted = {name: tensor.shape for name, tensor in build().state_dict().items()}
    if wanted != {name: tensor.shape for name, tensor in weights.items()}:
        raise ValueError("the weights are not those of the architecture")
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ValueError("some weights are not finite")
    network = build()
    network.load_state_dict(weights)
    return network


def cached_until_changed(load: Callable[[Path], Model]) -> Callable[[str | Path], Model]:
    """Keep recent models in memory, and read one again when its file changes."""

    @functools.lru_cache(maxsize=3)
    def load_version(path: Path, version: tuple[int, int] | None) -> Model:
        return load(path)

    def load_cached(path: str | Path) -> Model:
        path = Path(path)
        status = path.stat() if path.exists() else None
        return load_version(path, (status.st_mtime_ns, status.st_size) if status else None)

    return load_cached
