"""One woman's files, from the disk to her exams and their report."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from latent_common.errors import InputError
from latent_common.files import find_files
from latent_common.progress import SILENT, Monitor
from mammo_risk.analysis import Analysis, analyze
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.density.model import load_density_model
from mammo_risk.exam import View, group_exams, prior_of, refuse_other_patients
from mammo_risk.images.reading import SUFFIXES, read_mammogram
from mammo_risk.report import write_report
from mammo_risk.texture.model import load_texture_model


def report_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    density_model: str | Path | None = None,
    texture_model: str | Path | None = None,
    spacing_mm: float | None = None,
    monitor: Monitor = SILENT,
) -> list[str]:
    """Write the HTML report of the latest exam, with the change from the one before.

    Returns the refusals.
    """
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{Path(out).name} must be named as a page, such as report.html.")
    cards = [
        load_density_model(density_model or DENSITY_MODEL).card,
        load_texture_model(texture_model or TEXTURE_MODEL).card,
    ]

    def analysis(path: Path) -> Analysis:
        return analyze(read_mammogram(path, spacing_mm), density_model, texture_model)

    def pixels_and_labels(view: View) -> tuple[np.ndarray, np.ndarray]:
        density = analysis(view.key).density
        return density.mammogram.pixels, density.labels

    views, refused = [], []
    for path in monitor.each("Scoring", find_files(inputs, SUFFIXES)):
        try:
            views.append(View(analysis(path).scores, path))
        except InputError as error:
            refused.append(f"{path}: {error}")
        _refuse_several_women(views)
    if not views:
        raise InputError(refused[0] if refused else "No image files were found.")
    exams = group_exams(views, untagged_together=True)
    exam, prior = exams[-1], prior_of(exams[-1], exams)
    write_report(out, exam, pixels_and_labels, cards, prior)
    unused = [view for other in exams if other not in (exam, prior) for view in other.views]
    return refused + [
        f"{view.key}: It is of neither the latest exam nor its prior." for view in unused
    ]


def _refuse_several_women(views: list[View]) -> None:
    refuse_other_patients(views)
    untagged = [view.origin.position for view in views if not view.origin.patient]
    if len(set(untagged)) < len(untagged):
        raise InputError(
            f"Two pictures show the {untagged[-1]} view, and no tag says that they are of one "
            "woman. Give one picture of each view."
        )
