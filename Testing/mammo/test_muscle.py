import numpy as np
import pytest

from mammo_risk.density.muscle import with_smooth_edge

ROWS, COLUMNS = np.mgrid[:128, :80] + 0.5


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


@pytest.mark.parametrize("bow", [-0.3, 0, 0.7])
@pytest.mark.parametrize("margin", [0, 9])
def test_a_fold_is_bridged_and_a_hidden_tip_is_drawn(bow, margin):
    body, down = np.minimum(ROWS, COLUMNS) > margin, (ROWS - margin) / 70
    muscle = body & (down < 1) & (COLUMNS - margin < 35 * (1 - down) * (1 + bow * down))
    log_odds = np.where(muscle, 6.0, -6.0)
    log_odds[margin + 15 : margin + 19] = -6
    log_odds[(down > 0.7) & (COLUMNS - margin < 25)] = -0.2
    log_odds[down > 1.2] = -6
    log_odds[110:116, margin : margin + 6] = 6
    assert dice(log_odds > 0, muscle) < 0.9
    assert dice((with_smooth_edge(log_odds, body) > 0) & body, muscle) > 0.98
