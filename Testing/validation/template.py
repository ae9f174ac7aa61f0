"""Makes the template that scans are aligned to, from ds000228 and the `nilearn` wheel's ICBM152.

python -m validation.template DATA
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from scipy import ndimage

from manifold_vae.scans.atlas import COUNTS, SPACING_MM, TEMPLATE_FILE, grid_points, grid_to_lps
from manifold_vae.scans.shading import shading
from manifold_vae.scans.slicing import VOLUME, SliceChoice
from manifold_vae.scans.volume_files import read_volume

_ICBM = "nilearn/datasets/data/mni_icbm152_{}_tal_nlin_sym_09a_converted.nii.gz"


def development_scans(data: Path) -> list[Path]:
    """The first 10 children and the last 20 adults. Nothing else shaped the alignment."""
    files = sorted((data / "ds000228").rglob("*.nii.gz"))
    return files[:10] + files[-20:]


def make_template(data: Path) -> None:
    shape = tuple(COUNTS[::-1])
    to_lps = grid_to_lps(shape, SPACING_MM, SliceChoice(VOLUME))
    points = grid_points(shape, to_lps)
    t1, white = (
        read_volume(Path(str(distribution("nilearn").locate_file(_ICBM.format(kind))))).at(points)
        for kind in ("t1", "wm")
    )
    masks = {
        "brain": ndimage.binary_fill_holes(t1 > 0.1 * t1.max()),
        "white_matter": white > 0.7 * white.max(),
    }

    def save(head: np.ndarray) -> None:
        np.savez_compressed(TEMPLATE_FILE, head=np.uint8(255 * head / head.max() + 0.5), **masks)

    save(t1)  # Shading is measured with a template, for which ICBM152 stands in.
    volumes = map(read_volume, development_scans(data))
    scans = (volume.at(points) / shading(volume, shape, to_lps) for volume in volumes)
    save(np.mean([scan / np.median(scan[masks["white_matter"]]) for scan in scans], axis=0))


if __name__ == "__main__":
    make_template(Path(sys.argv[1]))
