"""The `mammo-risk` command. Each command imports its engine itself, so `--help` is instant."""

import argparse
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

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
    score.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, or a folder to search")
    score.add_argument("--spacing", type=float, metavar="MM", help="pixel size; overrides files'")
    score.add_argument("--overlays", action="store_true", help="also write overlay pictures")

    density = commands.add_parser("train-density", help="train a density model on masks")
    density.set_defaults(command=_train_density)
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
    for command in (score, evaluate):
        command.add_argument("--out", type=Path, required=True, metavar="DIR", help="for results")
        command.add_argument("--texture-model", metavar="M", help="instead of the bundled one")
    for command in (score, evaluate, texture):
        command.add_argument("--density-model", metavar="M", help="instead of the bundled one")
    return command_line.run(parser, arguments)


def _monitor() -> Monitor:
    return Monitor(command_line.ProgressPrinter())


def _score(options: Namespace) -> int:
    from mammo_risk.batch import score_files

    models = options.density_model, options.texture_model
    rows = score_files(
        options.inputs, options.out, *models, options.spacing, options.overlays, _monitor()
    )
    refused = [f"{row['file']}: {row['message']}" for row in rows if row["status"] != "ok"]
    status = command_line.report_refusals(refused)
    print(f"Scored {len(rows) - len(refused)} of {len(rows)} images: {options.out / 'scores.csv'}")
    return command_line.NOTHING_DONE if len(refused) == len(rows) else status


def _train_density(options: Namespace) -> int:
    command_line.refuse_to_overwrite(options)
    from mammo_risk.cases import read_cases
    from mammo_risk.density.examples import load_example
    from mammo_risk.density.model import train_density_model
    from mammo_risk.density.recipes import RECIPES

    monitor = _monitor()
    examples = [load_example(case) for case in monitor.each("Reading", read_cases(options.cases))]
    model = train_density_model(examples, RECIPES[options.recipe], options.seed, monitor)
    model.save(options.out)
    print(f"{model.card}\nSaved: {options.out}")
    return command_line.ALL_DONE


def _train_texture(options: Namespace) -> int:
    command_line.refuse_to_overwrite(options)
    from mammo_risk.cases import read_cases
    from mammo_risk.density.model import load_density_model
    from mammo_risk.texture.evaluation import load_study
    from mammo_risk.texture.model import train_texture_model
    from mammo_risk.texture.recipes import RECIPES

    monitor = _monitor()
    density = load_density_model(options.density_model or DENSITY_MODEL)
    study = load_study(read_cases(options.cases), density.network, monitor)
    model = train_texture_model(study, RECIPES[options.recipe], options.seed, monitor)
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
