import numpy as np

from mammo_risk.corrections import Masks, packed, posterior_percent, unpacked
from mammo_risk.scores import HeatMap


def test_the_outline_overrules_muscle_and_muscle_overrules_dense():
    outline, dense, pectoral = np.array(list(np.ndindex(2, 2, 2)), bool).T
    assert Masks(outline, dense, pectoral).labels().tolist() == [0, 0, 0, 0, 1, 3, 2, 3]


def test_the_posterior_is_spread_over_its_blocks_and_the_last_takes_the_rest():
    heat_map = HeatMap(np.array([[-1, 0, 0.505]]), first_pixel=(0.5, 1.5), step=2)
    assert posterior_percent(heat_map, (2, 8)).tolist() == [[0, 0, 0, 1, 1, 51, 51, 51]] * 2


def test_packed_labels_come_back():
    for labels in (np.random.default_rng(0).integers(4, size=(50, 70)), np.zeros((300, 300))):
        assert np.array_equal(unpacked(packed(labels.astype(np.uint8))), labels.ravel())
