"""What the ManifoldVAE module asks of its worker. Dataclasses arrive as dictionaries."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError
from latent_common.progress import Monitor
from latent_common.tables import Table
from manifold_vae.clinical.labels import Labels, labels_of
from manifold_vae.clinical.matching import Match, match_subjects
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.exploring import columns, comparison, morphing, projection
from manifold_vae.exploring.export import Results
from manifold_vae.exploring.results import Morph, Prediction, Projection, Rule
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.grid import code_at, latent_grid
from manifold_vae.maps.images import as_bytes
from manifold_vae.maps.thumbnails import thumbnail_map
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import BrainModel, load_model, train_model
from manifold_vae.scans.aligning import cut_aligned
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.contact_sheet import contact_sheet
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.scans.volume import Volume
from manifold_vae.vae.recipes import Recipe, recipe_named

Message = dict[str, Any]
Inputs = Message
"""Volumes `loaded` in Slicer, those `refused` there, `paths` to read, sources to do `without`."""
Column = Message
"""A `table`, a column's `name`, the `id_column`, and whether to take it `as_classes`."""


def cut(monitor: Monitor, scans: list[Message], choice: Message) -> list[Message]:
    """The `slice` of each loaded volume that must be aligned, or its `refusal`."""

    def one(scan: Message) -> Message:
        try:
            volume = Volume(**scan["volume"])
            return {"slice": vars(cut_aligned(scan["source"], volume, SliceChoice(**choice)))}
        except InputError as error:
            return {"refusal": f"{scan['source']}: {error}"}

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(one, scans))


def sheet(monitor: Monitor, inputs: Inputs, choice: Message) -> Message:
    cohort = _cohort(inputs, SliceChoice(**choice), monitor)
    cohort.require(1, "A contact sheet")
    doubts = {brain.source: " ".join(brain.doubts) for brain in cohort.slices}
    picture = contact_sheet(cohort.slices).picture
    return {"picture": picture, "doubts": doubts, "refused": cohort.refused}


def train(
    monitor: Monitor, inputs: Inputs, settings: Message, column: Column | None, out: str
) -> Message:
    choice, latent, recipe, seed = _training(**settings)
    cohort = _cohort(inputs, choice, monitor)
    labels = _cohort_labels(cohort, column).values if column else None
    train_model(cohort, choice, latent, recipe, seed, monitor, labels).save(out)
    return _remarks(cohort)


def grid(monitor: Monitor, model: str, axes: tuple[int, int]) -> np.ndarray:
    monitor.report("Generating", 0)
    return as_bytes(latent_grid(load_model(model), axes))


def generate(monitor: Monitor, model: str, steps: list[float]) -> Message:
    loaded = load_model(model)
    return _placed(loaded, loaded.generate(code_at(loaded, steps)[None])[0])


def embed(monitor: Monitor, model: str, inputs: Inputs) -> Message:
    loaded = load_model(model)
    cohort = _cohort(inputs, loaded.choice, monitor, loaded.canvas)
    cohort.require(1, "Embedding")
    codes = loaded.embed(cohort.slices)
    return {"subjects": subject_ids(cohort.sources), "codes": codes, **_remarks(cohort)}


def make_map(monitor: Monitor, model: str, inputs: Inputs, seed: int) -> Message:
    loaded = load_model(model)
    cohort = _cohort(inputs, loaded.choice, monitor, loaded.canvas)
    return _drawn(map_cohort(loaded, cohort, seed, monitor), cohort)


def morph_between(monitor: Monitor, model: str, mapped: Message, start: str, end: str) -> Message:
    loaded = load_model(model)
    return _placed(loaded, morphing.morph_between(loaded, CohortMap(**mapped), start, end))


def morph_along(
    monitor: Monitor, model: str, mapped: Message, start: str, column: Column, change: float
) -> Message:
    loaded, match = load_model(model), _match(mapped["subjects"], column)
    morph = morphing.morph_along(loaded, CohortMap(**mapped), start, match, column["name"], change)
    return _placed(loaded, morph)


def project(
    monitor: Monitor, model: str, mapped: Message, inputs: Inputs, rule: Message | None
) -> Message:
    loaded = load_model(model)
    new = _cohort(inputs, loaded.choice, monitor, loaded.canvas)
    if len(new.slices) > 1:
        raise InputError(f"Project one scan at a time; this is {len(new.slices)} scans.")
    (made,) = projection.project(loaded, CohortMap(**mapped), new, Rule(**rule) if rule else None)
    return _placed(loaded, made)


def predict(monitor: Monitor, model: str, mapped: Message, column: Column, seed: int) -> Prediction:
    labels = _labels(mapped["subjects"], column)
    return columns.predict_column(load_model(model), CohortMap(**mapped), labels, seed, monitor)


def train_and_predict(
    monitor: Monitor, inputs: Inputs, settings: Message, column: Column, out: str
) -> Message:
    choice, latent, recipe, seed = _training(**settings)
    cohort = _cohort(inputs, choice, monitor)
    model, mapped, prediction = columns.predict_with_labels_in_training(
        cohort, _cohort_labels(cohort, column), choice, latent, recipe, seed, monitor
    )
    model.save(out)
    return {"prediction": prediction, **_drawn(mapped, cohort)}


def compare(
    monitor: Monitor, model: str, mapped: Message, column: Column | None, seed: int
) -> Message:
    from manifold_vae.maps.drawing import plots_picture

    match = _match(mapped["subjects"], column) if column else None
    name, as_classes = (column["name"], column["as_classes"]) if column else (None, False)
    made = comparison.compare(
        load_model(model), CohortMap(**mapped), match, name, as_classes, seed, monitor
    )
    return {"comparison": made, "picture": plots_picture(made.plots)}


def export(monitor: Monitor, results: Message, folder: str) -> list[Path]:
    monitor.report("Exporting", 0)
    return Results.from_dict(results).write(Path(folder))


def _cohort(
    inputs: Inputs, choice: SliceChoice, monitor: Monitor, canvas: Canvas | None = None
) -> Cohort:
    loaded = [scan for scan in inputs["loaded"] if "refusal" not in scan]
    read = read_cohort(
        inputs["paths"], choice, monitor, loaded=loaded, canvas=canvas, without=inputs["without"]
    )
    read.refused[:0] = inputs["refused"] + [
        s["refusal"] for s in inputs["loaded"] if "refusal" in s
    ]
    return read


def _training(
    choice: Message, latent: int, recipe: str, iterations: int | None, seed: int
) -> tuple[SliceChoice, int, Recipe, int]:
    return SliceChoice(**choice), latent, recipe_named(recipe, iterations), seed


def _match(subjects: list[str], column: Column) -> Match:
    return match_subjects(subjects, Table(**column["table"]), column["id_column"])


def _labels(subjects: list[str], column: Column) -> Labels:
    return labels_of(_match(subjects, column), column["name"], column["as_classes"])


def _cohort_labels(cohort: Cohort, column: Column) -> Labels:
    cohort.require(1, "Training")
    return _labels(subject_ids(cohort.sources), column)


def _remarks(cohort: Cohort) -> Message:
    return {"refused": cohort.refused, "doubts": cohort.doubts}


def _drawn(mapped: CohortMap, cohort: Cohort) -> Message:
    return {"map": mapped, "thumbnails": thumbnail_map(mapped), **_remarks(cohort)}


def _placed(model: BrainModel, result: np.ndarray | Morph | Projection) -> Message:
    """With what Slicer needs to show the images the right way round."""
    plane = "axial" if model.canvas.depth else model.choice.plane
    place = {"to_lps": model.canvas.index_to_lps(model.choice), "plane": plane}
    return {"result": result, "place": place}
