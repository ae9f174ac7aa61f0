"""The `mammo-risk` command. Each command imports its engine itself, so `--help` is instant."""

import argparse
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from latent_common import command_line
from latent_common.model_card import RESEARCH_NOTICE
from latent_common.progress import Monitor
from mammo_risk.bundled import DENSITY_MODEL, RECIPE_NAMES


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="mammo-risk", description=f"Mammographic density and texture. {RESEARCH_NOTICE}"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    score = commands.add_parser("score", help="segment and score mammograms")
    score.set_defaults(command=_score)
    report = commands.add_parser("report", help="write one woman's exam as a printable page")
    report.set_defaults(command=_report)
    report.add_argument("--out", type=Path, required=True, metavar="PAGE.html", help="to write")
    for command in (score, report):
        command.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, or a folder")
        command.add_argument(
            "--spacing", type=float, metavar="MM", help="overrides files' pixel size"
        )
    _add_cohort_options(score)

    density = commands.add_parser("train-density", help="train a density model on masks")
    density.set_defaults(command=_train_density)
    density.add_argument(
        "--fine-tune",
        nargs="?",
        const=DENSITY_MODEL,
        metavar="M",
        help="start from this model, or from the bundled one",
    )
    texture = commands.add_parser(
        "train-texture", help="train a texture model on cases and controls"
    )
    texture.set_defaults(command=_train_texture)
    evaluate = commands.add_parser("evaluate", help="measure models on your own cases")
    evaluate.set_defaults(command=_evaluate)

    for command in (density, texture, evaluate):
        command.add_argument("cases", nargs="+", metavar="CASES.csv", help="a list of images")
    for command in (density, texture):
        command_line.add_training_options(command, RECIPE_NAMES)
        command.add_argument(
            "--steps", type=command_line.whole_number, metavar="N", help="the length of each stage"
        )
    for command in (score, evaluate):
        command.add_argument("--out", type=Path, required=True, metavar="DIR", help="for results")
    for command in (score, report, evaluate):
        command.add_argument("--texture-model", metavar="M", help="instead of the bundled one")
    for command in (score, report, evaluate, texture):
        command.add_argument("--density-model", metavar="M", help="instead of the bundled one")
    return command_line.run(parser, arguments)


def _add_cohort_options(score: argparse.ArgumentParser) -> None:
    score.add_argument(
        "--overlays",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="write overlay pictures (the default)",
    )
    score.add_argument("--table", metavar="CASES.csv", help="each image's subject, side and view")
    switches = {
        "--folder-per-woman": "take the untagged pictures in each folder for one woman's exam",
        "--dicom": "also write DICOM Segmentations and reports, which name the patient",
        "--identify": "add names and birth dates to women.csv",
    }
    for switch, meaning in switches.items():
        score.add_argument(switch, action="store_true", help=meaning)
    where = score.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=command_line.whole_number, metavar="N", help="processes; default: all cores"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _monitor() -> Monitor:
    return Monitor(command_line.ProgressPrinter())


def _score(options: Namespace) -> int:
    from mammo_risk.batch import score_files

    models = options.density_model, options.texture_model
    names = ("table", "folder_per_woman", "dicom", "identify", "jobs", "scheduler")
    summary = score_files(
        *(options.inputs, options.out, *models, options.spacing, options.overlays, _monitor()),
        **{name: getattr(options, name) for name in names},
    )
    status = command_line.report_refusals(summary.refused)
    reused = f" ({summary.reused} in an earlier run)" if summary.reused else ""
    print(f"Scored {summary.scored} of {summary.images} images{reused}: {summary.scores}")
    print(f"By woman: {summary.women}\nTo review: {summary.review}")
    return status if summary.scored else command_line.NOTHING_DONE


def _report(options: Namespace) -> int:
    from mammo_risk.exam_files import report_files

    models = options.density_model, options.texture_model
    refused = report_files(options.inputs, options.out, *models, options.spacing, _monitor())
    print(f"Saved: {options.out}")
    return command_line.report_refusals(refused)


def _train_density(options: Namespace) -> int:
    command_line.refuse_to_overwrite(options)
    from mammo_risk.own_models import train_density

    return _train(train_density, options.fine_tune, options)


def _train_texture(options: Namespace) -> int:
    command_line.refuse_to_overwrite(options)
    from mammo_risk.own_models import train_texture

    return _train(train_texture, options.density_model, options)


def _train(train: Callable[..., Any], density_model: str | None, options: Namespace) -> int:
    from mammo_risk.cases import read_cases

    cases = read_cases(options.cases)
    model = train(cases, options.recipe, options.seed, density_model, _monitor(), options.steps)
    model.save(options.out)
    print(f"{model.card}\nSaved: {options.out}")
    return command_line.ALL_DONE


def _evaluate(options: Namespace) -> int:
    from mammo_risk.cases import read_cases
    from mammo_risk.evaluation import evaluate

    models = options.density_model, options.texture_model
    evaluation = evaluate(read_cases(options.cases), options.out, *models, _monitor())
    for name, estimate in evaluation.measures.items():
        print(f"{name}: {estimate}")
    print(f"Tables and plots: {options.out}")
    return command_line.report_refusals(evaluation.refused)
