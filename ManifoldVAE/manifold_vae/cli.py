"""The `manifold-vae` command. Its engine is imported after parsing, so `--help` is instant."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from latent_common import command_line
from latent_common.command_line import whole_number
from latent_common.model_card import RESEARCH_NOTICE
from manifold_vae.bundled import DEFAULT_LATENT, DEMONSTRATION_MODELS, RECIPE_NAMES
from manifold_vae.scans.slicing import PLANES


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="manifold-vae", description=f"Manifold learning on brain MRI. {RESEARCH_NOTICE}"
    )
    parser.set_defaults(command=_dispatch)
    commands = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    train = commands.add_parser("train", help="train a VAE; Ctrl+C stops and keeps the best model")
    embed = commands.add_parser("embed", help="write each scan's posterior mean")
    grid = commands.add_parser("grid", help="draw the latent grid")
    map_ = commands.add_parser("map", help="draw the t-SNE map")
    evaluate = commands.add_parser("evaluate", help="compare the VAE with PCA in five folds")

    for command in (train, embed, map_, evaluate):
        command.add_argument("inputs", nargs="+", metavar="INPUT", help="a file or a folder")
    command_line.add_training_options(train, RECIPE_NAMES)
    for command, name in (
        (embed, "CODES.csv"),
        (grid, "GRID.png"),
        (map_, "DIR"),
        (evaluate, "DIR"),
    ):
        command.add_argument("--out", type=Path, required=True, metavar=name)
    for command, latent in ((embed, 120), (grid, 2), (map_, 120)):
        note = f"default: the demonstration model of latent size {latent}"
        command.add_argument(
            "--model", default=DEMONSTRATION_MODELS[latent], metavar="M", help=note
        )
    for command in (train, evaluate):
        command.add_argument("--latent", type=whole_number, default=DEFAULT_LATENT, metavar="N")
        command.add_argument(
            "--iterations", type=whole_number, metavar="N", help="not the recipe's"
        )
        command.add_argument("--plane", choices=PLANES, default="axial")
        command.add_argument("--position", type=float, default=0.5, help="0 to 1 across the volume")
    for command in (train, map_, evaluate):
        command.add_argument("--table", metavar="T", help="a clinical table: CSV, TSV or xlsx")
        command.add_argument("--id-column", metavar="COLUMN", help="default: the best match")
    for command in (map_, evaluate):
        command.add_argument("--seed", type=whole_number, default=0, metavar="N")
    grid.add_argument("--axes", type=int, nargs=2, default=(1, 2), metavar=("RIGHT", "UP"))
    map_.add_argument("--color", action="append", default=[], metavar="COLUMN", help="repeatable")
    evaluate.add_argument("--recipe", choices=RECIPE_NAMES, default="default")
    evaluate.add_argument("--predict", metavar="COLUMN", help="a numeric column of the table")
    return command_line.run(parser, arguments)


def _dispatch(options: argparse.Namespace) -> int:
    from manifold_vae import commands

    return getattr(commands, f"run_{options.name}")(options)
