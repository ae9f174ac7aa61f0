"""Telling the subject from a file's path or a volume's name."""

import re
from collections import Counter
from collections.abc import Sequence

from latent_common.pictures import PICTURE_SUFFIXES

VOLUME_SUFFIXES = (
    *(".nii.gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd"),
    *(".mgz", ".mgh", ".hdr", ".img", ".dcm"),
)
_BIDS = re.compile(r"(?<![a-z0-9])sub-[a-z0-9]+", re.IGNORECASE)
_OASIS = re.compile(r"OAS\d_\d+_MR\d+", re.IGNORECASE)
_REPEAT = r"(ses|run)-[a-z0-9]+"
# An OASIS visit, or a BIDS session or run with the rest of its name.
_VISIT = re.compile(rf"_MR\d+$|_MR_d\d+.*|_{_REPEAT}.*", re.IGNORECASE)
_ANONYMOUS = re.compile(r"anon(ymous|ymi[sz]ed)?|unknown|none|patient(_?id)?|0*", re.IGNORECASE)


def subject_ids(sources: Sequence[str]) -> list[str]:
    """A BIDS or OASIS id if there is one; else the file name, or the folder where names repeat."""
    paths = [_parts(source) for source in sources]
    ids = [_known_id(parts) for parts in paths]
    plain = [parts for parts, known in zip(paths, ids, strict=True) if not known]
    depth = _naming_depth(plain)
    return [
        known or parts[min(depth, len(parts) - 1)] for parts, known in zip(paths, ids, strict=True)
    ]


def people(sources: Sequence[str], patient_ids: Sequence[str] | None = None) -> list[str]:
    """Subject ids without the visit, so that one person's scans stay on one side of a split.

    Subjects who share a DICOM patient id are one person, who goes by the first one's name.
    """
    names = [_VISIT.sub("", subject).casefold() for subject in subject_ids(sources)]
    first_row: dict[str, int] = {}
    for row, patient in enumerate(map(str.strip, patient_ids or ())):
        if not _ANONYMOUS.fullmatch(patient):
            name, known_as = names[row], names[first_row.setdefault(patient, row)]
            if name != known_as:
                names = [known_as if other == name else other for other in names]
    return names


def _parts(source: str) -> list[str]:
    """From the file's name up, without the folders of sessions and runs, which name nobody."""
    name, *folders = re.split(r"[/\\]", _without_suffix(source))[::-1]
    return [name, *(part for part in folders if not re.fullmatch(_REPEAT, part, re.IGNORECASE))]


def _known_id(parts: Sequence[str]) -> str | None:
    found = (pattern.search(part) for part in parts for pattern in (_BIDS, _OASIS))
    return next((match.group() for match in found if match), None)


def _naming_depth(paths: Sequence[Sequence[str]]) -> int:
    """How far up the path the subjects are named: where the most different names are."""
    names = Counter(depth for depth, _ in {pair for parts in paths for pair in enumerate(parts)})
    return min(names, key=lambda depth: (-names[depth], depth), default=0)


def _without_suffix(source: str) -> str:
    suffix = next((s for s in VOLUME_SUFFIXES + PICTURE_SUFFIXES if source.lower().endswith(s)), "")
    return source[: len(source) - len(suffix)]
