"""The `manifold-vae` command. Its engine is imported after parsing, so `--help` is instant."""

import argparse
import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from latent_common import command_line
from latent_common.command_line import whole_number
from latent_common.model_card import RESEARCH_NOTICE
from manifold_vae.bundled import DEFAULT_LATENT, DEMONSTRATION_MODELS, RECIPE_NAMES
from manifold_vae.scans.slicing import PLANES

# Each command's purpose, and what it writes.
_COMMANDS = {
    "sheet": ("draw the slices that training would use, with doubtful ones marked", "SHEET.png"),
    "train": ("train a VAE; Ctrl+C stops and keeps the best model", None),
    "embed": ("write each scan's posterior mean", "CODES.csv"),
    "grid": ("draw the latent grid", "GRID.png"),
    "map": ("draw the t-SNE map", "DIR"),
    "morph": ("morph a subject into another, or along a column of a table", "DIR"),
    "project": ("place new scans on a cohort's map, and flag those unlike it", "DIR"),
    "predict": ("predict a column from the codes, cross-validated by person", "DIR"),
    "compare": ("compare a model with PCA, Isomap, LLE and Laplacian eigenmaps", "DIR"),
    "evaluate": ("train five models, and compare them with PCA on unseen people", "DIR"),
}
_EXPLORING = "morph project predict compare"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="manifold-vae", description=f"Manifold learning on brain MRI. {RESEARCH_NOTICE}"
    )
    parser.set_defaults(command=_dispatch)
    subparsers = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    commands = {}
    for name, (purpose, out) in _COMMANDS.items():
        commands[name] = subparsers.add_parser(name, help=purpose, description=purpose)
        if out:
            commands[name].add_argument("--out", type=Path, required=True, metavar=out)
    command_line.add_training_options(commands["train"], RECIPE_NAMES)
    _add_options(commands)
    return command_line.run(parser, arguments)


def _add_options(commands: dict[str, argparse.ArgumentParser]) -> None:
    def add(names: str, flag: str, note: str, **how: Any) -> None:
        for name in names.split():
            commands[name].add_argument(flag, help=note, **how)

    number = {"type": whole_number, "metavar": "N"}
    switch, column = {"action": "store_true"}, {"metavar": "COLUMN"}
    reading = f"sheet train embed evaluate map {_EXPLORING}"
    add(reading, "inputs", "a file or a folder", nargs="+", metavar="INPUT")
    add(reading, "--skip-doubtful", "leave out the scans that `sheet` marks", **switch)
    for names, latent in ((f"embed map {_EXPLORING}", DEFAULT_LATENT), ("grid", 2)):
        note = f"default: the demonstration model of latent size {latent}"
        add(names, "--model", note, default=DEMONSTRATION_MODELS[latent], metavar="M")
    add(f"evaluate map {_EXPLORING}", "--seed", "default: 0", default=0, **number)

    training = "train evaluate predict"
    cutting = f"sheet {training}"
    add(cutting, "--plane", "`volume` takes whole volumes", choices=PLANES, default="axial")
    add(cutting, "--position", "0 to 1 across the atlas", type=float, default=0.5)
    add(cutting, "--no-align", "cut the scans as they are stored", **switch)
    add(training, "--latent", f"default: {DEFAULT_LATENT}", default=DEFAULT_LATENT, **number)
    add(training, "--iterations", "default: the recipe's", **number)
    add("evaluate predict", "--recipe", "how to train", choices=RECIPE_NAMES, default="default")

    tabled = "train evaluate map morph predict compare"
    add(tabled, "--table", "a clinical table: CSV, TSV or xlsx", metavar="T")
    add(tabled, "--id-column", "default: the best match", **column)
    add("train", "--label", "let this column shape the codes; rows may lack it", **column)
    add("evaluate compare", "--predict", "a column of the table", **column)
    add("predict", "--column", "the column to predict", required=True, dest="predict", **column)
    add("train predict compare", "--classes", "take its numbers as classes", **switch)
    note = "train with the labels, anew in each fold, instead of using --model"
    add("predict", "--labels-in-training", note, **switch)
    add("predict", "--overwrite", "replace the model that DIR already holds", **switch)

    note = "principal axes, from 1"
    add("grid", "--axes", note, type=int, nargs=2, default=(1, 2), metavar=("RIGHT", "UP"))
    add("map", "--color", "repeatable", action="append", default=[], **column)
    add("project", "--new", "the scans to place", nargs="+", required=True, metavar="NEW")
    add("predict", "--new", "scans to apply it to", nargs="+", metavar="NEW")
    add("morph", "--subject", "where the morph starts", required=True, metavar="ID")
    way = commands["morph"].add_mutually_exclusive_group(required=True)
    way.add_argument("--to", metavar="ID", help="the subject at which it ends")
    way.add_argument("--along", metavar="COLUMN", help="a numeric column of the table")
    add("morph", "--change", "by how much the column changes", type=float, metavar="AMOUNT")


def _dispatch(options: argparse.Namespace) -> int:
    package = "manifold_vae.exploring" if options.name in _EXPLORING.split() else "manifold_vae"
    return getattr(importlib.import_module(f"{package}.commands"), f"run_{options.name}")(options)
