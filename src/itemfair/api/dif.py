"""`itemfair.dif`: which items work differently for people of equal ability."""

from typing import Annotated, Literal

import itemfair
from itemfair.api import comparing
from itemfair.data.names import Names, choose_several
from itemfair.detection.methods import DEFAULT_METHOD, METHODS, find_method
from itemfair.errors import InputError, opt
from itemfair.options import TESTING, Option, public

Scheme = Literal[
    "averaged", "none", "two-stage", "iterative", "stepwise",
    "iterative-logit", "lord", "candell-drasgow", "park-lautenschlager",
]  # fmt: skip


@public
def dif(
    study: "itemfair.Study",
    *,
    method: Names = DEFAULT_METHOD,
    alpha: Annotated[float | None, comparing.LEVEL] = None,
    adjust: comparing.Adjust = None,
    anchors: comparing.Anchors = None,
    negligible: comparing.Negligible = None,
    purify: Annotated[Scheme | None, Option(TESTING, "Purification")] = None,
    min_anchors: Annotated[int | None, Option(TESTING, "Fewest anchors")] = None,
    max_rounds: Annotated[int | None, Option(TESTING, "Most rounds")] = None,
    score: Annotated[str | None, Option(TESTING, "Match on", "column")] = None,
    test: Literal["joint", "uniform", "nonuniform"] | None = None,
    index: Literal["sa", "ua", "ssos", "usos", "wssos", "wusos"] | None = None,
    criterion: Literal["replication", "baseline"] | None = None,
    link: Literal["mean-sigma", "mean-mean", "haebara", "stocking-lord", "robust"] | None = None,
    model: Literal["rasch", "2pl", "3pl", "graded", "gpcm"] | None = None,
    seed: int | None = None,
    bundles: comparing.ItemBundles = None,
) -> "itemfair.DifResult":
    """Test every item for differential item functioning.

    Parameters
    ----------
    study : Study
        What `load` or `simulate` returned.
    method : str or list of str, default "latent"
        latent. On observed scores: mh (Mantel-Haenszel), logistic, std, breslow-day, gmh, sibtest,
        crossing-sibtest or delta. On item curves: areas, lord, raju, irt-lr or rmsd. Each of
        several gets those of the options that it takes.
    alpha : float, optional
        The level for adjusted p-values, and for plain ones in purification; 0.05 by default.
    adjust : {"bh", "holm", "none"}, optional
        By default bh (Benjamini-Hochberg).
    anchors : str or list of str, optional
        Items known to be fair. They fix the scale, with no purification.
    negligible : float, optional
        For latent, the size in logits below which a difference is not flagged; 0.2 by default, and
        0 for the bare test.
    purify : str, optional
        How items with DIF leave the anchors. By default iterative, but two-stage for areas, and for
        latent averaged, which weighs every link by the evidence for it.
        iterative-logit is for logistic, and the schemes with authors' names are for areas.
    min_anchors : int, optional
        The fewest anchors that purification may leave. For latent it implies iterative.
    max_rounds : int, optional
        The most rounds of an iterative purification. For latent it implies iterative.
    score : str, optional
        A column to match on in place of the total score.
    test : {"joint", "uniform", "nonuniform"}, optional
        For logistic, the test that flags; joint by default.
    index : {"sa", "ua", "ssos", "usos", "wssos", "wusos"}, optional
        For areas, the index that flags; wusos by default. For raju, ua (the default) or sa.
    criterion : {"replication", "baseline"}, optional
        For areas, replication (the default) or the baseline of Miller and Oshima (1992).
    link : {"mean-sigma", "mean-mean", "haebara", "stocking-lord", "robust"}, optional
        For areas, how the groups are put on one scale.
    model : {"rasch", "2pl", "3pl", "graded", "gpcm"}, optional
        For lord, raju, irt-lr, rmsd and areas. By default 2pl, or graded if an item is ordinal.
    seed : int, optional
        For areas, the seed of the simulated cut-offs.
    bundles : dict or list of str, optional
        For latent, groups of items to test as well, each as algebra=Q1:Q5.

        A dictionary has each bundle's items by its name.

    Returns
    -------
    DifResult
        A positive effect favours the focal group.

    Raises
    ------
    InputError
        If the method cannot honour an option, or a feature of the study.

    See Also
    --------
    analyze : Tell bias from other DIF, and from impact.

    Examples
    --------
    >>> import itemfair
    >>> study = itemfair.simulate(3000, 10, biased=1, bias=1.5, seed=1)
    >>> found = itemfair.dif(study).table.filter("flagged")
    >>> found["item"].to_list() == study.truth.filter("biased")["item"].to_list()
    True
    """
    given = {name: value for name, value in locals().items() if name not in ("study", "method")}

    from itemfair.data.checks.features import Feature, require
    from itemfair.detection.detect import detect_on_scales
    from itemfair.results.comparison import DifComparison
    from itemfair.results.study import StudySummary
    from itemfair.results.tables import omnibus

    comparing.check_study("dif", study)
    methods = {name: find_method(name) for name in choose_several("method", method, METHODS)}
    # An option that no method takes stays in, so that it is refused.
    claimed = {option for each in methods.values() for option in each.options}

    def run(name: str, groups: itemfair.Study) -> list[DifComparison]:
        others = claimed - set(methods[name].options)
        own = given | dict.fromkeys(others)
        if bundles is None and "bundles" in methods[name].options:
            own["bundles"] = study.bundles or None
        found = [each.comparison for each in detect_on_scales(groups, name, own)]
        if found[0].settings["alpha"] is None and len(study.labels) > 2:
            raise InputError(
                f"{opt('criterion', criterion)} gives no p-values to combine over several groups.",
                f"Name one focal group, or use {opt('criterion', 'replication')}.",
            )
        return found

    def compare(pair: itemfair.Study) -> list[DifComparison]:
        for name, each in methods.items():
            require(pair, opt("method", name), each.supports)
        return [each for name in methods for each in run(name, pair)]

    by_group = comparing.for_each_focal_group(study, compare)
    comparisons = comparing.in_order((each for pair in by_group for each in pair), study)
    joint = {
        (each.scale, name): each.table.drop("favours")
        for name in methods
        if len(study.labels) > 2 and Feature.SEVERAL_FOCAL_GROUPS in methods[name].supports
        for each in run(name, study)
    }
    data = StudySummary.of(study).without_covariates()
    return itemfair.DifResult(comparisons, data, omnibus(comparisons, joint), study)
