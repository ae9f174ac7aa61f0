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
from latent_common.device import best_device, seeded
from latent_common.progress import Monitor
from mammo_risk.cases import Case, read_cases
from mammo_risk.csae.autoencoder import Pretraining
from mammo_risk.density.examples import Example, load_example
from mammo_risk.density.model import load_density_model, train_density_model
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.training import fit_to_masks
from validation import teacher
from validation.folds import FOLDS, SETS, fold_of_subject

ALL_DATA = "all"
U_NET = "u-net"
# The default recipe on the masks alone. The U-Net gets the same data, batches and time as this.
SHORT = "default-masks-only"
CANONICAL = Pretraining("canonical", strength=1e-3)
_PAPER = RECIPES["paper"]
VARIANTS = {
    "default": RECIPES["default"],
    SHORT: replace(RECIPES["default"], self_training_steps=(), batch_size=8),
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
    if any(variant == "default" for variant, _ in missing) and not _opinions_path(work).exists():
        with ProcessPoolExecutor(1, fork, torch.set_num_threads, (threads * jobs,)) as pool:
            pool.submit(_write_second_opinions, work).result()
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


def _training_rows(fold: int | str) -> list[int]:
    fold_of = fold_of_subject()
    return [row for row, e in enumerate(_examples) if fold_of[e.case.subject] != fold]


def _opinions_path(work: Path) -> Path:
    return work / "second-opinions.safetensors"


def _write_second_opinions(work: Path) -> None:
    features = teacher.patch_features(_examples)
    logits = {
        str(fold): teacher.class_logits(features, _examples, _training_rows(fold))
        .half()
        .contiguous()
        for fold in (*FOLDS, ALL_DATA)
    }
    safetensors.torch.save_file(logits, _opinions_path(work))


def _train(work: Path, variant: str, fold: int | str) -> str:
    torch.backends.cudnn.benchmark = True
    rows = _training_rows(fold)
    examples = [_examples[row] for row in rows]
    if variant == "default":
        opinions = safetensors.torch.load_file(_opinions_path(work))[str(fold)].float()
        examples = [replace(_examples[row], second_opinion=opinions[row]) for row in rows]
    began = time.monotonic()
    if variant == U_NET:
        seconds = load_density_model(model_path(work, SHORT, fold)).card.figures["seconds"]
        with seeded(0):
            network = _u_net()
            masked = [example for example in examples if example.target is not None]
            fit_to_masks(network, masked, [], VARIANTS[SHORT], _for(seconds))
        safetensors.torch.save_file(network.state_dict(), model_path(work, variant, fold))
    else:
        model = train_density_model(examples, VARIANTS[variant], 0, Monitor(ProgressPrinter()))
        card = replace(model.card, figures={"seconds": round(time.monotonic() - began)})
        replace(model, card=card).save(model_path(work, variant, fold))
    return f"{variant}, fold {fold}: {time.monotonic() - began:.0f} s on {best_device()}"


def _u_net() -> torch.nn.Module:
    from monai.networks.nets import UNet

    return UNet(2, 1, 4, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2).to(best_device())


def _for(seconds: float) -> Iterator[float]:
    began = time.monotonic()
    while (done := (time.monotonic() - began) / seconds) < 1:
        yield done
