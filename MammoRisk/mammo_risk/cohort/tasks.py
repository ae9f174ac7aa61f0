"""What a scoring process does. Each task writes its own results, so a kill loses none."""

import traceback
from pathlib import Path
from typing import Any

from latent_common.errors import InputError
from latent_common.files import OutputError, file_digest, writing
from latent_common.pictures import write_picture
from latent_common.progress import Monitor
from mammo_risk.analysis import analyze
from mammo_risk.cohort.records import EXPORTS, RECORDS, Entry, Record
from mammo_risk.density.model import load_density_model
from mammo_risk.images.labels import read_labels, write_labels
from mammo_risk.images.overlay import overlay_picture
from mammo_risk.images.reading import read_mammogram
from mammo_risk.scores import Scores
from mammo_risk.texture.model import load_texture_model


def start(monitor: Monitor) -> None:
    """Answered once the imports are done, so that a failure to start is blamed on no image."""


def score(
    monitor: Monitor,
    file: str,
    out: str,
    made_from: str,
    density_model: str,
    texture_model: str,
    spacing_mm: float | None,
    overlay: bool,
) -> None:
    """A fault of the image becomes its record. A fault of the run, such as a full disk, raises."""
    entry = Entry(Path(file), Path(out))
    if not (entry.out / RECORDS).is_dir():
        raise InputError(
            f"A worker cannot see {out}. All must share it, the images and the models."
        )
    if entry.is_done(made_from, overlay):  # By a cluster's worker that died before it could say so.
        return
    load_density_model(density_model)
    load_texture_model(texture_model)
    try:
        mammogram = read_mammogram(file, spacing_mm)
        analysis = analyze(mammogram, density_model, texture_model)
        # The labels get their name last: where they exist, so does everything else.
        with writing(entry.labels) as draft:
            entry.clear()
            write_labels(draft, analysis.labels, entry.file)
            if overlay:
                picture = overlay_picture(mammogram.pixels, analysis.labels, hide_lettering=True)
                write_picture(entry.overlay, picture, quickly=True)
            unsure, shape = analysis.density.unsure_percent, analysis.labels.shape
            entry.save(Record(made_from, analysis.scores, "", unsure, file_digest(draft), shape))
    except OutputError:
        raise
    except InputError as error:
        entry.refuse(str(error))
    except Exception as error:
        traceback.print_exc()
        entry.refuse(f"The image could not be scored: {type(error).__name__}.")


def export(
    monitor: Monitor, files: list[str], scores: list[dict[str, Any]], out: str, model: str
) -> dict[str, Any]:
    """One exam as DICOM, from the labels on disk: those edited since are a reader's correction."""
    from mammo_risk.export import Finding, export_dicom

    try:
        findings = []
        for file, stored in zip(files, scores, strict=True):
            entry, automatic = Entry(Path(file), Path(out)), Scores.from_json(stored)
            labels = read_labels(entry.labels, tuple(entry.record().shape))
            if entry.has_edited_labels():
                finding = Finding(entry.file, labels, automatic.of_labels(labels), automatic, model)
            else:
                finding = Finding(entry.file, labels, automatic, None, model)
            findings.append(finding)
        return {"written": [path.name for path in export_dicom(findings, Path(out, EXPORTS))]}
    except OutputError:
        raise
    except InputError as error:
        return {"refusal": str(error)}
    except Exception as error:
        traceback.print_exc()
        return {"refusal": f"Its tags cannot be used: {type(error).__name__}."}
