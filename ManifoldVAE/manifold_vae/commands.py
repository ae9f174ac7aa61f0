"""What the commands that train, embed and map do."""

import re
import signal
import threading
from argparse import Namespace
from dataclasses import replace

from PIL import Image

from latent_common.command_line import (
    ALL_DONE,
    ProgressPrinter,
    refuse_to_overwrite,
    report_refusals,
)
from latent_common.errors import InputError
from latent_common.pictures import write_picture
from latent_common.progress import Monitor
from latent_common.statistics import as_rows
from latent_common.tables import write_csv
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.labels import Labels, labels_of, same_people
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.exploring.export import Results, write_columns
from manifold_vae.maps.cohort_map import code_columns
from manifold_vae.maps.grid import latent_grid
from manifold_vae.maps.plots import map_plot, tsne_title
from manifold_vae.maps.thumbnails import thumbnail_map
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import load_model, train_model
from manifold_vae.options import choice_of, printing, read_for_model, read_inputs
from manifold_vae.scans.cohort import Cohort
from manifold_vae.scans.contact_sheet import contact_sheet
from manifold_vae.vae.recipes import recipe_named

_PAPER_COLUMNS = ("Age", "MMSE", "CDR")


def run_sheet(options: Namespace) -> int:
    cohort, _ = read_inputs(options, choice_of(options))
    write_picture(options.out, Image.fromarray(contact_sheet(cohort.slices).picture))
    print(f"Contact sheet of {len(cohort.slices)} scans: {options.out}")
    return report_refusals(cohort.refused)


def run_train(options: Namespace) -> int:
    refuse_to_overwrite(options)
    choice, recipe = choice_of(options), recipe_named(options.recipe, options.iterations)
    cohort, match = read_inputs(options, choice)
    labels = None
    if match and options.label:
        labels = labels_of(match, options.label, options.classes).values
    interrupted = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        monitor = Monitor(ProgressPrinter(), interrupted.is_set)
        model = train_model(cohort, choice, options.latent, recipe, options.seed, monitor, labels)
    finally:
        signal.signal(signal.SIGINT, previous)
    model.save(options.out)
    print(f"{model.card}\nSaved: {options.out}")
    return report_refusals(cohort.refused)


def run_embed(options: Namespace) -> int:
    model, cohort, _ = read_for_model(options)
    names = {"file": cohort.sources, "subject": subject_ids(cohort.sources)}
    write_columns(options.out, names | code_columns(model.embed(cohort.slices)))
    print(f"Codes of {len(cohort.slices)} scans, by '{model.card.title}': {options.out}")
    return report_refusals(cohort.refused)


def run_grid(options: Namespace) -> int:
    model = load_model(options.model)
    write_picture(options.out, latent_grid(model, options.axes))
    print(f"Latent grid of '{model.card.title}': {options.out}")
    return ALL_DONE


def run_map(options: Namespace) -> int:
    model, cohort, match = read_for_model(options)
    groups = {}
    if match:
        columns = options.color or filter(None, map(match.table.find, _PAPER_COLUMNS))
        groups = {column: colour_groups(match.values(column)) for column in columns}
    mapped = map_cohort(model, cohort, options.seed, printing())
    results = Results({"map": mapped.columns()}, {"map": thumbnail_map(mapped)})
    for column, coloured in groups.items():
        plot = map_plot(tsne_title(column), mapped.points, mapped.names, coloured)
        results.figures["map-" + re.sub(r"\W", "_", column)] = [plot]
    print(*mapped.notes, f"Map by '{model.card.title}':", *results.write(options.out), sep="\n")
    return report_refusals(cohort.refused)


def run_evaluate(options: Namespace) -> int:
    from manifold_vae.evaluation import cross_validate

    if bool(options.predict) != bool(options.table):
        raise InputError("--table and --predict go together.")
    choice = choice_of(options)
    recipe = recipe_named(options.recipe, options.iterations)
    cohort, match = read_inputs(options, choice)
    targets = None
    if match:
        targets = match.numbers(options.predict)
        cohort = _joined_by_rows(cohort, labels_of(match, options.predict))
    monitor = printing()
    measures = cross_validate(
        cohort, choice, options.latent, recipe, targets, options.seed, monitor
    )
    write_csv(options.out / "measures.csv", as_rows(measures))
    for name, estimate in measures.items():
        print(f"{name}: {estimate}")
    return report_refusals(cohort.refused)


def _joined_by_rows(cohort: Cohort, labels: Labels) -> Cohort:
    """Scans that share a row of the table are of one person, and must share a fold."""
    pairs = zip(cohort.slices, same_people(cohort.people, labels), strict=True)
    return Cohort([replace(brain, patient_id=f"p{n}") for brain, n in pairs], cohort.refused)
