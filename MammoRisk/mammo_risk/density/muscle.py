"""The edge of the pectoral muscle, as one smooth curve from the top to the chest wall."""

import numpy as np

_TRUSTED_ODDS = 3.0
_ODDS_PER_PIXEL = 2
_BOWS = np.linspace(-0.6, 1.2, 7)


def with_smooth_edge(log_odds: np.ndarray, body: np.ndarray) -> np.ndarray:
    """The muscle's log-odds, drawn towards the parabola that best agrees with them.

    That bridges folds of skin, and carries the edge on where dense tissue hides it.
    """
    height, width = log_odds.shape
    wall, top = body.any(axis=0).argmax(), body.any(axis=1).argmax()
    evidence = log_odds.clip(-_TRUSTED_ODDS, _TRUSTED_ODDS)
    left_of = np.pad((evidence * body)[:, wall:].cumsum(axis=1), ((0, 0), (1, 0)))
    rows = np.arange(height)
    grids = [np.arange(2, width, 3.0), np.arange(12, 1.1 * height, 6.0), _BOWS]
    for some in (rows[::4], rows[::2], rows):  # Each search is finer, around the last one's best.
        curves = np.stack(np.meshgrid(*grids), axis=-1).reshape(-1, 3)
        edges = _edges(curves, some - top).clip(0, width - wall).round().astype(int)
        best = curves[left_of[some, edges].sum(axis=1).argmax()]
        spans = zip(best, grids, strict=True)
        grids = [value + np.linspace(-1, 1, 7) * (grid[1] - grid[0]) for value, grid in spans]
    inside = wall + _edges(best[None], rows - top).T - (np.arange(width) + 0.5)
    return (_ODDS_PER_PIXEL * inside + evidence).astype(np.float32)


def _edges(curves: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each curve's width at the top, length and bow: how far each row reaches from the wall."""
    width, length, bow = curves.T[..., None].astype(np.float32)
    down = (rows + 0.5).astype(np.float32) / length
    return width * (1 - down) * (1 + bow * down.clip(0, 1))
