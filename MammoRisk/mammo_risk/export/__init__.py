"""Results as DICOM: a Segmentation for each image, and a structured report for each exam."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydicom import Dataset
from pydicom.tag import Tag

from latent_common.errors import naming
from latent_common.files import writing
from mammo_risk.exam import View, group_exams
from mammo_risk.export.finding import Finding, read_source
from mammo_risk.export.segmentation import segmentation
from mammo_risk.export.structured_report import Segmented, structured_report

__all__ = ["Finding", "export_dicom"]


def export_dicom(findings: Sequence[Finding], out: str | Path) -> list[Path]:
    """Write new files into the folder `out`, or none if an image is refused."""
    views, documents = [], []
    for finding in findings:
        with naming(Path(finding.source)):
            source, origin = read_source(finding)
            # highdicom refuses some character sets, but archives may match a name by its bytes.
            alphabet = source.pop("SpecificCharacterSet", None)
            segments = _in_alphabet(segmentation(source, finding), alphabet)
        documents.append((origin.position or "image", segments))
        # A report belongs to one DICOM study, whatever a table said of the patient.
        scores = replace(finding.scores, origin=origin)
        views.append(View(scores, Segmented(source, segments, finding), finding.include))
    for exam in group_exams(views):
        alphabet = exam.views[0].key.segmentation.get(Tag("SpecificCharacterSet"))
        documents.append(("report", _in_alphabet(structured_report(exam), alphabet)))
    return [_save(document, name, Path(out)) for name, document in documents]


def _in_alphabet(document: Dataset, character_set: Any) -> Dataset:
    if character_set and character_set.value:
        document.SpecificCharacterSet = character_set.value
    return document


def _save(document: Dataset, name: str, folder: Path) -> Path:
    path = folder / f"{name}-{document.SOPInstanceUID[-12:]}.{document.Modality.lower()}.dcm"
    with writing(path) as draft:
        document.save_as(draft, enforce_file_format=True)
    return path
