"""The metadata of a model file. Needs no third-party package, so a panel can always show it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from latent_common.errors import InputError
from latent_common.limits import MOST_MODEL_BYTES, refuse_above

FORMAT_VERSION = 4
METADATA_KEY = "latent_imaging"
RESEARCH_NOTICE = "For research only, not for diagnosis."
_LARGEST_HEADER_BYTES = 16_000_000


@dataclass(frozen=True)
class ModelCard:
    """What a model is, in words. Holds no patient name, id or path."""

    title: str
    trained_on: str
    performance: str = "Not evaluated."
    limits: str = ""
    credit: str = ""
    figures: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        texts = self.title, self.trained_on, self.performance, self.limits, self.credit
        if not (all(isinstance(text, str) for text in texts) and isinstance(self.figures, dict)):
            raise TypeError("a card holds five texts and a table of figures")

    def __str__(self) -> str:
        lines = [self.title, f"Trained on: {self.trained_on}", f"Performance: {self.performance}"]
        lines += [f"Limits: {self.limits}"] if self.limits else []
        lines += [f"Credit: {self.credit}"] if self.credit else []
        return "\n".join(lines)


@dataclass(frozen=True)
class ModelHeader:
    kind: str
    card: ModelCard
    settings: dict[str, Any]

    def to_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})}


def read_header(path: str | Path, kind: str) -> ModelHeader:
    """Read a model file's header, refusing any file that is not a whole model of this kind."""
    name = Path(path).name
    try:
        with Path(path).open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            text = file.read(min(length, _LARGEST_HEADER_BYTES))
        size, tensors = Path(path).stat().st_size, json.loads(text)
        stored = json.loads(tensors.pop("__metadata__")[METADATA_KEY])
        whole_size = 8 + length + max(tensor["data_offsets"][1] for tensor in tensors.values())
        is_newer = stored["format_version"] > FORMAT_VERSION
        if not is_newer:
            card = ModelCard(**stored["card"])
            header = ModelHeader(stored["kind"], card, {**stored["settings"]})
    except OSError as error:
        raise InputError(f"Cannot open the model {name}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is not a LatentImaging model file.") from error
    if is_newer:
        raise InputError(f"{name} was saved by a newer LatentImaging. Update the extension.")
    if header.kind != kind:
        raise InputError(f"{name} is a {header.kind} model, but a {kind} model is needed here.")
    refuse_above(MOST_MODEL_BYTES, size, f"The model {name}", "bytes")
    if size != whole_size:
        raise damaged_model(path)
    return header


def damaged_model(path: str | Path) -> InputError:
    return InputError(f"The model {Path(path).name} is damaged or incomplete.")
