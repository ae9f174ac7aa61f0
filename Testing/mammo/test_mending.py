import pytest
import torch

from mammo_risk.density.mending import with_black_fat, with_white_cores, without_dense_skin
from mammo_risk.density.segmentation import TissueOdds
from mammo_risk.images.lettering import without_lettering
from mammo_risk.tissue import BACKGROUND, DENSE, FATTY


@pytest.fixture
def all_dense():
    """A half disc with a radius of 200, whose skin touches the top and the bottom."""
    body = 200 - torch.arange(-200.0, 200)[:, None].hypot(torch.arange(240.0))
    return TissueOdds(body, -torch.ones_like(body), torch.full_like(body, 3))


@pytest.mark.parametrize(("grey", "label"), [(255, DENSE), (90, FATTY)])
def test_a_hole_in_the_dense_tissue_is_filled_only_if_it_is_white(grey, label):
    image, dense = torch.full((120, 120), 90.0), -torch.ones(120, 120)
    image[20:100, :80], dense[20:100, :80] = 250, 1
    image[40:80, :50], dense[40:80, :50] = grey, -1
    odds = TissueOdds(torch.ones(120, 120), -torch.ones(120, 120), dense)
    labels = with_white_cores(odds, image).labels
    assert (labels[40:80, :50] == label).all()
    assert (labels[:20] == FATTY).all()


def test_skin_is_never_dense_and_the_chest_wall_is_not_skin(all_dense):
    labels, depth = without_dense_skin(all_dense).labels, all_dense.body.numpy()
    assert (labels[(depth > 0) & (depth < 6)] == FATTY).all()
    assert (labels[depth > 16] == DENSE).all()


def test_a_bay_at_the_wall_is_fat_and_an_open_fold_is_not(all_dense):
    all_dense.body[150:220, :30] = all_dense.body[330:, 20:40] = -8
    labels = with_black_fat(all_dense).labels
    assert (labels[150:220, :30] == FATTY).all()
    assert (labels[330:, 20:40] == BACKGROUND).all()


def test_only_thin_white_strokes_on_a_dark_ground_are_erased():
    image = torch.full((400, 300), 10.0)
    image[100:, :150] = 120
    image[150:250, 100:150] = image[300:303, 20:60] = 255  # A mass under the skin, and a clip.
    lettered = image.clone()
    lettered[20:100, 40:44] = lettered[20:24, 40:80] = 255
    assert (without_lettering(lettered) - image)[:95].abs().max() == 0
    assert torch.equal(without_lettering(lettered)[105:], image[105:])
