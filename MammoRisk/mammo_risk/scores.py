"""The numbers of one mammogram. Light enough for a panel to import."""

from dataclasses import asdict, dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    pmd_percent: float
    dense_cm2: float | None
    breast_cm2: float | None
    """Areas are None when the pixel size is unknown."""
    dense_estimate: str | None
    """Either dense (ACR c-d) or not dense (a-b); None if the model learned no such cut."""
    texture_score: float
    texture_percentile: float
    """Among the texture model's controls."""
    texture_model_auc: str
    """The model's measured worth, with its 95% interval."""
    spacing_source: str
    flags: tuple[str, ...]

    def as_row(self) -> dict[str, object]:
        """For a table: rounded, with the flags as one text."""
        digits = {"texture_score": 4, "texture_percentile": None}
        row = {**asdict(self), "flags": " ".join(self.flags)}
        return {
            name: round(value, digits.get(name, 2)) if isinstance(value, float) else value
            for name, value in row.items()
        }


@dataclass(frozen=True)
class HeatMap:
    values: np.ndarray
    """From 0 to 1 where the model scores the breast, and -1 elsewhere."""
    first_pixel: tuple[float, float]
    """The mammogram's row and column at the centre of `values[0, 0]`."""
    step: int
    """How many of the mammogram's pixels each value spans."""
