"""Ability scores from a calibrated test."""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.errors import InputError
from itemfair.irt.blocks import each_block
from itemfair.irt.estimate import as_arrays
from itemfair.irt.fit import Fit
from itemfair.irt.quadrature import choose_nodes


def score_abilities(
    fit: Fit, responses: Ints, *, groups: Ints | None = None
) -> tuple[Floats, Floats]:
    """Each person's posterior mean (EAP) and SD, under the normal distribution of their group.

    To score on some items only, set the other answers to `MISSING`. An answer that the
    calibration never saw counts as missing. A person with no usable answer gets NaN.
    """
    layout = fit.layout
    answers, members, weights = as_arrays(responses, groups, None)
    if answers.shape[1] != layout.curve.shape[1] or members.max() >= layout.n_groups:
        raise InputError("The answers do not fit.", "Score the calibrated items and groups.")
    if (answers.max(axis=0) >= np.diff(layout.first_row)[layout.curve].min(axis=0)).any():
        sizes = np.diff(layout.first_row)[layout.curve].astype(np.int8)
        answers = np.where(answers < sizes[members], answers, np.int8(-1))
    blocks = list(each_block(layout, answers, members, weights))
    nodes = choose_nodes(layout, fit.estimates, max(block.most_answers for block in blocks))
    log_p = layout.tabulate(fit.estimates, nodes)[0]
    means, sds = np.full(len(answers), np.nan), np.full(len(answers), np.nan)
    while blocks:
        block = blocks.pop()
        posterior = block.posterior(log_p)[0]
        mean = posterior @ nodes
        answered = block.answers.max(axis=1, initial=-1) >= 0
        means[block.people[answered]] = mean[answered]
        sds[block.people[answered]] = np.sqrt(posterior @ nodes**2 - mean**2)[answered]
    return means, sds
