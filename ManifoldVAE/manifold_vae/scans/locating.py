"""Finding where in the atlas a cohort of pictures lies, so that a volume can be cut to match."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize
from scipy.spatial.transform import Rotation

from manifold_vae.scans.atlas import box_shape, grid_points, grid_to_lps, template
from manifold_vae.scans.canvas import Canvas, spread_sample
from manifold_vae.scans.likeness import Probe
from manifold_vae.scans.slicing import AXES, BrainSlice, SliceChoice
from manifold_vae.scans.volume import Volume, moved

_LEAST_FIT = 0.5
_POINTS_ACROSS = 48
_POSITIONS = np.linspace(0.15, 0.85, 22)


def located(choice: SliceChoice, slices: Sequence[BrainSlice], canvas: Canvas) -> SliceChoice:
    """`choice`, with what it takes to cut new scans as the cohort was cut.

    For pictures, that is the frame in which their mean fits the template.
    """
    if all(brain.white and brain.spacing_mm and brain.spacing_mm[0] == 2 for brain in slices):
        return replace(choice, coarse=True)
    if choice.alignment != "atlas" or any(brain.spacing_mm for brain in slices):
        return choice
    mean = canvas.place(spread_sample(slices)).mean(axis=0)
    greys = template().head * (template().brain | (canvas.has_skull is not False))
    atlas = template().as_volume(ndimage.gaussian_filter(greys, 0.5))
    head = ndimage.binary_fill_holes(_outline(mean))
    margin = max(mean.shape) // 24
    with_edge, inside = (
        _probe(mean, change(head, iterations=margin))
        for change in (ndimage.binary_dilation, ndimage.binary_erosion)
    )
    cuts, frames = zip(*_guesses(mean, atlas), strict=True)
    best = int((with_edge.fit(atlas, frames) + inside.fit(atlas, frames)).argmax())
    frame = _refined(frames[best], np.array(mean.shape[::-1]) / 2, with_edge, atlas)
    if inside.fit(atlas, [frame])[0] < _LEAST_FIT:
        return replace(choice, frame=())
    return replace(cuts[best], frame=tuple(frame[:3].ravel().tolist()), frame_shape=canvas.shape)


def _outline(image: np.ndarray) -> np.ndarray:
    return image > 0.2 * image.max()


def _probe(mean: np.ndarray, region: np.ndarray) -> Probe:
    step = max(1, max(mean.shape) // _POINTS_ACROSS)
    rows, columns = step * np.array(np.nonzero(region[::step, ::step]))
    grey = ndimage.gaussian_filter(mean, step / 4)[rows, columns]
    points = np.array([columns, rows, 0 * rows])
    return Probe(points, np.ones((1, len(rows))), [grey, grey**2])


def _guesses(mean: np.ndarray, atlas: Volume) -> Iterator[tuple[SliceChoice, np.ndarray]]:
    """Each slice of the template, with its top and its sides laid on those of the picture."""
    top, width = _top_and_width(mean)
    for plane, position in itertools.product(AXES, _POSITIONS.round(2).tolist()):
        cut, shape = SliceChoice(plane, position), box_shape(plane, 2)
        to_lps = grid_to_lps(shape, 2, cut)
        its_top, its_width = _top_and_width(atlas.at(grid_points(shape, to_lps)))
        for facing in (1, -1) if plane == "sagittal" else (1,):
            to_slice = np.diag([*np.array([facing, 1, facing]) * its_width / width, 1])
            to_slice[:3, 3] = its_top - moved(top, to_slice)
            yield cut, to_lps @ to_slice


def _top_and_width(image: np.ndarray) -> tuple[np.ndarray, int]:
    rows, columns = np.nonzero(_outline(image))
    return np.array([(columns.min() + columns.max()) / 2, rows.min(), 0]), int(np.ptp(columns)) + 1


def _refined(frame: np.ndarray, middle: np.ndarray, probe: Probe, atlas: Volume) -> np.ndarray:
    centre = moved(np.append(middle, 0), frame)

    def changed(millimetres: np.ndarray) -> np.ndarray:
        """A shift, a tilt and two stretches, each by how far it moves the cortex."""
        shift, tilt, stretch = millimetres[:3], millimetres[3:6] / 60, millimetres[6:] / 60
        result = frame.copy()
        result[:3, :3] = Rotation.from_rotvec(tilt).as_matrix() @ frame[:3, :3] * [*1 + stretch, 1]
        result[:3, 3] = centre + shift - result[:3, :2] @ middle
        return result

    found = optimize.minimize(
        lambda change: -float(probe.fit(atlas, [changed(change)])[0]),
        np.zeros(8),
        method="L-BFGS-B",
        bounds=[(-12, 12)] * 8,
        options={"eps": 0.1, "maxiter": 30},
    )
    return changed(found.x)
