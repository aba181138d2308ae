"""Ability scores from a calibrated test."""

from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.errors import InputError
from itemfair.irt.fit import Fit
from itemfair.irt.quadrature import choose_nodes
from itemfair.irt.sample import as_sample


def score_abilities(
    fit: Fit, responses: Ints, *, groups: Ints | None = None, moderators: Floats | None = None
) -> tuple[Floats, Floats]:
    """Each person's posterior mean (EAP) and SD, under their group's distribution and moderators.

    To score on some items only, set the other answers to `MISSING`. An answer that the
    calibration never saw counts as missing. A person with no usable answer gets NaN.
    """
    layout = fit.layout
    sample = as_sample(responses, groups, None, moderators)
    answers, members = sample.answers, sample.groups
    widths = answers.shape[1], sample.moderators.shape[1]
    if widths != (layout.curve.shape[1], layout.n_moderators) or members.max() >= layout.n_groups:
        raise InputError(
            "The answers do not fit.", "Give the calibrated items, groups and moderators."
        )
    if (answers.max(axis=0) >= np.diff(layout.first_row)[layout.curve].min(axis=0)).any():
        sizes = np.diff(layout.first_row)[layout.curve].astype(np.int8)
        answers = np.where(answers < sizes[members], answers, np.int8(-1))
    wholes = replace(sample, answers=answers).blocks(layout)
    blocks = [block for whole in wholes for block in whole.parts()]
    nodes = choose_nodes(layout, fit.estimates, max(block.most_answers for block in blocks))
    tables = layout.tabulate(fit.estimates, nodes)
    means, sds = np.full(len(answers), np.nan), np.full(len(answers), np.nan)
    while blocks:
        block = blocks.pop()
        posterior = block.posterior(tables)[0]
        mean = posterior @ nodes
        answered = block.answers.max(axis=1, initial=-1) >= 0
        means[block.people[answered]] = mean[answered]
        sds[block.people[answered]] = np.sqrt(posterior @ nodes**2 - mean**2)[answered]
    return means, sds
