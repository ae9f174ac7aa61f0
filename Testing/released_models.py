"""The model files that must always open, in `released`, and the numbers that each must give.

After a change of FORMAT_VERSION, add a tiny file of each kind:

    PYTHONPATH=Testing python -m released_models density texture brain
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from latent_common.device import best_device, seeded
from latent_common.model_card import FORMAT_VERSION, ModelCard
from mammo_risk.analysis import analyze
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.density.model import load_density_model
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture.model import load_texture_model
from manifold_vae.model import BrainModel, load_model
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import read_cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.network import Architecture
from manifold_vae.vae.refining import RefiningVAE

FOLDER = Path(__file__).with_name("released")
NUMBERS = FOLDER / "numbers.json"
MAMMOGRAM = FOLDER.parents[1] / "MammoRisk" / "Resources" / "Samples" / "CBIS-DDSM-LMLO.png"
CARD = ModelCard("A fixture", "Nothing.")


def numbers_of(path):
    if "density" in path.name and (model := load_density_model(path)).card == CARD:
        # Random weights find no breast, so this is the network's answer to a pattern.
        pattern = torch.arange(64.0**2).sin().view(1, 1, 64, 64).to(best_device())
        return [model.dense_from_percent, *model.network(pattern).mean(dim=(0, 2, 3)).tolist()]
    if "density" in path.name:
        scores = analyze(read_mammogram(MAMMOGRAM, 0.25), path).scores
        return [scores.pmd_percent, scores.breast_cm2]
    if "texture" in path.name:
        density = FOLDER / "format-1-density.safetensors"
        return [analyze(read_mammogram(MAMMOGRAM, 0.25), density, path).scores.texture_score]
    model = load_model(path)
    [code] = model.embed(read_cohort([FOLDER / "generated-brain.nrrd"], model.choice).slices)
    generated = model.generate(np.array([[1.0, -1]]))
    return [float(number) for number in (*code, generated.mean(), generated.std())]


def tiny_brain():
    with seeded(0):
        network = _scrambled(RefiningVAE(Architecture(2, 32, 32, "refining")))
    network.template += 0.5
    return BrainModel(network, SliceChoice(), Canvas(32, 32, 6.0), CARD)


def tiny_density():
    return _narrowed(load_density_model(DENSITY_MODEL), merge_maps=4)


def tiny_texture():
    return _narrowed(load_texture_model(TEXTURE_MODEL))


def _narrowed(model, **changes):
    architecture = replace(model.network.architecture, layers=((5, 4), (3, 4)), **changes)
    with seeded(0):
        return replace(model, network=_scrambled(MultiscaleCSAE(architecture)), card=CARD)


@torch.no_grad()
def _scrambled(network):
    """So that no weight is left at a value which hides whether it was loaded."""
    for name, weights in network.state_dict().items():
        if weights.is_floating_point() and name != "template":
            weights += 0.1 * torch.randn_like(weights)
    return network.eval()


if __name__ == "__main__":
    makers = {"density": tiny_density, "texture": tiny_texture, "brain": tiny_brain}
    numbers = json.loads(NUMBERS.read_text())
    for kind in sys.argv[1:]:
        makers[kind]().save(file := FOLDER / f"format-{FORMAT_VERSION}-{kind}.safetensors")
        numbers[file.name] = [round(number, 6) for number in numbers_of(file)]
    lines = (f'  "{name}": {values}' for name, values in sorted(numbers.items()))
    NUMBERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
