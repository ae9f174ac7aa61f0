"""Reading the tables users bring, and writing ours."""

import csv
import io
import itertools
import logging
import math
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from latent_common.errors import InputError
from latent_common.files import writing
from latent_common.limits import MOST_TABLE_BYTES, MOST_TABLE_CELLS, TooLarge, refuse_above

_MISSING = {"", "n/a", "n.a.", "na", "nan", "null", "missing", "unknown", "-", "--", ".", "?"}
_MISSING |= {"\N{EN DASH}", "\N{EM DASH}"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!"}
_SAMPLE_ROWS = 1000
# Offered cp1250 or cp1257 as well, the library takes half of all Western tables for those.
_ENCODINGS = [
    "utf_8",
    "utf_16",
    "gbk",
    *(f"cp{n}" for n in (932, 949, 950, 1251, 1252, 1253, 1254)),
]
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# Grouping that cannot be a decimal mark: a space, or a mark that another mark follows.
_GROUPING = re.compile(r"(?<=\d)([ ']|[.,](?=\d{3}[.,]))(?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """Columns of text, so that ids keep their leading zeros. A missing value is ""."""

    name: str
    columns: dict[str, list[str]]
    doubt: str = ""
    """What the user should know of how the file was read."""

    @classmethod
    def from_rows(cls, name: str, rows: Iterable[Sequence[object]]) -> "Table":
        """Skip empty rows, a title above the header, and the header where it is repeated."""
        text = [row for row in _as_text(name, rows) if any(row)]
        filled = [sum(map(bool, row)) for row in text]
        widest = max(filled, default=0)
        start = next((i for i, n in enumerate(filled) if n >= min(widest, max(2, widest - 1))), 0)
        if len(text) < start + 2:
            raise InputError(f"{name} has no rows under its header.")
        header = text[start]
        body = [row for row in text[start + 1 :] if row != header]
        refuse_above(MOST_TABLE_CELLS, len(header) * len(body), name, "cells")
        for column, count in Counter(filter(None, header)).items():
            if count > 1:
                raise InputError(f"{name} has {count} columns named '{column}'. Rename them.")
        for row in body:
            if any(row[len(header) :]):
                raise InputError(
                    f"The row of {name} that starts '{row[0]}' has more cells than the header."
                )
        cells = [["" if c.casefold() in _MISSING else c for c in row] for row in body]
        return cls(
            name,
            {
                column: [row[index] if index < len(row) else "" for row in cells]
                for index, column in enumerate(header)
                if column
            },
        )

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, column: str) -> str | None:
        """The table's own spelling of a column name, whatever its letter case and separators."""
        if column in self.columns:
            return column
        return next((name for name in self.columns if _plain(name) == _plain(column)), None)

    def text(self, column: str) -> list[str]:
        name = self.find(column)
        if name is None:
            known = ", ".join(self.columns)
            raise InputError(f"{self.name} has no column '{column}'. Its columns are: {known}.")
        return self.columns[name]

    def optional_text(self, column: str) -> list[str]:
        return self.text(column) if self.find(column) else [""] * len(self)

    def numbers(self, column: str) -> list[float] | None:
        """The column as numbers, NaN where missing; None if it holds anything else."""
        cells = [_ungrouped(cell) for cell in self.optional_text(column)]
        if words := [cell for cell in cells if cell and not _NUMBER.fullmatch(cell)]:
            numbers = list(filter(_NUMBER.fullmatch, cells))
            # Stages 1, 2, 3a and 3b are classes. A lone word, or one among measurements, is a slip.
            are_classes = len(words) > 1 and all(len(number) == 1 for number in numbers)
            if len(numbers) > len(words) and not are_classes:
                raise InputError(
                    f"Column '{column}' of {self.name} holds '{words[0]}' among numbers."
                )
            return None
        with_comma = [cell for cell in cells if "," in cell]
        if with_comma and all(_THOUSANDS.fullmatch(cell) for cell in with_comma):
            raise InputError(
                f"In column '{column}' of {self.name}, the comma in '{with_comma[0]}' may mark "
                "decimals or thousands. Save the numbers with a decimal point and no grouping."
            )
        return [float(cell.replace(",", ".")) if cell else math.nan for cell in cells]


def _as_text(name: str, rows: Iterable[Sequence[object]]) -> Iterator[list[str]]:
    room = MOST_TABLE_CELLS
    for row in rows:
        if (room := room - max(1, len(row))) < 0:
            raise TooLarge(f"{name} has more cells than the limit of {MOST_TABLE_CELLS:,}.")
        yield ["" if cell is None else str(cell).replace("\0", "").strip() for cell in row]


def _plain(name: str) -> str:
    return re.sub(r"[\s_()-]", "", name.casefold())


def _ungrouped(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    groups = _GROUPING.findall(cell)
    return cell.replace(groups[0], "") if groups else cell


def read_table(path: str | Path) -> Table:
    """Read a CSV, TSV or xlsx file."""
    path = Path(path)
    try:
        refuse_above(MOST_TABLE_BYTES, path.stat().st_size, path.name, "bytes")
        if path.suffix.lower() == ".xlsx":
            return Table.from_rows(path.name, _workbook_rows(path))
        return _text_table(path)
    except OSError as error:
        raise InputError(f"Cannot open the table {path.name}: {error.strerror}.") from error
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # A damaged workbook fails in many ways.
        raise InputError(
            f"{path.name} is not a CSV, TSV or xlsx table. Save it as xlsx, or as CSV in UTF-8."
        ) from error


def _workbook_rows(path: Path) -> Iterable[Sequence[object]]:
    import openpyxl

    packed = io.BytesIO(path.read_bytes())
    unpacked = sum(part.file_size for part in zipfile.ZipFile(packed).infolist())
    refuse_above(MOST_TABLE_BYTES, unpacked, path.name, "bytes when unpacked")
    sheets = openpyxl.load_workbook(packed, read_only=True, data_only=True).worksheets
    sheet = next(sheet for sheet in sheets if sheet.sheet_state == "visible")
    sheet.reset_dimensions()  # One formatted cell can make a sheet claim a million rows.
    return sheet.values


def _text_table(path: Path) -> Table:
    import charset_normalizer

    readings = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1)
    # The best comes first, but text is never valid UTF-8 by chance.
    reading = max(readings, key=lambda reading: reading.encoding == "utf_8")
    text = str(reading)

    def split(mark: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=mark)

    mark = max("\t;,", key=lambda mark: _regularity(split(mark)))
    table = Table.from_rows(path.name, split(mark))
    if reading.encoding.startswith("utf"):
        return table
    example = next((word for word in re.split(f'[{mark}"\\s]', text) if not word.isascii()), "")
    doubt = (
        f"{path.name} does not state its encoding, so its letters are guessed, as in '{example}'. "
        "If they are wrong, save it as xlsx, or as CSV in UTF-8."
    )
    logging.getLogger(__name__).warning(doubt)
    return replace(table, doubt=doubt)


def _regularity(rows: Iterator[list[str]]) -> int:
    """How many rows agree on a width above one. Decimal commas split the header differently."""
    widths = map(len, itertools.islice(rows, _SAMPLE_ROWS))
    return max(Counter(width for width in widths if width > 1).values(), default=0)


def write_csv(
    path: str | Path, rows: Iterable[Mapping[str, object]], columns: Sequence[str] | None = None
) -> None:
    """Write rows as they come, or all under the first one's keys. None is an empty cell."""
    if columns is None:
        rows = list(rows)
        columns = list(rows[0])
    with (
        writing(path) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({key: inert(value) for key, value in row.items()} for row in rows)


def inert(value: object) -> object:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{value}" if isinstance(value, str) and _is_formula(value) else value


def as_typed(cell: str) -> str:
    """Undo `inert`."""
    return cell.removeprefix("'") if _is_formula(cell) else cell


def _is_formula(text: str) -> bool:
    """Under any apostrophes, so that a user's own survives being undone."""
    bare = text.lstrip("'")
    return bare.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(bare)
