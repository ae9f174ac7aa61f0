"""The paper's figures on OASIS-1, to look at. They must not be published."""

from pathlib import Path

from PIL import Image
from scipy import ndimage

from latent_common.pictures import write_picture
from latent_common.tables import read_table
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.matching import match_subjects
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.maps.drawing import save_plots
from manifold_vae.maps.grid import SIDE, grid_codes, latent_grid
from manifold_vae.maps.plots import map_plot, tsne_title
from manifold_vae.maps.thumbnails import thumbnail_map
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import train_model
from manifold_vae.scans.cohort import read_cohort
from manifold_vae.scans.slicing import SliceChoice

WORK = Path("build", "brains")


def draw_the_papers_figures(oasis: Path) -> None:
    _draw_grid(oasis)
    _draw_maps(oasis)


def _draw_grid(oasis: Path) -> None:
    model = train_model(read_cohort([oasis / "axial"], SliceChoice()), SliceChoice(), latent=2)
    write_picture(WORK / "axial-grid.png", latent_grid(model))
    tiles = model.generate(grid_codes(model).reshape(SIDE * SIDE, 2))
    brain = ndimage.binary_fill_holes(tiles.mean(axis=0) > 0.3)
    areas = (tiles[:, ndimage.binary_erosion(brain, iterations=30)] < 0.4).sum(axis=1) / 100
    print(f"Dark area deep in the brain: {areas.min():.1f} to {areas.max():.1f} cm2 over the grid")


def _draw_maps(oasis: Path) -> None:
    cohort = read_cohort([oasis / "coronal"], SliceChoice())
    mapped = map_cohort(train_model(cohort, SliceChoice()), cohort)
    write_picture(WORK / "coronal-map.png", Image.fromarray(thumbnail_map(mapped)))
    table = read_table(oasis / "oasis_cross-sectional.csv")
    match = match_subjects(subject_ids(cohort.sources), table)
    for column in ("Age", "MMSE", "CDR"):
        groups = colour_groups(match.values(column))
        plot = map_plot(tsne_title(column), mapped.points, mapped.names, groups)
        save_plots([plot], [WORK / f"coronal-{column}.png"])
