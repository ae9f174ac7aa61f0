"""Time to the held-out dense Dice of MONAI's UNet, on the DDSM masks alone."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.timing import show
from latent_common.errors import InputError
from mammo_risk.cases import Case, read_cases
from mammo_risk.density.examples import load_example
from mammo_risk.density.measurement import measure_density
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.training import train_network
from mammo_risk.images.labels import read_labels
from mammo_risk.images.reading import read_mammogram
from mammo_risk.images.upright import resize
from mammo_risk.tissue import DENSE
from validation.folds import fold_of_subject

TESTED_FOLDS = (3, 4)
PEER_STEPS, PEER_SHAPE, BATCH = 700, (256, 128), 8
OUR_STEPS = (40, 80, 160, 320)

Labeller = Callable[[Case], np.ndarray]


def train_peer(cases: Sequence[Case]) -> Labeller:
    """The U-Net, loss, optimiser and kind of augmentation of MONAI's 2-D tutorial."""
    from monai.losses import DiceCELoss
    from monai.networks.nets import UNet
    from monai.transforms import Compose, RandAffined, RandFlipd

    torch.manual_seed(0)
    network = UNet(2, 1, 4, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2)
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    loss = DiceCELoss(to_onehot_y=True, softmax=True)
    keys, modes = ("image", "label"), ("bilinear", "nearest")
    turn = RandAffined(keys, prob=0.5, rotate_range=0.1, scale_range=0.1, mode=modes)
    augment = Compose([RandFlipd(keys, 0.5, spatial_axis=1), turn]).set_random_state(0)
    pairs = [{"image": _small_image(case), "label": _small_labels(case)} for case in cases]
    for rows in torch.randint(len(pairs), (PEER_STEPS, BATCH)):
        batch = [augment(pairs[row]) for row in rows]
        images, labels = (torch.stack([pair[key].as_tensor() for pair in batch]) for key in keys)
        optimiser.zero_grad()
        loss(network(images), labels).backward()
        optimiser.step()
    return functools.partial(_peer_labels, network.eval())


def train_ours(cases: Sequence[Case], steps: int) -> Labeller:
    recipe = replace(RECIPES["default"], steps=steps, batch_size=BATCH)
    network = train_network([load_example(case) for case in cases], recipe)
    return lambda case: measure_density(read_mammogram(case.image), network).labels


def density_training(data: Path) -> None:
    cases, fold_of = read_cases([data / "ddsm-tissue" / "cases.csv"]), fold_of_subject()
    tested = [case for case in cases if fold_of[case.subject] in TESTED_FOLDS]
    training = [case for case in cases if case not in tested]

    def run(train: Callable[[Sequence[Case]], Labeller]) -> tuple[float, float]:
        began = time.perf_counter()
        labeller = train(training)
        return time.perf_counter() - began, float(np.mean([_dice(labeller, c) for c in tested]))

    peer_seconds, peer_dice = run(train_peer)
    for steps in OUR_STEPS:
        seconds, dice = run(functools.partial(train_ours, steps=steps))
        if dice >= peer_dice:
            break
    times = {
        f"MammoRisk, {steps} steps, Dice {dice:.3f}": seconds,
        f"MONAI, {PEER_STEPS} steps, Dice {peer_dice:.3f}": peer_seconds,
    }
    show(f"Density training, tested on {len(tested)} films", times)


def _dice(labeller: Labeller, case: Case) -> float:
    try:
        found = labeller(case) == DENSE
    except InputError:
        return 0.0
    wanted = _labels(case) == DENSE
    return 2 * (found & wanted).sum() / (found.sum() + wanted.sum())


def _labels(case: Case) -> np.ndarray:
    return read_labels(case.mask, read_mammogram(case.image).pixels.shape)


def _small_image(case: Case) -> Tensor:
    image = resize(torch.tensor(read_mammogram(case.image).pixels).float(), PEER_SHAPE)
    return (image / image.max())[None]


def _small_labels(case: Case) -> Tensor:
    labels = torch.tensor(_labels(case)).float()[None, None]
    return nn.functional.interpolate(labels, PEER_SHAPE, mode="nearest-exact")[0]


@torch.no_grad()
def _peer_labels(network: nn.Module, case: Case) -> np.ndarray:
    logits = network(_small_image(case)[None])[0]
    return resize(logits, read_mammogram(case.image).pixels.shape).argmax(dim=0).numpy()
