"""A run's two tables: a row for each file, and a row for each exam of each woman."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path

from latent_common.files import is_dicom
from latent_common.tables import write_csv
from mammo_risk.cohort.results import Result, Results
from mammo_risk.exam import Average, Exam, prior_of
from mammo_risk.images.origin import LEFT, PROCESSED, RIGHT
from mammo_risk.scores import SCORE_COLUMNS, rounded

_ORIGIN_COLUMNS = ("patient_id", "date", "side", "view", "side_source", "view_source", "kind")
_IMAGE_COLUMNS = (
    *("file", "status", "message", *SCORE_COLUMNS, "labels", "overlay"),
    *("woman", *_ORIGIN_COLUMNS, "left_out_because", "doubt", "tone", "dense_agreement"),
)
_WOMAN_COLUMNS = (
    *("woman", "patient_id", "date", "views", *(field.name for field in fields(Average))),
    *("dense_estimate", "left_pmd_percent", "right_pmd_percent", "asymmetry_points"),
    *("prior_date", "change_points", "noise_points", "message", "first_file", "dense_agreement"),
)
_IDENTITY_COLUMNS = ("patient_name", "birth_date")


def write_scores(path: Path, results: Results) -> None:
    rows = (_image_row(results[index]) for index in range(len(results.files)))
    write_csv(path, rows, _IMAGE_COLUMNS)


def write_women(path: Path, results: Results, identify: bool) -> None:
    columns = _WOMAN_COLUMNS + _IDENTITY_COLUMNS if identify else _WOMAN_COLUMNS
    write_csv(path, _woman_rows(results, identify), columns)


def _image_row(result: Result) -> dict[str, object]:
    entry, scores, standing = result.entry, result.scores, result.standing
    if scores is None or standing is None:
        return {"file": str(entry.file), "status": "refused", "message": result.refusal}
    numbers = scores.as_row()
    return {
        "file": str(entry.file),
        "status": "ok",
        "message": numbers.pop("flags"),
        "labels": entry.relative(entry.labels),
        "overlay": entry.relative(entry.overlay) if entry.overlay.exists() else None,
        "tone": scores.tone,
        "dense_agreement": scores.dense_agreement,
        **numbers,
        **{name: getattr(scores.origin, name) for name in _ORIGIN_COLUMNS},
        **rounded(asdict(standing)),
    }


def _woman_rows(results: Results, identify: bool) -> Iterator[dict[str, object]]:
    for woman, exams in results.women():
        for exam in exams:
            first_file = results.files[exam.views[0].key]
            row = {"woman": woman, "first_file": str(first_file)}
            yield row | _exam_row(exam, exams) | (_identity(first_file) if identify else {})


def _exam_row(exam: Exam, exams: list[Exam]) -> dict[str, object]:
    left, right = (exam.breasts.get(side) for side in (LEFT, RIGHT))
    prior = prior_of(exam, exams)
    change = prior and exam.change_from(prior)
    notes = [
        f"{view.origin.position}: {reason}"
        for view in exam.views
        if (reason := exam.left_out_because(view))
    ]
    kinds = {view.origin.kind for view in exam.counted.values()} - {PROCESSED}
    notes += [f"Not validated on {kind} images." for kind in sorted(kinds)]
    return rounded(
        {
            "patient_id": exam.patient_id,
            "date": exam.date,
            "views": " ".join(exam.counted),
            **(asdict(exam.woman) if exam.woman else {}),
            "dense_estimate": exam.dense_estimate,
            "dense_agreement": exam.dense_agreement,
            "left_pmd_percent": left and left.pmd_percent,
            "right_pmd_percent": right and right.pmd_percent,
            "asymmetry_points": exam.asymmetry_points,
            "prior_date": change and change.prior_date,
            "change_points": change and change.points,
            "noise_points": change and change.noise_points,
            "message": " ".join([*notes, *(change.cautions if change else ())]),
        }
    )


def _identity(file: Path) -> dict[str, object]:
    """Read when asked for, so that no record need hold it."""
    from mammo_risk.images.dicom_tags import date, opening_dicom, text

    if not (file.is_file() and is_dicom(file)):
        return {}
    with opening_dicom(file) as tags:
        identity = text(tags, "PatientName"), date(tags, "PatientBirthDate")
    return dict(zip(_IDENTITY_COLUMNS, identity, strict=True))
