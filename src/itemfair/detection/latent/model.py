"""The two parameter tables of the latent test, and their weak priors.

In the first, all items are fair and straight, and the groups' abilities are estimated. In the
second, abilities keep their means and SDs, every item has its own slope and intercept in each
group, and the groups share each item's bends and direct effects.
"""

from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.irt import flexible
from itemfair.irt.distribution import LOG_SD, MEAN, SHAPES
from itemfair.irt.layout import MAX_SLOPE, Layout, lay_out
from itemfair.irt.models import FLEXIBLE, INTERCEPT, SLOPE
from itemfair.irt.penalty import across_groups
from itemfair.irt.sample import Sample
from itemfair.irt.start import starting_values

HALVES = np.array([-0.5, 0.5])
"""The code of the reference and of the focal group."""
OWN = [SLOPE, INTERCEPT]
"""What an item may have of its own in each group."""
BEND_SDS = np.array([0.4, 0.3, 0.2])
GAP_BEND_SDS = np.array([0.2, 0.15, 0.1])
COMMON_SHAPE_SD, SHAPE_GAP_SD = 0.3, 0.2
_PINNED = 1e-4
_LEAST_SIZE = 0.8
_STEEPEST_STRAIGHT = 5.0


def fair_model(sample: Sample) -> tuple[Layout, Floats]:
    """The first table, and values to start from. The groups' mean ability is 0 and their SD 1."""
    pooled = lay_out("graded", sample.answers, 0 * sample.groups, sample.weights, (), None)
    n_items, n_moderators = pooled.n_curves, sample.moderators.shape[1]
    curve = np.arange(2 * n_items).reshape(2, -1)
    layout = Layout(FLEXIBLE, curve, np.tile(pooled.tallies, (2, 1)), None, n_moderators)
    items = flexible.from_graded(starting_values(pooled, sample.answers)[:-1], pooled.observed)
    start = np.zeros(layout.exists.shape)
    start[curve, : items.shape[1]] = items

    fixed = np.zeros_like(layout.exists)
    fixed[: layout.n_curves, flexible.gap_bends(pooled.tallies.shape[1])] = True
    fixed[: layout.n_curves, layout.moderators] = True
    layout = replace(layout, fixed=fixed, tied=np.ones_like(fixed[:n_items]))
    return _with_priors(straight(layout), start, COMMON_SHAPE_SD), start


def open_model(fair: Layout, parameters: Floats) -> Layout:
    """The second table, from the estimates of the first.

    A shape that both groups' abilities have cannot be told from bends that all curves have, so it
    stays as it is; only the groups' difference in shape is estimated again.
    """
    assert fair.tied is not None
    groups, tied = parameters[fair.n_curves :], fair.tied.copy()
    tied[:, OWN] = False
    fixed = np.zeros_like(fair.exists)
    fixed[fair.n_curves :] = True
    fixed[fair.n_curves :, SHAPES] = False
    variances = np.exp(2 * groups[:, LOG_SD])
    explained = variances**2 * (groups[:, fair.moderators] ** 2).sum(axis=1)
    span = np.sqrt((variances + explained).mean() + groups[:, MEAN].var())
    layout = replace(fair, fixed=fixed, tied=tied, span=float(span), steepest=MAX_SLOPE)
    return _with_priors(layout, parameters, _PINNED)


def straight(layout: Layout) -> Layout:
    """The same table with straight mean logits, and a limit that near copies cannot run past.

    The gaps between thresholds still vary, or an ordinal item's misfit would pass for dependence.
    """
    fixed = ~layout.free
    fixed[: layout.n_curves, flexible.BENDS] = True
    return replace(layout, fixed=fixed, steepest=_STEEPEST_STRAIGHT)


def with_own_bends(layout: Layout, items: Mask) -> Layout:
    """Let these `items` bend differently in each group.

    A bent curve that has moved far along ability is not the same curve with another intercept. Held
    to that form, such items would distort the groups' abilities, and with them the fair items.
    """
    assert layout.tied is not None
    tied = layout.tied.copy()
    tied[items, flexible.BENDS] = False
    return replace(layout, tied=tied)


def with_free_link(layout: Layout) -> Layout:
    """The second table with each group's mean and SD among its parameters."""
    fixed = ~layout.free
    fixed[layout.n_curves :, [MEAN, LOG_SD]] = False
    return replace(layout, fixed=fixed)


def move_link(layout: Layout, parameters: Floats, link: Floats, slopes: Floats) -> Floats:
    """Widen the gaps in mean and log SD by `link`, and let curves of these `slopes` undo that."""
    moved, groups = parameters.copy(), slice(layout.n_curves, None)
    shifts, growths = np.outer(link, HALVES)
    moved[layout.curve, INTERCEPT] -= np.outer(shifts - growths * parameters[groups, MEAN], slopes)
    moved[layout.curve, SLOPE] -= np.outer(growths, slopes)
    moved[groups, MEAN] += shifts
    moved[groups, LOG_SD] += growths
    moved[groups, layout.moderators] *= np.exp(-growths)[:, None]
    return moved


def _with_priors(layout: Layout, parameters: Floats, shape_sd: float) -> Layout:
    """They keep estimates finite in small groups, and pull towards fair, straight curves."""
    n_scores, (n_items, width) = layout.tallies.shape[1], parameters[layout.curve[0]].shape
    mean, sd, gap_sd = np.zeros((n_items + 1, width)), *np.full((2, n_items + 1, width), np.inf)
    size = np.maximum(np.abs(parameters[layout.curve[0], :1]), _LEAST_SIZE)
    gap_bends = flexible.gap_bends(n_scores)

    mean[:-1, SLOPE] = 1
    sd[:-1, OWN], gap_sd[:-1, OWN] = (2.5, 10), size * (0.8, 2)
    sd[:-1, flexible.BENDS] = gap_sd[:-1, flexible.BENDS] = size * layout.span * BEND_SDS
    sd[:-1, flexible.FIRST_GAP : gap_bends.start] = 3
    sd[:-1, gap_bends] = np.resize(GAP_BEND_SDS, gap_bends.stop - gap_bends.start)
    sd[:-1, layout.moderators] = size

    sd[-1, [MEAN, LOG_SD]], gap_sd[-1, [MEAN, LOG_SD]] = _PINNED, (5, 0.5)
    mean[-1, SHAPES] = parameters[layout.n_curves :, SHAPES].mean(axis=0)
    sd[-1, SHAPES], gap_sd[-1, SHAPES] = shape_sd, SHAPE_GAP_SD
    sd[-1, layout.moderators], gap_sd[-1, layout.moderators] = 2, 0.2
    is_fixed = ~layout.free[-1]
    sd[-1, is_fixed] = gap_sd[-1, is_fixed] = np.inf
    units = np.column_stack([layout.curve, layout.n_curves + np.arange(2)])
    return replace(layout, penalty=across_groups(units, mean, sd, gap_sd))
