"""A mapped cohort: all that exploring needs beside the model, with no need of the scans' files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latent_common.errors import InputError


@dataclass(frozen=True)
class CohortMap:
    sources: list[str]
    subjects: list[str]
    persons: list[int]
    """A number, equal for the repeated scans of one person."""
    codes: np.ndarray
    points: np.ndarray
    """x and y for each scan. Only nearness on the map has a meaning, not its axes."""
    distances: Sequence[float]
    """Of each scan from the manifold."""
    images: np.ndarray | None = None
    """The scans as the model sees them, from 0 to 255. Left out where they are not needed."""
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return scan_names(self.subjects)

    def columns(self) -> dict[str, list[Any]]:
        x, y = self.points.T.tolist()
        return {
            **{"file": self.sources, "subject": self.subjects, "x": x, "y": y},
            **{"person": self.persons, "distance": list(self.distances)},
            **code_columns(self.codes),
        }

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], images: np.ndarray | None) -> "CohortMap":
        codes = [values for name, values in columns.items() if re.fullmatch(r"z\d+", name)]
        points = np.column_stack([columns["x"], columns["y"]])
        ids = columns["file"], columns["subject"], list(map(int, columns["person"]))
        return cls(*ids, np.column_stack(codes), points, list(columns["distance"]), images)

    def rows_of(self, *wanted: str) -> list[int]:
        """The scans of these names, and every scan of these subjects."""
        pairs, chosen = list(zip(self.names, self.subjects, strict=True)), set(wanted)
        if unknown := chosen.difference(*pairs):
            raise InputError(
                f"'{min(unknown)}' is not on the map, whose ids look like '{pairs[0][0]}'."
            )
        return [row for row, pair in enumerate(pairs) if chosen.intersection(pair)]

    def row_of(self, name: str) -> int:
        rows = self.rows_of(name)
        if len(rows) > 1:
            choices = ", ".join(f"'{self.names[row]}'" for row in rows)
            raise InputError(f"{name} has several scans. Choose one of {choices}.")
        return rows[0]


def scan_names(subjects: Sequence[str]) -> list[str]:
    """The subjects, numbered where one has several scans."""
    total, seen = Counter(subjects), Counter[str]()
    names = []
    for subject in subjects:
        seen[subject] += 1
        names.append(f"{subject} ({seen[subject]})" if total[subject] > 1 else subject)
    return names


def code_columns(codes: np.ndarray) -> dict[str, list[Any]]:
    return {f"z{index}": values.tolist() for index, values in enumerate(codes.T)}
