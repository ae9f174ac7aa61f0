"""Lets a training that was cut short carry on when it is started again with the same inputs."""

import contextlib
import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from latent_common.errors import InputError
from latent_common.files import writing

EVERY_SECONDS = 30.0
_KEPT_SECONDS = 7 * 24 * 3600


def unfinished_folder() -> Path:
    return Path.home() / ".cache" / "latent-imaging" / "unfinished"


@dataclass
class Resumption:
    """The saved state of one training loop."""

    path: Path
    network: nn.Module
    moments: dict[Tensor, Any]
    """The optimiser's state."""
    _saved_at: float = field(default_factory=time.monotonic)

    def restore(self) -> dict[str, Any]:
        """Put back weights, optimiser and random state, and return the notes; {} if none."""
        if not self.path.exists():
            return {}
        with safetensors.safe_open(self.path, "pt") as file:
            saved = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            notes = json.loads(file.metadata()["notes"])
        self.network.load_state_dict(_part(saved, "weights"))
        for index, weights in enumerate(self.network.parameters()):
            for name, value in _part(saved, f"optimiser{index}").items():
                # Fused optimisers need their moments laid out in memory as the weights are.
                like = weights if value.ndim else weights.new_zeros(())
                self.moments[weights][name] = torch.empty_like(like).copy_(value)
        torch.set_rng_state(saved["random"])
        return notes

    def save(self, *, is_last: bool = False, **notes: Any) -> None:
        """Every half minute, and then at the loop's end. A quick training writes nothing."""
        is_due = time.monotonic() - self._saved_at >= EVERY_SECONDS
        if not (is_due or (is_last and self.path.exists())):
            return
        state = {f"weights/{name}": value for name, value in self.network.state_dict().items()}
        for index, weights in enumerate(self.network.parameters()):
            moments = self.moments.get(weights, {})
            state |= {f"optimiser{index}/{name}": value for name, value in moments.items()}
        state = {name: value.cpu().contiguous() for name, value in state.items()}
        state["random"] = torch.get_rng_state()
        # A full disk costs the chance to resume, and must not cost the training.
        with contextlib.suppress(OSError, InputError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with writing(self.path) as draft:
                draft.write_bytes(safetensors.torch.save(state, {"notes": json.dumps(notes)}))
        self._saved_at = time.monotonic()


class Resumptions:
    """Those of one training's loops."""

    def __init__(self) -> None:
        self.paths: list[Path] = []

    def of_loop(
        self,
        network: nn.Module,
        settings: object,
        data: Iterable[Tensor],
        optimiser: torch.optim.Optimizer | None,
    ) -> Resumption:
        """Named after all that decides the loop's course, so that no other training takes it."""
        digest = hashlib.sha256(repr(settings).encode())
        for tensor in (*network.state_dict().values(), torch.get_rng_state(), *data):
            digest.update(tensor.cpu().flatten().numpy().data)
        self.paths.append(unfinished_folder() / f"{digest.hexdigest()[:32]}.safetensors")
        return Resumption(self.paths[-1], network, optimiser.state if optimiser else {})

    def of_folds(self, settings: object, data: Iterable[Tensor]) -> Resumption:
        """For many short trainings, of which only the results are kept, as notes."""
        return self.of_loop(nn.Module(), settings, data, None)


@contextlib.contextmanager
def resumable() -> Iterator[Resumptions]:
    """Around a training. What it saved is removed once it ends, with anything a week old."""
    yield (resumptions := Resumptions())
    with contextlib.suppress(OSError):
        for path in unfinished_folder().glob("*.safetensors"):
            if path in resumptions.paths or time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def _part(saved: dict[str, Tensor], part: str) -> dict[str, Tensor]:
    prefix = f"{part}/"
    return {name.removeprefix(prefix): saved[name] for name in saved if name.startswith(prefix)}
