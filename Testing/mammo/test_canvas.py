from dataclasses import replace

import torch

from mammo_risk.bundled import DENSITY_MODEL
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.density.canvas import CANVAS, on_canvas
from mammo_risk.density.model import load_density_model
from mammo_risk.density.segmentation import segment, with_closer_look
from mammo_risk.images.reading import read_mammogram
from mammo_risk.images.upright import make_upright, resize


def test_a_small_image_keeps_more_of_its_detail_and_a_large_one_is_averaged():
    small = (2 + torch.arange(100.0).sin()).expand(150, -1)
    assert on_canvas(small, CANVAS).std() > 1.05 * resize(small, CANVAS).std()
    large = small.repeat(3, 3)
    assert on_canvas(large, CANVAS).equal(resize(large, CANVAS))


def test_a_closer_look_refines_the_dense_tissue_alone_and_only_if_the_model_asks(exam):
    network = load_density_model(DENSITY_MODEL).network
    upright = make_upright(read_mammogram(exam["LMLO"]).pixels)
    tissue = segment(network, upright.pixels, upright.rough_breast)
    closer = with_closer_look(network, tissue, upright.pixels)
    assert closer.breast.equal(tissue.breast)
    assert 0.9 < (closer.labels == tissue.labels)[tissue.breast].mean() < 0.999
    earlier = MultiscaleCSAE(replace(network.architecture, looks_closer=False))
    assert with_closer_look(earlier, tissue, upright.pixels) is tissue
