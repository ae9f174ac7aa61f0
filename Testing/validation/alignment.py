"""Whether a scan that has left atlas space lands beside its original in latent space.

python -m validation.alignment DATA [MODEL]
"""

import itertools
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from latent_common.statistics import Estimate, proportion
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.model import BrainModel, load_model, train_model
from manifold_vae.scans.atlas import CENTRE, about_centre, grid_points, template
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.loaded import pack_scan
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.scans.volume import Volume, moved
from manifold_vae.scans.volume_files import read_volume
from validation.report import markdown_table
from validation.template import development_scans

DEGREES, SHIFT_MM = 15, 12
_ROOM_MM = 36
Change = Callable[[Volume, np.random.Generator], Volume]


def random_pose(random: np.random.Generator, degrees: float = DEGREES) -> np.ndarray:
    turn = Rotation.from_rotvec(degrees * _direction(random), degrees=True)
    return about_centre(turn.as_matrix(), SHIFT_MM * _direction(random))


def resampled(volume: Volume, pose: np.ndarray, room_mm: float, spacing_mm: float = 2) -> Volume:
    """Moved in the voxels, on an upright grid, so that the header gives nothing away."""
    size = ((volume.extent_mm + 2 * room_mm) / spacing_mm).round().astype(int)
    to_lps = np.diag([spacing_mm] * 3 + [1.0])
    to_lps[:3, 3] = CENTRE - spacing_mm * (size - 1) / 2
    return Volume(volume.moved_by(pose).at(grid_points(tuple(size[::-1]), to_lps)), to_lps)


def reordered(volume: Volume, random: np.random.Generator) -> Volume:
    """The same anatomy, with its axes exchanged and some of them reversed."""
    order = random.choice(list(itertools.permutations(range(3)))[1:])
    voxels, to_lps = volume.voxels.T.transpose(order), volume.index_to_lps[:, [*order, 3]]
    for axis in np.flatnonzero(random.random(3) < 0.5):
        voxels = np.flip(voxels, axis)
        to_lps[:, 3] += to_lps[:, axis] * (voxels.shape[axis] - 1)
        to_lps[:, axis] *= -1
    return Volume(np.ascontiguousarray(voxels.T), to_lps)


def rotated(volume: Volume, random: np.random.Generator) -> Volume:
    return reordered(resampled(volume, random_pose(random), _ROOM_MM), random)


def rotated_and_cropped(volume: Volume, random: np.random.Generator) -> Volume:
    return reordered(resampled(volume, random_pose(random), 0), random)


def shaded(volume: Volume, random: np.random.Generator) -> Volume:
    """Twice as bright near a coil beside the head as far from it. No quadratic is exactly that."""
    coil = CENTRE + 100 * _direction(random)
    distance = np.linalg.norm(
        grid_points(volume.voxels.shape, volume.index_to_lps).T - coil, axis=3
    )
    gain = 1 + 1 / (1 + (distance.T / 90) ** 4)
    return Volume((volume.voxels * gain).astype(np.float32), volume.index_to_lps)


def rotated_and_shaded(volume: Volume, random: np.random.Generator) -> Volume:
    return shaded(rotated(volume, random), random)


def stripped(volume: Volume, random: np.random.Generator | None = None) -> Volume:
    """By the atlas's brain mask, as OASIS's are."""
    mask = template().as_volume(template().brain)
    inside = mask.at(grid_points(volume.voxels.shape, volume.index_to_lps)) > 0.5
    return Volume(volume.voxels * inside, volume.index_to_lps)


def distance_mm(first: np.ndarray, second: np.ndarray) -> float:
    """How far apart two poses put the brain's points, on average."""
    points = template().scatter(template().brain, 1000)[0]
    return float(np.linalg.norm(moved(points, first - second), axis=0).mean())


def changed_cohort(files: Sequence[Path], change: Change, choice: SliceChoice) -> Cohort:
    cohort = Cohort()
    for seed, file in enumerate(files):
        volume = change(read_volume(file), np.random.default_rng(seed))
        packed = pack_scan(str(file), volume.voxels, volume.index_to_lps, choice)
        cohort.slices += read_cohort([], choice, loaded=[packed]).slices
    return cohort


def finds_itself(model: BrainModel, originals: Cohort, changed: Cohort) -> dict[str, bool]:
    """For each changed scan, whether its own original is the nearest of all the originals."""
    nearest = cdist(model.embed(changed.slices), model.embed(originals.slices)).argmin(axis=1)
    pairs = zip(changed.sources, nearest, strict=True)
    return {source: originals.sources[row] == source for source, row in pairs}


def validate(data: Path, model_file: Path = DEMONSTRATION_MODELS[120]) -> None:
    files = sorted((data / "ds000228").rglob("*.nii.gz"))
    tuned = development_scans(data)
    groups = {"110 unseen": [file for file in files if file not in tuned], "30 tuned on": tuned}
    columns: dict[str, dict[str, Estimate]] = {name: {} for name in [*groups, "Doubtful, of 140"]}

    def measure(row: str, model: BrainModel, originals: Cohort, changed: Cohort) -> None:
        found = finds_itself(model, originals, changed)
        for name, group in groups.items():
            # A refused scan counts as a miss.
            columns[name][row] = proportion(
                sum(found.get(str(f), False) for f in group), len(group)
            )
        columns["Doubtful, of 140"][row] = proportion(len(changed.doubts), len(files))

    model = load_model(model_file)
    originals, unaligned = read_cohort(files, model.choice), replace(model.choice, alignment="off")
    for row, change, choice in (
        ("Rotated, without alignment", rotated, unaligned),
        ("Rotated", rotated, model.choice),
        ("Rotated within its old box, which crops it", rotated_and_cropped, model.choice),
        ("Rotated and shaded", rotated_and_shaded, model.choice),
    ):
        measure(row, model, originals, changed_cohort(files, change, choice))

    brains = changed_cohort(files, stripped, SliceChoice())
    model = train_model(brains, SliceChoice())
    heads = changed_cohort(files, rotated, model.choice)
    unmasked = replace(model, canvas=replace(model.canvas, brain_mask=""))
    measure("Rotated, with skull, onto a stripped cohort", model, brains, heads)
    measure("The same without the model's brain mask", unmasked, brains, heads)
    print("Share whose nearest neighbour is their own original, with exact 95% intervals\n")
    print(markdown_table(columns))


def _direction(random: np.random.Generator) -> np.ndarray:
    vector = random.normal(size=3)
    return vector / np.linalg.norm(vector)


if __name__ == "__main__":
    validate(*map(Path, sys.argv[1:]))
