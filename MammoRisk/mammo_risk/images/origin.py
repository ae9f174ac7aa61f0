"""Whose image a mammogram is, and which view. Light enough for a panel to import."""

import hashlib
import re
from dataclasses import dataclass, replace

LEFT, RIGHT = "L", "R"
SCREENING_VIEWS = ("CC", "MLO")
PROCESSED, RAW, SYNTHETIC = "processed", "raw", "synthetic"

_VIEWS = "MLO|XCCL|XCCM|XCC|CC|LMO|ML|LM|FB|SIO|ISO"
_SIDE_THEN_VIEW = re.compile(rf"(?<![A-Z])(LEFT|RIGHT|L|R)[ _.-]?({_VIEWS})(?![A-Z])")
_VIEW_ALONE = re.compile(r"(?<![A-Z])(MLO|CC)(?![A-Z])")
_SIDE_ALONE = re.compile(r"(?<![A-Z0-9])(LEFT|RIGHT|L|R)(?![A-Z0-9])")
_NO_ID = re.compile(r"0*|anon(ym\w*)?|unknown|none|null|na|noid|removed|deidentified|patient(id)?")


@dataclass(frozen=True)
class Origin:
    """An empty text means unknown. No field holds a name or a birth date."""

    patient: str = ""
    """Equal only for the same woman: see `patient_key`. Not for display."""
    patient_id: str = ""
    study: str = ""
    date: str = ""
    """Of the study, as YYYY-MM-DD."""
    acquired: str = ""
    """Sorts repeats of a view by time."""
    instance: str = ""
    """The SOP Instance UID."""
    side: str = ""
    view: str = ""
    side_source: str = ""
    view_source: str = ""
    """Each is `tags`, `table`, `name` or `pixels`."""
    chest_wall: str = ""
    """The edge of the stored image at which the chest wall lies: left, right, top or bottom."""
    kind: str = PROCESSED
    exclusions: tuple[str, ...] = ()
    """The flags that keep the image out of a woman's average."""

    @property
    def position(self) -> str:
        """Such as `RMLO`."""
        return self.side + self.view

    def completed(self, side: str, view: str, source: str) -> "Origin":
        """With the side and the view from a weaker source, where they are still unknown."""
        origin = replace(self, side=side, side_source=source) if side and not self.side else self
        return replace(origin, view=view, view_source=source) if view and not self.view else origin


def position_in(text: str) -> tuple[str, str]:
    """The side and the view that a description or a file name gives, as in `case7_RIGHT_CC`."""
    if found := _SIDE_THEN_VIEW.search(text.upper()):
        return found[1][0], found[2]
    if not (found := _VIEW_ALONE.search(text.upper())):
        return "", ""
    sides = {word[0] for word in _SIDE_ALONE.findall(text.upper())}
    return sides.pop() if len(sides) == 1 else "", found[1]


def patient_key(patient_id: str, study: str, *details: str) -> str:
    """A digest of the id and of the details that tell apart two women who share one.

    A missing id, or one that anonymisers give to everybody, holds for one study only; without a
    study too, the key is empty.
    """
    if _NO_ID.fullmatch(_letters(patient_id)):
        if not study:
            return ""
        patient_id = f"{patient_id} in {study}"
    return hashlib.sha256(ascii([patient_id, *map(_letters, details)]).encode()).hexdigest()[:20]


def shown_id(patient_id: str, name: str) -> str:
    """Nothing where the name was typed for the id. A pseudonym that serves as both has digits."""
    letters = _letters(patient_id)
    return "" if letters.isalpha() and letters == _letters(name) else patient_id


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
