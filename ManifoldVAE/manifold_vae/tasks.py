"""What the ManifoldVAE module asks of its worker."""

import functools
from typing import Any

import numpy as np

from latent_common.progress import Monitor
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.maps.grid import latent_grid
from manifold_vae.maps.thumbnails import thumbnail_map
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import load_model, train_model
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import BrainSlice, SliceChoice
from manifold_vae.vae.recipes import recipe_named

Inputs = dict[str, Any]
"""`slices` cut in Slicer, the volumes `refused` there, and `paths` still to be read."""


def train(
    monitor: Monitor,
    inputs: Inputs,
    choice: dict[str, Any],
    latent: int,
    recipe: str,
    iterations: int | None,
    seed: int,
    out: str,
) -> list[str]:
    where, how = SliceChoice(**choice), recipe_named(recipe, iterations)
    cohort = _cohort(inputs, where, monitor)
    train_model(cohort, where, latent, how, seed, monitor).save(out)
    return cohort.refused


def grid(monitor: Monitor, model: str, axes: tuple[int, int]) -> np.ndarray:
    monitor.report("Generating", 0)
    return latent_grid(load_model(model), axes)


def embed(monitor: Monitor, model: str, inputs: Inputs) -> dict[str, Any]:
    loaded = load_model(model)
    cohort = _cohort(inputs, loaded.choice, monitor)
    cohort.require(1, "Embedding")
    codes = loaded.embed(cohort.slices)
    return {"subjects": subject_ids(cohort.sources), "codes": codes, "refused": cohort.refused}


def make_map(monitor: Monitor, model: str, inputs: Inputs, seed: int) -> dict[str, Any]:
    loaded = load_model(model)
    cohort = _cohort(inputs, loaded.choice, monitor)
    monitor.report("Mapping", 0)
    mapped = map_cohort(loaded, cohort, seed)
    thumbnails = thumbnail_map(mapped.points, cohort.slices, loaded.canvas)
    return {"map": mapped, "thumbnails": thumbnails, "refused": cohort.refused}


def _cohort(inputs: Inputs, choice: SliceChoice, monitor: Monitor) -> Cohort:
    cohort = Cohort(refused=inputs["refused"])
    for cut in inputs["slices"]:
        cohort.add(cut["source"], functools.partial(BrainSlice, **cut))
    files = read_cohort(inputs["paths"], choice, monitor)
    return Cohort(cohort.slices + files.slices, cohort.refused + files.refused)
