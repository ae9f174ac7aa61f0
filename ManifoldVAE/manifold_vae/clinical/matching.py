"""Finding each image's row in a clinical table."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from latent_common.errors import InputError
from latent_common.tables import Table

_ID_HEADING = re.compile(r"(?<![a-z])id(?![a-z])|subj|particip|patient", re.IGNORECASE)
_NUMBERED = re.compile(r"(?!t[12]w?$).*\d.*")  # A word with a digit, other than a contrast.
_CONTRAST = re.compile(r"t[12]w?|flair|mprage")
_TITLE = re.compile(r"^sub(ject)?(?![a-z])")
# Read in the wrong encoding, the id `Ł01` is `£01`, which must not pass for `01`.
_WORD = re.compile(r"(?:[^\W_]|[\xa1-\xff])+")
_RIVAL_SHARE = 0.8
_Found = list[list[int]]  # For each image, the rows that hold its id.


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
        count = f"{self.matched} of {len(self.rows)} images matched a row by '{self.id_column}'."
        return f"{count} {self.table.doubt}".strip()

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
    best = max(columns, key=lambda column: _distinct(found[column]))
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
    _refuse_rival_columns(table, found, best)
    _refuse_shared_numbers(subjects, table, best, found[best])
    return Match(table, best, [rows[0] if rows else None for rows in found[best]])


def _distinct(found: _Found) -> int:
    return len({rows[0] for rows in found if rows})


def _refuse_rival_columns(table: Table, found: dict[str, _Found], best: str) -> None:
    """Such as a record number beside the subject's, or the id of a twin."""
    for column, other in found.items():
        is_rival = _distinct(other) >= _RIVAL_SHARE * _distinct(found[best])
        disagrees = any(a and b and a != b for a, b in zip(other, found[best], strict=True))
        if is_rival and disagrees and not any(rows[1:] for rows in other):
            raise InputError(
                f"Columns '{best}' and '{column}' of {table.name} both match the images, but by "
                "different rows. Name the id column, or remove the other."
            )


def _refuse_shared_numbers(
    subjects: Sequence[str], table: Table, column: str, found: _Found
) -> None:
    """`HC_01` and `PD_01` are two people, and so are `002_S_0295` and `002_S_0413`."""
    keys = [_key(_words(cell)) for cell in table.text(column)]
    numbers = set(filter(str.isdigit, keys))
    first_of: dict[int, tuple[str, list[str]]] = {}
    for subject, rows in zip(subjects, found, strict=True):
        if not rows or keys[rows[0]] not in numbers:
            continue
        words = _words(subject)
        at = _first_numbered(words)
        marks = [word for word in words[:at] if not _CONTRAST.fullmatch(word)]
        marks += [word for word in words[at + 1 :] if len(word) > 2 and _key([word]) in numbers]
        other, its_marks = first_of.setdefault(rows[0], (subject, marks))
        if marks != its_marks:
            raise InputError(
                f"'{other}' and '{subject}' may be two people, but both match the id "
                f"'{table.text(column)[rows[0]]}' of {table.name}. Write the ids there in full."
            )


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text)  # macOS keeps accents apart from their letters.
    return _WORD.findall(_TITLE.sub("", text.casefold().removesuffix(".0")))


def _first_numbered(words: Sequence[str]) -> int:
    return next((i for i, word in enumerate(words) if _NUMBERED.fullmatch(word)), 0)


def _key(words: Sequence[str]) -> str:
    """Joined without separators, except between two numbers; a bare number loses its zeros."""
    key = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))
    return (key.lstrip("0") or "0") if key.isdigit() else key


def _candidate_keys(subject: str) -> list[str]:
    """Ids that the name may stand for, longest first.

    A bare number counts only as the name's first, so that a visit or a slice number further on is
    never taken for the subject. Nor is the `S1` of `S99_S1`.
    """
    words = _words(subject)
    first = _first_numbered(words)
    letters = [re.sub(r"\d", "", word) for word in words]
    keys = [
        _key(words[start:stop])
        for start, stop in itertools.combinations(range(len(words) + 1), 2)
        if start == first
        or "".join(letters[start:stop]) not in ("", letters[first] if start > first else "")
    ]
    return sorted(keys, key=len, reverse=True)
