"""The report of an exam: one printable HTML page that needs no other file."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np

from latent_common.files import writing
from latent_common.model_card import RESEARCH_NOTICE, ModelCard
from mammo_risk import summary
from mammo_risk.exam import Exam, View
from mammo_risk.images.origin import RIGHT
from mammo_risk.images.overlay import overlay_picture
from mammo_risk.scores import Scores

PixelsAndLabels = Callable[[View], tuple[np.ndarray, np.ndarray]]

_MOST_PICTURES = 4
_PICTURE_HEIGHT = 560
_STYLE = """
@page { margin: 12mm }
body { font: 9pt/1.3 sans-serif; color: #111; max-width: 186mm; margin: 0 auto }
@media screen { body { padding: 10mm } }
h1 { font-size: 15pt; margin: 0 }
h2 { font-size: 10.5pt; margin: 3mm 0 1mm }
p, ul { margin: 1mm 0 }
ul { padding-left: 5mm; font-size: 8pt }
td { white-space: pre-line }
table { border-collapse: collapse; margin: 2mm 0 }
th { text-align: left; white-space: nowrap; vertical-align: top; padding-right: 4mm }
.views { width: 100% }
.views th, .views td { text-align: right; padding: .4mm 1mm; border-bottom: .2mm solid #bbb }
.views tr > :first-child { text-align: left }
.pictures { display: flex; justify-content: center; background: #000; print-color-adjust: exact }
figure { flex: 0 1 25%; min-width: 0; margin: 0; color: #fff; text-align: center }
img { display: block; width: 100%; height: 64mm; object-fit: contain; object-position: left }
.right img { object-position: right }
.cards { display: flex; gap: 5mm }
.cards p { flex: 1; white-space: pre-line }
.cards, .small { font-size: 7pt; overflow-wrap: anywhere }
"""


def write_report(
    path: str | Path,
    exam: Exam,
    read: PixelsAndLabels,
    cards: Sequence[ModelCard],
    prior: Exam | None = None,
    automatic: Mapping[View, Scores] | None = None,
    title: str = "",
) -> None:
    """`automatic` has the models' own scores of the views that a reader has corrected.

    The page is headed by the patient id and the date, or without tags by `title`.
    """
    automatic = automatic or {}
    views = summary.in_hanging_order(exam)
    hung = [view for view in views if view in exam.hanging.values()][:_MOST_PICTURES]
    patient = exam.patient_id and f"Patient ID {exam.patient_id}"
    heading = ", ".join(filter(None, (patient, exam.date))) or title
    findings = {
        "Percent density": summary.density_text(exam),
        "Dense or not": summary.estimate_text(exam),
        "Breasts": summary.breasts_text(exam),
        "Asymmetry": summary.asymmetry_text(exam),
        "Change": summary.change_text(exam, prior),
        "Texture score": summary.texture_text(exam),
    }
    lines = [_cells("th", [name]) + _cells("td", [text]) for name, text in findings.items()]
    rows = [_cells("td", summary.view_row(exam, view, automatic.get(view))) for view in views]
    corrected = ", ".join(view.origin.position or "?" for view in views if view in automatic)
    flags = [f"{corrected}: Corrected by the reader."] if corrected else []
    flags += summary.flag_lines(exam)
    page = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>Mammographic density</title>
<style>{_STYLE}</style>
<h1>Mammographic density</h1>
<p>{escape(heading)}</p>
<p><b>{RESEARCH_NOTICE}</b></p>
<div class="pictures">{"".join(_figure(view, *read(view)) for view in hung)}</div>
<p class="small">Dense tissue is red and the pectoral muscle is outlined in blue. Percent density
(PMD) is the dense share of the breast without the muscle. The pictures are not to one scale.</p>
<table>{_rows(lines)}</table>
<table class="views">{_rows([_cells("th", summary.VIEW_COLUMNS), *rows])}</table>
<h2>Flags</h2>
<ul>{_cells("li", flags or ["None."])}</ul>
<h2>Models</h2>
<div class="cards">{_cells("p", list(map(str, cards)) or ["Not recorded."])}</div>
</html>
"""
    with writing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _cells(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _rows(rows: Iterable[str]) -> str:
    return "".join(f"<tr>{row}</tr>" for row in rows)


def _figure(view: View, pixels: np.ndarray, labels: np.ndarray) -> str:
    """Cut to the breast, with a right one facing left, so that the two are back to back."""
    origin = view.origin
    if origin.chest_wall in ("top", "bottom"):
        pixels, labels = pixels.T, labels.T
    if (origin.chest_wall in ("right", "bottom")) != (origin.side == RIGHT):
        pixels, labels = pixels[:, ::-1], labels[:, ::-1]
    if labels.any():
        lines = (np.flatnonzero(labels.any(axis=axis)) for axis in (1, 0))
        box = tuple(slice(at[0], at[-1] + 1) for at in lines)
        pixels, labels = pixels[box], labels[box]
    picture = overlay_picture(pixels, labels, _PICTURE_HEIGHT, hide_lettering=True)
    picture.save(stream := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    caption = escape(f"{origin.position} {view.scores.pmd_percent:.1f} %")
    return (
        f'<figure class="{"right" if origin.side == RIGHT else "left"}">'
        f'<img alt="{caption}" src="data:image/jpeg;base64,'
        f'{base64.b64encode(stream.getvalue()).decode()}"><figcaption>{caption}</figcaption></figure>'
    )
