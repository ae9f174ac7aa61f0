"""From the command line's options to scans, tables and a mapped cohort."""

import sys
from argparse import Namespace

from latent_common.command_line import ProgressPrinter
from latent_common.errors import InputError
from latent_common.progress import Monitor
from latent_common.tables import read_table
from manifold_vae.clinical.matching import Match, match_subjects
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.model import BrainModel, load_model
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import SliceChoice

_COLUMN_OPTIONS = ("color", "label", "along", "predict")


def printing() -> Monitor:
    return Monitor(ProgressPrinter())


def choice_of(options: Namespace) -> SliceChoice:
    return SliceChoice(options.plane, options.position, "off" if options.no_align else "atlas")


def read_inputs(
    options: Namespace, choice: SliceChoice, canvas: Canvas | None = None
) -> tuple[Cohort, Match | None]:
    """The table is checked first, since reading scans can take minutes."""
    given = vars(options)
    table = read_table(options.table) if given.get("table") else None
    for value in filter(None, map(given.get, _COLUMN_OPTIONS)):
        for column in [value] if isinstance(value, str) else value:
            if table is None:
                raise InputError(f"'{column}' is a column of a table. Give the table with --table.")
            table.text(column)
            table.numbers(column)
    cohort = read_cohort(options.inputs, choice, printing(), canvas=canvas)
    for doubt in cohort.doubts:
        print(f"{'Skipped' if options.skip_doubtful else 'Doubtful'} {doubt}", file=sys.stderr)
    if options.skip_doubtful:
        cohort = Cohort([brain for brain in cohort.slices if not brain.doubts], cohort.refused)
    cohort.require(1, "This command")
    if table is None:
        return cohort, None
    match = match_subjects(subject_ids(cohort.sources), table, options.id_column)
    print(match)
    return cohort, match


def read_for_model(options: Namespace) -> tuple[BrainModel, Cohort, Match | None]:
    model = load_model(options.model)
    return model, *read_inputs(options, model.choice, model.canvas)
