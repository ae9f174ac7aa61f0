"""Case lists: tables that name images and what is known about each."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from latent_common.errors import InputError
from latent_common.files import find_files
from latent_common.tables import Table, read_table
from mammo_risk.images.origin import PROCESSED, Origin, position_in

ACR_RANKS = {name: rank for names in ("abcd", "1234") for rank, name in enumerate(names)}
_MIAS_RANKS = {"fatty": 0, "fatty-glandular": 1, "dense-glandular": 2}
DENSITY_RANKS = ACR_RANKS | _MIAS_RANKS
_STATUS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Case:
    image: Path
    subject: str
    source: str = ""
    """Which list the row came from. Subjects and categories compare only within one."""
    mask: Path | None = None
    side: str = ""
    view: str = ""
    spacing_mm: float | None = None
    density: str = ""
    finding: str = ""
    is_case: bool | None = None
    spelling: str = ""
    """The subject as the list writes it: `subject` is in one letter case."""

    @property
    def density_rank(self) -> int | None:
        return DENSITY_RANKS.get(self.density)

    @property
    def is_acr_dense(self) -> bool | None:
        """Category c or d; None without an ACR category."""
        return ACR_RANKS[self.density] >= 2 if self.density in ACR_RANKS else None


def read_cases(paths: Iterable[str | Path]) -> list[Case]:
    """Read case lists. `image` and `subject` are required; paths are relative to the list.

    A folder of DICOM files in the subfolders `cases` and `controls` serves as a list too.
    """
    return [
        case
        for path in map(Path, paths)
        for case in (_read_folder(path) if path.is_dir() else _read_list(path))
    ]


def _read_folder(folder: Path) -> list[Case]:
    groups = {path.name.casefold(): path for path in folder.iterdir() if path.is_dir()}
    if not {"cases", "controls"} <= set(groups):
        raise InputError(f"{folder.name} must have the subfolders 'cases' and 'controls'.")
    source = str(folder.resolve())
    return [
        Case(file, of.patient, source, side=of.side, view=of.view, is_case=group == "cases")
        for group in ("cases", "controls")
        for file, of in _screening_views(groups[group])
    ]


def _screening_views(folder: Path) -> Iterator[tuple[Path, Origin]]:
    """Archives export whole studies, with reports, tomosynthesis and spot views among them."""
    from mammo_risk.images.dicom_origin import read_origin, refuse_other_kinds
    from mammo_risk.images.dicom_tags import opening_dicom

    for file in find_files([folder], (".dcm",)):
        try:
            with opening_dicom(file) as tags:
                refuse_other_kinds(tags)
                origin = read_origin(tags)
        except InputError:
            continue
        if not origin.patient:
            raise InputError(f"{file.name} does not say whose it is. Use a case list.")
        if origin.kind == PROCESSED and not origin.exclusions:
            yield file, origin


def _read_list(path: Path) -> list[Case]:
    table = read_table(path)
    images, subjects = table.text("image"), table.text("subject")
    spacings = _spacings(table)
    masks, sides, views, findings = map(table.optional_text, ("mask", "side", "view", "finding"))
    densities, statuses = (
        _choices(table, "density", DENSITY_RANKS),
        _choices(table, "case", _STATUS),
    )
    cases = []
    subject_of: dict[Path, str] = {}
    for row, (image, subject) in enumerate(zip(images, subjects, strict=True)):
        if not (image and subject):
            raise InputError(
                f"The row '{image or subject}' of {table.name} lacks image or subject."
            )
        other = subject_of.setdefault(_beside(path, image), subject)
        if other.casefold() != subject.casefold():
            raise InputError(f"{table.name} gives {image} to two subjects: {other} and {subject}.")
        side, view = position_in(views[row])  # Such as `R-MLO`.
        cases.append(
            Case(
                image=_beside(path, image),
                subject=subject.casefold(),
                source=str(path.resolve()),
                mask=_beside(path, masks[row]) if masks[row] else None,
                side=sides[row][:1].upper() or side,
                view=view or views[row].upper(),
                spacing_mm=None if math.isnan(spacings[row]) else spacings[row],
                density=densities[row],
                finding=findings[row].casefold(),
                is_case=_STATUS.get(statuses[row]),
                spelling=subject,
            )
        )
    return cases


def _spacings(table: Table) -> list[float]:
    spacings = table.numbers("spacing_mm")
    if spacings is None or any(spacing <= 0 for spacing in spacings):
        cells = ", ".join(sorted(set(table.text("spacing_mm")) - {""}, reverse=True)[:5])
        raise InputError(
            f"Column 'spacing_mm' of {table.name} must hold positive numbers, without a unit. "
            f"It has: {cells}."
        )
    return spacings


def _beside(case_list: Path, name: str) -> Path:
    return case_list.parent / name.replace("\\", "/")


def _choices(table: Table, column: str, allowed: Iterable[str]) -> list[str]:
    # Data frames write whole numbers as 1.0 once a column has a gap.
    cells = [cell.casefold().removesuffix(".0") for cell in table.optional_text(column)]
    for cell in cells:
        if cell and cell not in allowed:
            raise InputError(
                f"Column '{column}' of {table.name} holds '{cell}'. Use: {', '.join(allowed)}."
            )
    return cells
