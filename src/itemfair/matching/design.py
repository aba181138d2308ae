"""Balance a study's groups on their covariates. Item scores only order tied people in the sets."""

from dataclasses import dataclass, replace

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import entries
from itemfair.data.source import ARRAY
from itemfair.data.study import Study
from itemfair.errors import InputError
from itemfair.matching import line
from itemfair.matching import weights as weighting
from itemfair.matching.balance import Balance, balance_problems, balance_table, describe_overlap
from itemfair.matching.full import check_caliper, checked_limits
from itemfair.matching.histograms import propensity_histograms
from itemfair.matching.labels import exact_blocks, given_sets
from itemfair.matching.mahalanobis import mahalanobis_sets
from itemfair.matching.options import N_STRATA, PAIR_CALIPER, BalanceOptions, with_defaults
from itemfair.matching.propensity import fit_propensity
from itemfair.matching.terms import Terms, model_terms
from itemfair.matching.ties import allocate_ties, mean_of_ties, number_ties, pool_ties
from itemfair.messages import opt, warning
from itemfair.stats.bands import equal_bands
from itemfair.stats.ordering import neutral_order
from itemfair.stats.survey import sampling_weights
from itemfair.threads import one_thread


@dataclass(frozen=True)
class Matching:
    """A balanced design, with arrays in the order of the `study`'s people.

    `weights` leave out the sampling weights; `overlap_weights` include them. `sets` is None for
    a method that forms none. It holds one of many equally good allocations of tied people, so a
    statistic uses the weights or the `strata`, which treat them alike.
    """

    study: Study
    propensity: Floats
    blocks: Ints | None
    sets: Ints | None
    strata: Ints | None
    weights: weighting.Weights
    overlap_weights: Floats
    balance: Balance


@one_thread()
def balance_groups(
    study: Study, options: BalanceOptions, *, within_booklets: bool = False
) -> Matching:
    """Fit the propensity score, form sets or weights, and check the balance that they give."""
    options = with_defaults(options)
    if not study.covariates and options["sets"] is None and not entries(options["exact"]):
        raise InputError(
            "Without covariates the groups cannot be balanced, so attribution to bias or impact "
            "is impossible.",
            f"Name background columns with {opt('covariates=')}, or test plain DIF with dif.",
        )
    sampling = sampling_weights(study.design, study.n_people)
    blocks = exact_blocks(study, options["exact"], study.booklets if within_booklets else None)

    # One orientation and one order of people, so that neither can change the last digit of a score.
    sizes = np.bincount(study.groups, minlength=2)
    swapped = (sizes[1], study.focal) > (sizes[0], study.reference)
    side = study.is_focal != swapped
    columns = [side * 1.0, sampling.round(9), *(each.values for each in study.covariates)]
    order = neutral_order(study.responses, columns + ([] if blocks is None else [blocks * 1.0]))
    restore = np.empty_like(order)
    restore[order] = np.arange(len(order))

    covariates = [replace(each, values=each.values[order]) for each in study.covariates]
    squares, interactions = options["squares"], options["interactions"]
    terms = model_terms(covariates, study.n_people, squares=squares, interactions=interactions)
    side, ordered_blocks = side[order], None if blocks is None else blocks[order]
    propensity = fit_propensity(terms, covariates, side, sampling[order])
    if sizes[0] == sizes[1] and _is_tied_and_skewed_left(propensity.scores):
        propensity, side, swapped = propensity.of_other_group(), ~side, not swapped
    oriented, is_side = propensity.scores[restore], side[restore]
    scores = 1 - oriented if swapped else oriented

    sets = strata = ties = None
    if options["sets"] is not None:
        sets = strata = given_sets(study, options["sets"])
    elif options["balance"] not in ("overlap", "adjustment"):
        sets, ties = _form_sets(options, terms, propensity.scores, side, ordered_blocks, swapped)
        sets = strata = sets[restore]
        if ties is not None:
            ties = ties[restore]
            strata = pool_ties(sets, ties, is_side, oriented)
            sets = allocate_ties(sets, ties, is_side, study.responses, sampling)
    shares = scores if sets is None else weighting.focal_shares(sets, study.is_focal)
    weights = weighting.weights_from_shares(shares, study.is_focal)
    if ties is not None:
        weights = weighting.Weights(
            *(mean_of_ties(each, ties, study.is_focal) for each in vars(weights).values())
        )

    after: Floats = weights.overlap * sampling
    if strata is not None and np.ptp(sampling) > 0:
        after = weighting.with_sampling_weights(
            weights.overlap, sampling, scores, strata, study.is_focal
        )
    table = balance_table(study.covariates, study.is_focal, sampling, after)
    overlap = describe_overlap(scores, study.is_focal, sampling, after)
    problems = balance_problems(table, overlap, study.labels, propensity.separators)
    notices = terms.notices
    if propensity.separators and overlap.common_range is not None:
        text = (
            f"{', '.join(propensity.separators)}: people with this value, or beyond the other "
            "group's range, are all in one group, so the comparison says next to nothing of them."
        )
        notices += (warning("partial_overlap", text, terms=propensity.separators),)
    settings = {**options, **({} if isinstance(options["sets"], str | None) else {"sets": ARRAY})}
    n_sets = None if sets is None else int(sets.max()) + 1
    histograms = propensity_histograms(scores, study.is_focal, sampling, after)
    outcome = Balance(settings, table, overlap, n_sets, notices, problems, histograms)
    return Matching(study, scores, blocks, sets, strata, weights, after, outcome)


def _is_tied_and_skewed_left(scores: Floats) -> bool:
    """Orients groups of equal size by the data, because ties fill their sets from the left."""
    return len(np.unique(scores)) < len(scores) and bool(np.mean((scores - 0.5) ** 3) < -1e-10)


def _form_sets(
    options: BalanceOptions,
    terms: Terms,
    scores: Floats,
    side: Mask,
    blocks: Ints | None,
    swapped: bool,
) -> tuple[Ints, Ints | None]:
    """The sets, and each person's tie if the method can part tied people."""
    if options["balance"] == "strata":
        return _strata(scores, side, blocks, int(options["n_strata"] or N_STRATA)), None
    width = check_caliper(options["caliper"])
    if width is None:
        width = np.inf if options["balance"] == "full" else PAIR_CALIPER
    caliper = width if width == np.inf else width * float(scores.std(ddof=1))
    if options["balance"] == "mahalanobis":
        return mahalanobis_sets(terms.matrix, scores, side, blocks, caliper)
    laid_out, ties = line.lay_out(scores, side, blocks, caliper), number_ties(blocks, scores)
    if options["balance"] == "pair":
        return line.pair_sets(laid_out), ties
    most = options["max_reference"], options["max_focal"]
    limits = checked_limits(laid_out, *most, swapped=swapped)
    return line.full_sets(laid_out, *limits), ties


def _strata(scores: Floats, side: Mask, blocks: Ints | None, n_strata: int) -> Ints:
    """Cut at quantiles of the score. Tied people stay together, placed by their middle rank."""
    _, values, counts = np.unique(scores, return_inverse=True, return_counts=True)
    strata = equal_bands(counts, min(n_strata, len(scores)))[values]
    if blocks is not None:
        strata = np.unique(blocks * len(scores) + strata, return_inverse=True)[1]
    shares = weighting.focal_shares(strata, side)
    mixed = (shares > 0) & (shares < 1)
    sets = np.full(len(scores), line.UNMATCHED)
    sets[mixed] = np.unique(strata[mixed], return_inverse=True)[1]
    return sets
