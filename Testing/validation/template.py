"""Makes the template that scans are aligned to, from ds000228 and the `nilearn` wheel's ICBM152.

python -m validation.template DATA
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from scipy import ndimage

from manifold_vae.scans.atlas import COUNTS, SPACING_MM, TEMPLATE_FILE, grid_points, grid_to_lps
from manifold_vae.scans.slicing import VOLUME, SliceChoice
from manifold_vae.scans.volume_files import read_volume

_ICBM = "nilearn/datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"


def development_scans(data: Path) -> list[Path]:
    """The first 10 children and the last 20 adults. Nothing else shaped the alignment."""
    files = sorted((data / "ds000228").rglob("*.nii.gz"))
    return files[:10] + files[-20:]


def make_template(data: Path) -> None:
    shape = tuple(COUNTS[::-1])
    points = grid_points(shape, grid_to_lps(shape, SPACING_MM, SliceChoice(VOLUME)))
    scans = (read_volume(path).at(points) for path in development_scans(data))
    head = np.mean([scan / np.percentile(scan, 75) for scan in scans], axis=0)
    head = (255 * head / head.max()).round().astype(np.uint8)
    icbm = read_volume(Path(str(distribution("nilearn").locate_file(_ICBM)))).at(points)
    brain = ndimage.binary_fill_holes(icbm > 0.1 * icbm.max())
    np.savez_compressed(TEMPLATE_FILE, head=head, brain=brain)


if __name__ == "__main__":
    make_template(Path(sys.argv[1]))
