"""Trains the density variants, one model per fold. Finished models are kept and not made again."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch

from latent_common.command_line import ProgressPrinter
from latent_common.device import best_device, placed, seeded
from latent_common.progress import Monitor
from mammo_risk.cases import Case, read_cases
from mammo_risk.csae.autoencoder import Pretraining
from mammo_risk.density.examples import Example, load_example
from mammo_risk.density.model import load_density_model, train_density_model
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.self_training import model_labelled_targets
from mammo_risk.density.training import fit_to_masks
from validation.folds import FOLDS, SETS, fold_of_subject

ALL_DATA = "all"
U_NET = "u-net"
CANONICAL = Pretraining("canonical", strength=1e-3)
_DEFAULT, _PAPER = RECIPES["default"], RECIPES["paper"]
_MASKS_ONLY = replace(_DEFAULT, self_training_steps=())
VARIANTS = {
    "default": _DEFAULT,
    "masks-only": _MASKS_ONLY,
    "masks-only-no-detail": replace(
        _MASKS_ONLY,
        architecture=replace(_DEFAULT.architecture, sees_detail=False, sees_relief=False),
    ),
    "paper": _PAPER,
    "paper-canonical": replace(_PAPER, pretraining=CANONICAL),
    "paper-one-scale": replace(_PAPER, architecture=replace(_PAPER.architecture, scales=(2,))),
    "paper-no-pretraining": replace(_PAPER, pretraining=None),
}

# Filled before the workers fork, which then share it.
_examples: list[Example] = []


def all_cases(data: Path) -> list[Case]:
    return read_cases(data / name / "cases.csv" for name in SETS)


def model_path(work: Path, variant: str, fold: int | str) -> Path:
    return work / f"{variant}-{fold}.safetensors"


def train_variants(data: Path, work: Path, variants: list[str], jobs: int) -> None:
    wanted = [(variant, fold) for variant in variants for fold in FOLDS]
    wanted += [("default", ALL_DATA)] if "default" in variants else []
    missing = [run for run in wanted if not model_path(work, *run).exists()]
    if not missing:
        return
    work.mkdir(parents=True, exist_ok=True)
    threads = max(1, torch.get_num_threads() // jobs)
    # Threads started before a fork would hang the children.
    torch.set_num_threads(1)
    _examples[:] = map(load_example, all_cases(data))
    fork = multiprocessing.get_context("fork")
    for is_u_net in (False, True):
        runs = [run for run in missing if (run[0] == U_NET) == is_u_net]
        with ProcessPoolExecutor(jobs, fork, torch.set_num_threads, (threads,)) as pool:
            for done in as_completed([pool.submit(_train, work, *run) for run in runs]):
                print(done.result(), flush=True)


def load_network(work: Path, variant: str, fold: int) -> tuple[torch.nn.Module, float | None]:
    """The fold's network and its cut between dense and not dense."""
    if variant != U_NET:
        model = load_density_model(model_path(work, variant, fold))
        return model.network, model.dense_from_percent
    network = _u_net()
    network.load_state_dict(safetensors.torch.load_file(model_path(work, variant, fold)))
    return network.eval(), None


def _train(work: Path, variant: str, fold: int | str) -> str:
    torch.backends.cudnn.benchmark = True
    fold_of = fold_of_subject()
    examples = [example for example in _examples if fold_of[example.case.subject] != fold]
    # Processor time, so that other work on the machine favours neither network.
    began = time.process_time()
    if variant == U_NET:
        seconds = load_density_model(model_path(work, "default", fold)).card.figures["seconds"]
        weights = _trained_u_net(examples, seconds).state_dict()
        safetensors.torch.save_file(
            {n: w.contiguous() for n, w in weights.items()}, model_path(work, variant, fold)
        )
    else:
        model = train_density_model(examples, VARIANTS[variant], 0, Monitor(ProgressPrinter()))
        card = replace(model.card, figures={"seconds": round(time.process_time() - began)})
        replace(model, card=card).save(model_path(work, variant, fold))
    return f"{variant}, fold {fold}: {time.process_time() - began:.0f} s on {best_device()}"


def _trained_u_net(examples: list[Example], seconds: float) -> torch.nn.Module:
    """With the default recipe's augmentation, loss and self-training, and for as long."""
    masked = [example for example in examples if example.target is not None]
    unmasked = [example for example in examples if example.target is None]
    per_step = seconds / (_DEFAULT.steps + sum(_DEFAULT.self_training_steps))
    with seeded(0):
        network = _u_net()
        fit_to_masks(network, masked, [], _DEFAULT, _for(per_step * _DEFAULT.steps))
        for steps in _DEFAULT.self_training_steps:
            targets = model_labelled_targets(network, unmasked, _DEFAULT.category_weight)
            labelled = list(zip(unmasked, targets, strict=True))
            fit_to_masks(network, masked, labelled, _DEFAULT, _for(per_step * steps))
    return network


def _u_net() -> torch.nn.Module:
    from monai.networks.nets import UNet

    u_net = UNet(2, 1, 4, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2)
    # The targets have half the canvas's size.
    return placed(torch.nn.Sequential(u_net, torch.nn.AvgPool2d(2)))


def _for(seconds: float) -> Iterator[float]:
    began = time.process_time()
    while (done := (time.process_time() - began) / seconds) < 1:
        yield done
