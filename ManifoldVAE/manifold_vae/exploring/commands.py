"""What the commands that explore a map do. The same scans, model and seed give the same map."""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from latent_common.command_line import refuse_to_overwrite, report_refusals
from latent_common.errors import InputError
from latent_common.files import writing
from latent_common.itk_files import to_image
from latent_common.statistics import as_rows
from manifold_vae.clinical.labels import labels_of
from manifold_vae.exploring.columns import predict_column, predict_with_labels_in_training
from manifold_vae.exploring.comparison import compare
from manifold_vae.exploring.export import Columns, Results, as_columns
from manifold_vae.exploring.morphing import morph_along, morph_between
from manifold_vae.exploring.projection import project
from manifold_vae.exploring.results import Row, Rule
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.plates import morph_plate, projection_plate
from manifold_vae.maps.plots import map_plot, tsne_title, with_new_scans
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import BrainModel
from manifold_vae.options import choice_of, printing, read_for_model, read_inputs
from manifold_vae.scans.cohort import read_cohort
from manifold_vae.vae.recipes import recipe_named


def run_morph(options: Namespace) -> int:
    if options.along and options.change is None:
        raise InputError(f"Say with --change by how much {options.along} should change.")
    model, cohort, match = read_for_model(options)
    mapped = map_cohort(model, cohort, options.seed, printing())
    if match and options.along:
        morph = morph_along(model, mapped, options.subject, match, options.along, options.change)
    else:
        morph = morph_between(model, mapped, options.subject, options.to)
    frames = {f"frame-{index:02}": frame for index, frame in enumerate(morph.frames)}
    for name, image in (frames | {"difference": morph.differences[-1]}).items():
        _write_volume(model, image, options.out / f"{name}.nrrd")
    table: Columns = {"frame": list(frames), morph.index_name: morph.index}
    plate = morph_plate(morph.title, morph.index_name, morph.index, morph.frames)
    _write(morph, Results({"morph": table}, plates={"morph": plate}), options.out)
    return report_refusals(cohort.refused)


def run_project(options: Namespace) -> int:
    model, cohort, _ = read_for_model(options)
    mapped = map_cohort(model, cohort, options.seed, printing())
    return report_refusals(cohort.refused + _project_new(options, model, mapped))


def run_predict(options: Namespace) -> int:
    if options.labels_in_training:
        file = options.out / "model.safetensors"
        refuse_to_overwrite(Namespace(out=file, overwrite=options.overwrite))
        choice, recipe = choice_of(options), recipe_named(options.recipe, options.iterations)
        cohort, match = read_inputs(options, choice)
    else:
        model, cohort, match = read_for_model(options)
    assert match is not None
    labels = labels_of(match, options.predict, options.classes)
    if options.labels_in_training:
        model, mapped, prediction = predict_with_labels_in_training(
            cohort, labels, choice, options.latent, recipe, options.seed, printing()
        )
        model.save(file)
    else:
        mapped = map_cohort(model, cohort, options.seed, printing())
        prediction = predict_column(model, mapped, labels, options.seed, printing())
    tables = {"prediction": prediction.rows, "measures": as_rows(prediction.measures)}
    results = Results(
        {name: as_columns(rows) for name, rows in tables.items()},
        figures={"prediction": [prediction.plot]},
    )
    _write(prediction, results, options.out)
    refused = _project_new(options, model, mapped, prediction.rule) if options.new else []
    return report_refusals(cohort.refused + refused)


def run_compare(options: Namespace) -> int:
    model, cohort, match = read_for_model(options)
    mapped = map_cohort(model, cohort, options.seed, printing())
    made = compare(model, mapped, match, options.predict, options.classes, options.seed, printing())
    results = Results({"comparison": as_columns(made.rows)}, figures={"comparison": made.plots})
    _write(made, results, options.out)
    return report_refusals(cohort.refused)


def _project_new(
    options: Namespace, model: BrainModel, mapped: CohortMap, rule: Rule | None = None
) -> list[str]:
    """Returns the new scans that were refused."""
    new = read_cohort(options.new, model.choice, printing(), canvas=model.canvas)
    rows: list[Row] = []
    plates = {}
    for made, source in zip(project(model, mapped, new, rule), new.sources, strict=True):
        name = f"{len(rows) + 1}-" + re.sub(r"[^\w-]", "_", made.subject)
        _write_volume(model, made.reconstruction, options.out / f"{name}-reconstruction.nrrd")
        _write_volume(model, made.residual, options.out / f"{name}-residual.nrrd")
        plates[name] = projection_plate(made.subject, made.image, made.reconstruction)
        rows.append({"file": source, **made.row()})
        print(made)
    table, plot = as_columns(rows), map_plot(tsne_title(None), mapped.points, mapped.names)
    figures = {"projection": [with_new_scans(plot, table)]}
    results = Results({"projection": table}, figures=figures, plates=plates)
    _write(f"Projected {len(rows)}.", results, options.out)
    return new.refused


def _write(summary: object, results: Results, folder: Path) -> None:
    results.write(folder)
    print(f"{summary}\nWritten to {folder}")


def _write_volume(model: BrainModel, image: np.ndarray, path: Path) -> None:
    volume = to_image(np.array(image, ndmin=3), model.canvas.index_to_lps(model.choice))
    with writing(path) as draft:
        sitk.WriteImage(volume, draft, useCompression=True)
