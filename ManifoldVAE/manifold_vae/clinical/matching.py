"""Finding each image's row in a clinical table."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from latent_common.errors import InputError
from latent_common.tables import Table

_ID_HEADING = re.compile(r"(?<![a-z])id(?![a-z])|subj|particip|patient", re.IGNORECASE)
_NUMBERED = re.compile(r"(?!t[12]w?$).*\d.*")  # A word with a digit, other than a contrast.
_TITLE = re.compile(r"^sub(ject)?(?![a-z])")


@dataclass(frozen=True)
class Match:
    table: Table
    id_column: str
    rows: list[int | None]
    """For each image, its row of the table."""

    @property
    def matched(self) -> int:
        return sum(row is not None for row in self.rows)

    def __str__(self) -> str:
        return f"{self.matched} of {len(self.rows)} images matched a row by '{self.id_column}'."

    def values(self, column: str) -> list[str] | list[float]:
        """For each image, the column's number (NaN if missing) or text (empty if missing)."""
        text = self.table.text(column)
        if self.table.numbers(column) is None:
            return ["" if row is None else text[row] for row in self.rows]
        return self.numbers(column)

    def numbers(self, column: str) -> list[float]:
        numbers = self.table.numbers(column) if self.table.text(column) else None
        if numbers is None:
            raise InputError(f"Column '{column}' of {self.table.name} holds text, not numbers.")
        return [float("nan") if row is None else numbers[row] for row in self.rows]


def match_subjects(subjects: Sequence[str], table: Table, id_column: str | None = None) -> Match:
    """Match by the column that names the most subjects. Case, separators and `sub-` are ignored."""
    keys = [_candidate_keys(subject) for subject in subjects]
    named = [column for column in table.columns if _ID_HEADING.search(column)]
    # Ages or scores can equal numbered file names, so only these columns may hold bare numbers.
    numbered = named or list(table.columns)[:1]
    columns = [table.find(id_column) or id_column] if id_column else list(table.columns)
    found = {}
    for column in columns:
        rows_of = defaultdict(list)
        for row, cell in enumerate(table.text(column)):
            key = _key(_words(cell))
            trusted = id_column or column in numbered
            if key and (trusted or (not key.isdigit() and re.search(r"\d", key))):
                rows_of[key].append(row)
        found[column] = [next((rows_of[k] for k in ks if k in rows_of), []) for ks in keys]
    best = max(columns, key=lambda column: len({rows[0] for rows in found[column] if rows}))
    if not any(found[best]):
        example = table.text(id_column or numbered[0])[0]
        raise InputError(
            f"No row of {table.name} matches an image. The images have ids such as "
            f"'{subjects[0]}', and the table has '{example}'."
        )
    repeated = sorted({table.text(best)[row] for rows in found[best] if rows[1:] for row in rows})
    if repeated:
        raise InputError(
            f"Column '{best}' of {table.name} has several rows for {', '.join(repeated[:10])}. "
            "Keep one row for each subject."
        )
    return Match(table, best, [rows[0] if rows else None for rows in found[best]])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _TITLE.sub("", text.casefold().removesuffix(".0")))


def _key(words: Sequence[str]) -> str:
    """Joined without separators, except between two numbers; a bare number loses its zeros."""
    key = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))
    return (key.lstrip("0") or "0") if key.isdigit() else key


def _candidate_keys(subject: str) -> list[str]:
    """Ids that the name may stand for, longest first.

    A bare number counts only as the name's first, so that a visit or a slice number further on is
    never taken for the subject.
    """
    words = _words(subject)
    first = next((i for i, word in enumerate(words) if _NUMBERED.fullmatch(word)), 0)
    keys = [
        _key(words[start:stop])
        for start, stop in itertools.combinations(range(len(words) + 1), 2)
        if start == first or not "".join(words[start:stop]).isdigit()
    ]
    return sorted(keys, key=len, reverse=True)
