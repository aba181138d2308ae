"""`itemfair.analyze`: DIF, bias or impact, one verdict an item."""

from typing import Annotated, Literal, Unpack

import itemfair
from itemfair.api import comparing
from itemfair.matching.options import BalanceOptions
from itemfair.options import BALANCING, TESTING, Option, public

_PROCEDURES = {"latent": "Latent test (recommended)", "wu2017": "The equations of Wu et al. (2017)"}


@public
def analyze(
    study: "itemfair.Study",
    *,
    procedure: Annotated[
        Literal["latent", "wu2017"], Option(BALANCING, choices=_PROCEDURES)
    ] = "latent",
    alpha: Annotated[float, comparing.LEVEL] = 0.05,
    adjust: comparing.Adjust = None,
    anchors: comparing.Anchors = None,
    negligible: comparing.Negligible = None,
    cut_score: Annotated[float | None, Option(TESTING, "Pass mark")] = None,
    bundles: comparing.ItemBundles = None,
    **balance: Unpack[BalanceOptions],
) -> "itemfair.AnalysisResult":
    """Balance the groups, test each item for bias, and test the unbiased ones for impact.

    Parameters
    ----------
    study : Study
        What `load` or `simulate` returned, with covariates.
    procedure : {"latent", "wu2017"}, default "latent"
        The latent test, or the equations of Wu et al. (2017).
    alpha : float, default 0.05
        The level for adjusted p-values; 0.05 by default.
    adjust : {"bh", "holm", "none"}, optional
        By default bh (Benjamini-Hochberg), but none for wu2017.
    anchors : str or list of str, optional
        Items known to be fair. Without them, the latent procedure finds its own.
    negligible : float, optional
        The size in logits below which a difference is no bias; 0.2 by default, and 0 for the bare
        test. The latent procedure only.
    cut_score : float, optional
        The lowest passing total, for pass rates with and without the biased items.
    bundles : dict or list of str, optional
        Groups of items to give a verdict on as well, each as algebra=Q1:Q5.

        A dictionary has each bundle's items by its name.
    **balance
        The options of `match`.

    Returns
    -------
    AnalysisResult
        A positive effect favours the focal group.

    Raises
    ------
    InputError
        If the procedure cannot honour an option, or a feature of the study.

    See Also
    --------
    dif : DIF alone, which needs no covariates.

    References
    ----------
    .. [1] Wu, A. D., Liu, Y., Stone, J. E., Zou, D., and Zumbo, B. D. (2017). Is difference in
       measurement outcome between groups differential responding, bias or disparity? Frontiers in
       Education, 2, 39.

    Examples
    --------
    >>> import itemfair
    >>> study = itemfair.simulate(3000, 10, biased=1, bias=1.5, seed=1)
    >>> found = itemfair.analyze(study).table.filter(verdict="biased")
    >>> found["item"].to_list() == study.truth.filter("biased")["item"].to_list()
    True
    """
    from itemfair.attribution.attribute import attribute_on_scales
    from itemfair.attribution.request import Request
    from itemfair.detection.latent.bundles import bundle_members
    from itemfair.results.study import StudySummary
    from itemfair.results.tables import omnibus

    comparing.check_study("analyze", study)
    if bundles is None and procedure == "latent":
        bundles = study.bundles or None
    members = None if bundles is None else bundle_members(study, bundles)
    request = Request(procedure, anchors, adjust, alpha, cut_score, members, negligible)
    by_group = comparing.for_each_focal_group(
        study, lambda pair: attribute_on_scales(pair, request, balance)
    )
    found = [each for scales in by_group for each in scales]
    comparisons = comparing.in_order((comparison for comparison, _ in found), study)
    matchings = {(each.scale, each.study.focal): matching for each, matching in found}
    data, over_groups = StudySummary.of(study), omnibus(comparisons, {})
    return itemfair.AnalysisResult(comparisons, data, over_groups, study, matchings=matchings)
