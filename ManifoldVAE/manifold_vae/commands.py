"""What each `manifold-vae` command does."""

import re
import signal
import threading
from argparse import Namespace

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
from latent_common.tables import read_table, write_csv
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.matching import Match, match_subjects
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.maps.grid import latent_grid
from manifold_vae.maps.thumbnails import thumbnail_map
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import load_model, train_model
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.recipes import recipe_named

_PAPER_COLUMNS = ("Age", "MMSE", "CDR")


def run_train(options: Namespace) -> int:
    refuse_to_overwrite(options)
    choice = SliceChoice(options.plane, options.position)
    recipe = recipe_named(options.recipe, options.iterations)
    cohort, _ = _read(options, choice)
    interrupted = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        monitor = Monitor(ProgressPrinter(), interrupted.is_set)
        model = train_model(cohort, choice, options.latent, recipe, options.seed, monitor)
    finally:
        signal.signal(signal.SIGINT, previous)
    model.save(options.out)
    print(f"{model.card}\nSaved: {options.out}")
    return report_refusals(cohort.refused)


def run_embed(options: Namespace) -> int:
    model = load_model(options.model)
    cohort, _ = _read(options, model.choice)
    rows = zip(_names(cohort), model.embed(cohort.slices), strict=True)
    write_csv(options.out, [row | {f"z{i}": z for i, z in enumerate(code)} for row, code in rows])
    print(f"Codes of {len(cohort.slices)} scans, by '{model.card.title}': {options.out}")
    return report_refusals(cohort.refused)


def run_grid(options: Namespace) -> int:
    model = load_model(options.model)
    write_picture(options.out, latent_grid(model, options.axes))
    print(f"Latent grid of '{model.card.title}': {options.out}")
    return ALL_DONE


def run_map(options: Namespace) -> int:
    from manifold_vae.maps.plot import plot_map

    if options.color and not options.table:
        raise InputError("--color names a column of a table. Give the table with --table.")
    model = load_model(options.model)
    cohort, match = _read(options, model.choice)
    groups = {}
    if match:
        columns = options.color or filter(None, map(match.table.find, _PAPER_COLUMNS))
        groups = {column: colour_groups(match.values(column)) for column in columns}
    mapped = map_cohort(model, cohort, options.seed)
    rows = zip(_names(cohort), mapped.points, strict=True)
    write_csv(options.out / "map.csv", [row | {"x": x, "y": y} for row, (x, y) in rows])
    write_picture(
        options.out / "map.png", thumbnail_map(mapped.points, cohort.slices, model.canvas)
    )
    print(*mapped.notes, f"Map by '{model.card.title}': {options.out / 'map.png'}", sep="\n")
    for column, coloured in groups.items():
        path = options.out / ("map-" + re.sub(r"\W", "_", column) + ".png")
        plot_map(mapped.points, coloured, column, path)
        print(f"Map coloured by {column}: {path}")
    return report_refusals(cohort.refused)


def run_evaluate(options: Namespace) -> int:
    from manifold_vae.evaluation import cross_validate

    if bool(options.predict) != bool(options.table):
        raise InputError("--table and --predict go together.")
    choice = SliceChoice(options.plane, options.position)
    recipe = recipe_named(options.recipe, options.iterations)
    cohort, match = _read(options, choice)
    targets = match.numbers(options.predict) if match else None
    monitor = Monitor(ProgressPrinter())
    measures = cross_validate(
        cohort, choice, options.latent, recipe, targets, options.seed, monitor
    )
    write_csv(options.out / "measures.csv", as_rows(measures))
    for name, estimate in measures.items():
        print(f"{name}: {estimate}")
    return report_refusals(cohort.refused)


def _read(options: Namespace, choice: SliceChoice) -> tuple[Cohort, Match | None]:
    table = read_table(options.table) if getattr(options, "table", None) else None
    cohort = read_cohort(options.inputs, choice, Monitor(ProgressPrinter()))
    cohort.require(1, "This command")
    if table is None:
        return cohort, None
    match = match_subjects(subject_ids(cohort.sources), table, options.id_column)
    print(match)
    return cohort, match


def _names(cohort: Cohort) -> list[dict[str, object]]:
    pairs = zip(cohort.sources, subject_ids(cohort.sources), strict=True)
    return [{"file": source, "subject": subject} for source, subject in pairs]
