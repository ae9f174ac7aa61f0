"""Brains along a straight path in the latent space."""

import numpy as np

from latent_common.errors import InputError
from manifold_vae.clinical.matching import Match
from manifold_vae.exploring.results import Morph
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.model import BrainModel
from manifold_vae.prediction import fit_predictor

FRAMES = 21
_FEWEST_PEOPLE = 3


def morph_between(model: BrainModel, mapped: CohortMap, start: str, end: str) -> Morph:
    first, last = mapped.row_of(start), mapped.row_of(end)
    if first == last:
        raise InputError("Choose two different scans to morph between.")
    frames = model.generate(np.linspace(mapped.codes[first], mapped.codes[last], FRAMES))
    percent = np.linspace(0, 100, FRAMES).tolist()
    return Morph(f"From {start} to {end}", "percent", percent, frames, [])


def morph_along(
    model: BrainModel, mapped: CohortMap, start: str, match: Match, column: str, change: float
) -> Morph:
    """Move one brain as the cohort's codes move with a column, within the column's range."""
    row, numbers = mapped.row_of(start), np.array(match.numbers(column))
    known = ~np.isnan(numbers)
    if len(set(np.array(mapped.persons)[known])) < _FEWEST_PEOPLE or not np.ptp(numbers[known]):
        raise InputError(f"Column '{column}' needs values that differ, of three people or more.")
    if not change or not np.isfinite(change):
        raise InputError(f"Say by how much {column} should change.")
    low, high, notes = numbers[known].min(), numbers[known].max(), []
    begin = numbers[row]
    if not known[row]:
        predictor = fit_predictor(mapped.codes, numbers, mapped.persons)
        begin = predictor.predict(mapped.codes[[row]])[0].clip(low, high)
        notes.append(f"{start} has no {column}, so it was estimated from the scan.")
    end = np.clip(begin + change, low, high)
    span = f"the cohort's range of {column}, {low:g} to {high:g}"
    if end == begin:
        raise InputError(f"{start} is already at the end of {span}.")
    if end != begin + change:
        notes.append(f"Stopped at the end of {span}.")
    # Codes are regressed on the column. A predictor's weights would not do: they also point
    # along whatever cancels noise, which is not how brains change.
    slope = np.polyfit(numbers[known], mapped.codes[known], 1)[0]
    path = np.linspace(begin, end, FRAMES)
    frames = model.generate(mapped.codes[row] + (path - begin)[:, None] * slope)
    title = f"{start}: {column} from {begin:.4g} to {end:.4g}"
    return Morph(title, column, path.tolist(), frames, notes)
