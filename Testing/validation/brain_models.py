"""Makes the demonstration brain models, and the sample brains that one of them generates.

python -m validation.brain_models DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from latent_common.itk_files import to_image
from latent_common.tables import write_csv
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.model import BrainModel, train_model
from manifold_vae.scans.cohort import read_cohort
from manifold_vae.scans.slicing import SliceChoice

SAMPLES = Path(__file__).parents[2] / "ManifoldVAE" / "Resources" / "Samples"
SAMPLE_COUNT = 24


def make_models(data: Path) -> None:
    cohort = read_cohort([data / "ds000228"], SliceChoice())
    for latent, path in DEMONSTRATION_MODELS.items():
        model = train_model(cohort, SliceChoice(), latent, seed=0)
        card = replace(
            model.card,
            title=f"Demonstration brain VAE, latent size {latent}",
            trained_on="ds000228, middle axial, T1 with skull in MNI space: "
            f"{model.card.trained_on}",
            limits="Most subjects are aged 3 to 12, none over 39. For research only.",
            credit="Richardson et al. 2018, Nat Commun 9:1027; OpenNeuro ds000228, PDDL.",
        )
        model = replace(model, card=card)
        model.save(path)
        print(card)
    make_samples(model)


def make_samples(model: BrainModel) -> None:
    """Brains drawn from the spread of the training codes, with a table of where each was drawn."""
    draws = np.random.default_rng(0).standard_normal((SAMPLE_COUNT, model.latent))
    centre, axes = (
        b.cpu().numpy() for b in (model.network.code_mean, model.network.principal_axes)
    )
    spacing = model.canvas.spacing_mm or 1
    rows = []
    for index, image in enumerate(model.generate(centre + draws @ axes)):
        name = f"generated-{index + 1:02}"
        volume = to_image(
            (255 * image[None]).round().astype(np.uint8), np.diag([spacing] * 3 + [1])
        )
        sitk.WriteImage(volume, SAMPLES / f"{name}.nrrd", useCompression=True)
        first, second = draws[index, :2].round(2).tolist()
        rows.append({"id": name, "axis 1": first, "axis 2": second})
    write_csv(SAMPLES / "generated-brains.csv", rows)


if __name__ == "__main__":
    make_models(Path(sys.argv[1]))
