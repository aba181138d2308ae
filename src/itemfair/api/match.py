"""`itemfair.match`: make the groups alike on their covariates, without looking at the items."""

from typing import Unpack

import itemfair
from itemfair.api.comparing import check_study
from itemfair.matching.options import BalanceOptions
from itemfair.options import public


@public
def match(study: "itemfair.Study", **options: Unpack[BalanceOptions]) -> "itemfair.MatchResult":
    """Balance the groups, by default with optimal full matching on the propensity score.

    Parameters
    ----------
    study : Study
        What `load` or `simulate` returned, with covariates and one focal group.
    balance : {"full", "pair", "mahalanobis", "strata", "overlap", "adjustment"}, default "full"
        The way to balance the groups.
    max_reference : int, optional
        The most reference people in a set of a full matching.
    max_focal : int, optional
        The most focal people in a set of a full matching.
    caliper : float, optional
        The farthest that partners may be apart, in SDs of the propensity score. Full matching has
        none by default, and the two kinds of pairs have 0.2.
    exact : str or list of str, optional
        Columns on which partners must agree.
    n_strata : int, optional
        The number of propensity strata; 10 by default.
    squares : bool, default False
        Add the squares of numeric covariates to the propensity model.
    interactions : bool, default False
        Add all products of two covariates to the propensity model.
    sets : str or array_like, optional
        A column of ready matched sets, in place of matching.

        An array has a label for each input row.

    Returns
    -------
    MatchResult

    Examples
    --------
    >>> import itemfair
    >>> balance = itemfair.match(itemfair.simulate(2000, seed=1), balance="overlap").balance
    >>> balance["smd_before"].abs().max() > 0.2 > 1e-6 > balance["smd_after"].abs().max()
    True
    """
    from itemfair.data.checks.features import Feature, require
    from itemfair.matching.design import balance_groups
    from itemfair.results.study import StudySummary

    check_study("match", study)
    require(study, "match", Feature.ANY_PAIR)
    design = balance_groups(study, options)
    return itemfair.MatchResult(StudySummary.of(study), design.balance, design)
