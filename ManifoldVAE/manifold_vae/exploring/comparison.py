"""The VAE beside classic manifold learning, on the same images and the same folds."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn import manifold
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import KernelCenterer

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import as_rows
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.labels import labels_of
from manifold_vae.clinical.matching import Match
from manifold_vae.exploring.columns import SEEN_LABELS, cross_predict, fixed
from manifold_vae.exploring.results import Comparison, Row
from manifold_vae.exploring.scoring import headline
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.plots import map_plot
from manifold_vae.model import BrainModel

FEWEST_TO_COMPARE = 10
MOST_COMPARED = 2000
"""The classic methods take a matrix of all pairs of scans apart, in cubic time."""
_NEIGHBOURS = 10
_PIXELS_AT_ONCE = 8192


def compare(
    model: BrainModel,
    mapped: CohortMap,
    match: Match | None = None,
    column: str | None = None,
    as_classes: bool = False,
    seed: int = 0,
    monitor: Monitor = SILENT,
) -> Comparison:
    """Each method's map of its first two coordinates, and its prediction from all of them.

    t-SNE is built to be trustworthy, so the VAE is shown both with it and without.
    """
    count = len(mapped.codes)
    if count < FEWEST_TO_COMPARE:
        raise InputError(f"Comparing needs {FEWEST_TO_COMPARE} scans; the map has {count}.")
    assert mapped.images is not None
    chosen = np.sort(np.random.default_rng(seed).permutation(count)[:MOST_COMPARED])
    names, persons = (np.array(each)[chosen].tolist() for each in (mapped.names, mapped.persons))
    match = match and replace(match, rows=[match.rows[scan] for scan in chosen])
    labels = labels_of(match, column, as_classes) if match and column else None
    groups = colour_groups(match.values(column)) if match and column else []
    monitor.report("Comparing", 0)
    pixels, codes = principal_scores(mapped.images[chosen]), mapped.codes[chosen]
    neighbours, size = min(_NEIGHBOURS, count // 3), max(2, model.latent)
    classic = {"PCA": pixels[:, :size], **_graph_codes(pixels, neighbours, size, seed)}
    methods = {
        "VAE + t-SNE": (codes, mapped.points[chosen]),
        "VAE": (codes, _first_two_components(codes)),
        **{name: (coordinates, coordinates[:, :2]) for name, coordinates in classic.items()},
    }
    distances, rows, plots = euclidean_distances(pixels), [], []
    for name, (codes, points) in monitor.each("Comparing", list(methods.items())):
        trust = float(
            manifold.trustworthiness(
                distances, points, n_neighbors=neighbours, metric="precomputed"
            )
        )
        row: Row = {
            "method": name,
            "dimensions": codes.shape[1],
            "trustworthiness": round(trust, 4),
        }
        parts = [f"trustworthiness {trust:.2f}"]
        if labels:
            row |= {"measure": "", **dict.fromkeys(("value", "low", "high"), np.nan)}
        if labels and not (name.startswith("VAE") and model.is_supervised):
            outcome = cross_predict(fixed(codes), labels, persons, seed)
            measure, estimate = headline(outcome)
            row |= as_rows({measure: estimate})[0]
            parts.append(f"{column} {'AUC' if labels.classes else 'error'} {estimate:.3g}")
        rows.append(row | {"summary": "; ".join(parts)})
        plots.append(map_plot("\n".join([name, *parts]), points, names, groups))
    notes = ["Predictions are in folds by person, with 95% intervals."] if labels else []
    notes += [SEEN_LABELS] if labels and model.is_supervised else []
    if count > MOST_COMPARED:
        notes.append(f"All methods are compared on a random {MOST_COMPARED} of the {count} scans.")
    return Comparison(rows, plots, notes)


def principal_scores(images: np.ndarray) -> np.ndarray:
    """Every principal component: the pixels' own distances, in no more numbers than images."""
    flat = images.reshape(len(images), -1)
    gram = np.zeros((len(flat), len(flat)))
    for first in range(0, flat.shape[1], _PIXELS_AT_ONCE):
        block = flat[:, first : first + _PIXELS_AT_ONCE].astype(np.float32)
        block -= block.mean(axis=0)
        gram += block @ block.T
    return _coordinates(gram)


def _first_two_components(codes: np.ndarray) -> np.ndarray:
    """The second is zero for a latent size of one."""
    return PCA(2, svd_solver="full").fit_transform(np.pad(codes, ((0, 0), (0, 1))))


def _coordinates(gram: np.ndarray) -> np.ndarray:
    """Classical scaling: points with these inner products, the widest direction first."""
    variances, vectors = np.linalg.eigh(gram)
    return (vectors * np.sqrt(variances.clip(0)))[:, ::-1]


def _graph_codes(
    pixels: np.ndarray, neighbours: int, size: int, seed: int
) -> dict[str, np.ndarray]:
    # These two give all coordinates one variance, so the late ones would drown the first.
    shared = {"n_neighbors": neighbours, "n_components": min(size, len(pixels) // 4)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of a neighbour graph in pieces, which the map shows.
        # Asked for many coordinates, scikit-learn's Isomap fails on their negative eigenvalues.
        geodesics = manifold.Isomap(n_neighbors=neighbours, n_components=1).fit(pixels).dist_matrix_
        lle = manifold.LocallyLinearEmbedding(**shared, eigen_solver="dense")
        eigenmaps = manifold.SpectralEmbedding(**shared, random_state=seed)
        return {
            "Isomap": _coordinates(KernelCenterer().fit_transform(-0.5 * geodesics**2))[:, :size],
            "LLE": lle.fit_transform(pixels),
            "Laplacian eigenmaps": eigenmaps.fit_transform(pixels),
        }
