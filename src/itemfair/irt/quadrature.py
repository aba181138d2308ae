"""Equally spaced ability nodes that are fine enough for the test at hand.

The trapezoid rule errs by about exp(-2 pi^2 (sd / spacing)^2) on a normal posterior and by about
exp(-2 pi^2 / (slope * spacing)) on a logistic curve. A fixed number of nodes therefore fails on
long or steep tests, and the spacing has to follow the test information and the steepest slope.
"""

import numpy as np

from itemfair.arrays import Floats
from itemfair.irt.distribution import LOG_SD, MEAN
from itemfair.irt.layout import Layout
from itemfair.irt.models import FLEXIBLE, SLOPE

FOR_CALIBRATION, FOR_TESTS = (6.0, 1.1), (5.0, 1.4)
"""The reach in SDs, and the spacing in posterior SDs or logits. A test needs fewer digits."""
MARGIN = 1.08
MAX_NODES = 2048


def choose_nodes(
    layout: Layout, parameters: Floats, most_answers: int, current: Floats | None = None
) -> Floats:
    """Nodes for people with up to `most_answers` answers: `current` itself if it still serves."""
    reach, spacing = FOR_TESTS if layout.model == FLEXIBLE else FOR_CALIBRATION
    groups = parameters[layout.n_curves :]
    sds = np.exp(groups[:, LOG_SD])
    # Moderators, of SD about 1, spread the people's means.
    spreads = np.hypot(sds, sds**2 * np.linalg.norm(groups[:, layout.moderators], axis=1))
    low = (groups[:, MEAN] - reach * spreads).min()
    high = (groups[:, MEAN] + reach * spreads).max()
    information = _peak_information(layout, parameters, most_answers, low, high)
    steepest = np.abs(parameters[: layout.n_curves, SLOPE][layout.varies]).max()
    spacing /= max(np.sqrt(information + sds.min() ** -2), steepest)
    slack = (MARGIN - 1) * (high - low) / 2
    if current is not None:
        covers = current[0] <= low + slack / 2 and current[-1] >= high - slack / 2
        if covers and (current[1] - current[0] <= spacing or len(current) == MAX_NODES):
            return current
    # Multiples of 8 fill the processor's vector registers.
    count = 8 * int(np.ceil((MARGIN * (high - low) / spacing + 1) / 8))
    return np.linspace(low, high, min(max(count, 32), MAX_NODES))


def _peak_information(
    layout: Layout, parameters: Floats, most_answers: int, low: float, high: float
) -> float:
    """The most Fisher information that `most_answers` items can give at any ability."""
    pilot = np.linspace(0.8 * low + 0.2 * high, 0.2 * low + 0.8 * high, 17)
    tables = layout.tabulate(parameters, pilot)
    shift = layout.scale_directions(parameters)[0].repeat(np.diff(layout.first_row), axis=0)
    change = np.einsum("rm,rmq->rq", shift, tables.scores)
    by_curve = np.add.reduceat(np.exp(tables.log_p) * change**2, layout.first_row[:-1])
    return float(np.sort(by_curve[layout.curve], axis=1)[:, -most_answers:].sum(axis=1).max())
