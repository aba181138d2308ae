"""Run one DIF method through the purification loop, and decide once which items are flagged."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Mask
from itemfair.data.checks.features import require
from itemfair.data.names import counted, listing, select
from itemfair.data.study import Study
from itemfair.detection.latent.bundles import bundle_members, bundle_table, compare_bundles, within
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.detection.method import (
    SHARED_OPTIONS,
    Camp,
    ItemTests,
    Method,
    Options,
    Procedure,
    cleared_by,
)
from itemfair.detection.methods import METHODS, find_method
from itemfair.detection.profiles import item_figures
from itemfair.detection.purification import Purification, default_min_anchors, purify
from itemfair.detection.units import table_in_points, uneven_steps
from itemfair.errors import InputError, check_count, choose, wrong_value
from itemfair.messages import Notice, info, opt, warning
from itemfair.results.comparison import TOO_SMALL, DifComparison, actions, untestable
from itemfair.results.study import StudySummary
from itemfair.stats.pvalues import ADJUSTMENTS, adjust_p, adjust_together
from itemfair.stats.survey import allow_for_few_clusters
from itemfair.threads import one_thread

_FAILED = "the test failed"


class Detection(NamedTuple):
    """A comparison, and the deciding round of `tests`, which later steps build on.

    To be kept, an item or bundle must be cleared by all the `trusted` tests: those on each set of
    anchors that may be the fair one. Where no such set is known there are none.
    """

    comparison: DifComparison
    tests: ItemTests
    trusted: tuple[ItemTests, ...]


class _Pending(NamedTuple):
    """Tests that are made, and are decided once their p-values are adjusted."""

    p: Floats
    bundle_p: Floats
    adjust: str
    decide: Callable[[Floats, Floats], Detection]


def detect(
    study: Study, name: str, given: Mapping[str, Any], method: Method | None = None
) -> Detection:
    """Test every item by the method called `name`, or a variant of it, with the options `given`."""
    return detect_on_scales(study, name, given, method)[0]


@one_thread()
def detect_on_scales(
    study: Study, name: str, given: Mapping[str, Any], method: Method | None = None
) -> list[Detection]:
    """Each scale has its own trait and anchors, and one adjustment covers them all."""
    anchors = select("anchors", given.get("anchors"), study.items)
    bundles = None if given.get("bundles") is None else bundle_members(study, given["bundles"])
    pending = []
    for part in study.by_scale():
        own = {**given, "bundles": bundles}
        if anchors and part is not study:
            own["anchors"] = [item for item in anchors if item in part.items] or None
        with naming_scale(study, part):
            pending.append(_test(part, name, own, method, anchors if part is not study else None))
    of_items = adjust_together([each.p for each in pending], pending[0].adjust)
    of_bundles = adjust_together([each.bundle_p for each in pending], pending[0].adjust)
    return [each.decide(*p) for each, *p in zip(pending, of_items, of_bundles, strict=True)]


@contextmanager
def naming_scale(study: Study, part: Study) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.within(f"Scale {listing(part.scales)}: " * (part is not study)) from None


def _test(
    study: Study,
    name: str,
    given: Mapping[str, Any],
    method: Method | None,
    all_anchors: Sequence[str] | None,
) -> _Pending:
    method = method or find_method(name)
    options = _own_options(name, method, given)
    scheme = options.purify = _choose_scheme(method, given)
    adjust, alpha = options.choice("adjust", "bh", ADJUSTMENTS), options.level
    require(study, opt("method", name), method.supports)
    study, few_clusters = allow_for_few_clusters(study)

    procedure = method.prepare(study, options)
    method = procedure.variant or method
    loop = method.schemes[scheme]
    fixed = _fixed_anchors(study, procedure, options)
    min_anchors = _min_anchors(procedure, options)
    outcome = purify(
        procedure.test,
        procedure.eligible,
        loop=loop,
        alpha=alpha,
        start=procedure.start if fixed is None else fixed,
        min_anchors=min_anchors,
        max_rounds=options.max_rounds,
        usable=procedure.usable,
        restless=procedure.restless,
    )
    tests, camps = outcome.tests, procedure.camps
    is_unfounded = fixed is None and not camps and _doubt(study.items, outcome, None, camps)
    trusted = () if is_unfounded else (tests, *(camp.tests for camp in camps))
    settings = {"method": name, "purify": scheme, "adjust": adjust, "alpha": alpha}
    if all_anchors or fixed is not None:
        settings["anchors"] = tuple(all_anchors or ()) or _names(
            study.items, outcome.rounds[0].anchors
        )
    if loop != "none":
        settings |= {"min_anchors": min_anchors, "max_rounds": options.max_rounds}
    # What a method does not report as resolved is still needed to repeat the run.
    own = (option for option in method.options if option not in procedure.settings)
    settings |= {option: given[option] for option in own if given.get(option) is not None}
    found = None
    if given["bundles"] is not None:
        settings["bundles"] = given["bundles"]
        if members := within(study, given["bundles"]):
            found = compare_bundles(study, tests, members, trusted)

    def decide(p_adjusted: Floats, bundles_adjusted: Floats) -> Detection:
        flagged = tests.tested & tests.suspects(alpha, p_adjusted)
        doubt = _doubt(study.items, outcome, None if fixed is None else flagged, camps)
        table = _table(study, method, outcome, cleared_by(trusted, len(flagged)), p_adjusted, alpha)
        bundles = None if found is None else bundle_table(study, found, bundles_adjusted, alpha)
        uneven = [] if isinstance(tests, LatentTests) else uneven_steps(study)
        ending = describe_purification(study.items, outcome)
        reasons = zip(study.items, tests.notes, tests.tested, strict=True)
        comparison = DifComparison(
            study=StudySummary.of(study).without_covariates(),
            method=method,
            settings={**settings, **procedure.settings},
            table=table_in_points(study, method, tests.curves, table),
            history=history_table(study.items, outcome),
            bundles=bundles,
            groups=tests.groups,
            camps=_camps_table(study, camps, adjust, alpha),
            anchors=_names(study.items, outcome.anchors),
            unstable=_names(study.items, outcome.unstable),
            anchors_in_doubt=bool(doubt),
            remarks=(*few_clusters, *uneven, *procedure.remarks, *ending, *doubt),
            notices=untestable(
                {item: note or _FAILED for item, note, tested in reasons if not tested}
            ),
            make_figures=partial(item_figures, study, tests.curves, tests.for_figures()),
        )
        return Detection(comparison, tests, trusted)

    return _Pending(tests.p, np.empty(0) if found is None else found.p, adjust, decide)


def history_table(items: Sequence[str], outcome: Purification[Any]) -> pl.DataFrame:
    """A row a round and item: whether it anchored that round, and how its test came out."""
    rounds = outcome.rounds
    columns = {
        "round": np.repeat(np.arange(1, len(rounds) + 1), len(items)),
        "item": list(items) * len(rounds),
        "anchor": np.concatenate([each.anchors for each in rounds]),
        "statistic": np.concatenate([each.tests.statistic for each in rounds]),
        "p": np.concatenate([each.tests.p for each in rounds]),
        "suspect": np.concatenate([each.suspects for each in rounds]),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def describe_purification(items: Sequence[str], outcome: Purification[Any]) -> list[Notice]:
    """How the loop ended, or nothing if it had one round and no choice."""
    n_rounds, unstable = len(outcome.rounds), _names(items, outcome.unstable)
    left = f"{outcome.anchors.sum()} of {outcome.eligible.sum()} items are anchors"
    facts = {"rounds": n_rounds, "anchors": outcome.anchors.sum(), "ending": outcome.ending}
    if outcome.ending in ("cycle", "cap"):
        text = (
            f"Purification went round in a cycle. These items are unstable: {listing(unstable)}. "
            f"The last round used the anchors common to the cycle; {left}."
        )
        if outcome.ending == "cap":
            cause = ", as items keep leaving and returning" * outcome.wandering
            text = (
                f"Purification had not settled after {counted(n_rounds - 1, 'round')}"
                f"{cause or '; raise ' + opt('max_rounds')}. These items are unstable: "
                f"{listing(unstable)}. After one more round, {left}."
            )
        return [warning("unsettled", text, unstable, **facts)]
    if outcome.ending == "stable":
        twice = f" These items left the anchors twice and stayed out: {listing(unstable)}."
        text = f"Purification settled after {counted(n_rounds, 'round')}; {left}."
        return [info("purified", text + twice * bool(unstable), unstable, **facts)]
    return [info("purified", f"In the second stage {left}.", **facts)] * (n_rounds > 1)


def _doubt(
    items: Sequence[str],
    outcome: Purification[Any],
    flagged: Mask | None,
    camps: Sequence[Camp],
) -> list[Notice]:
    """`flagged` is given where the anchors were fixed."""
    suspects, members = _names(items, outcome.held), [_names(items, each.members) for each in camps]
    if members:
        suspects = sum(members, ())
        reason = (
            "the items fall into two camps, and either could be the fair one "
            f"({'; and '.join(listing(each, 12) for each in members)})"
        )
    elif flagged is not None:
        suspects = _names(items, flagged & outcome.anchors)
        reason = f"{listing(suspects)} showed DIF against the other anchors" * bool(suspects)
    elif suspects:
        need = "a score reliable enough to match on" * outcome.strengthened
        reason = f"{listing(suspects)} showed DIF and stayed only to keep "
        reason += need or "the minimum number of anchors"
    elif outcome.eligible.any() and outcome.in_doubt:
        reason = (
            "half or more of the items show DIF, so the data cannot say which are the fair ones"
        )
    else:
        reason = ""
    advice = f"Choose anchors from the items' content with {opt('anchors=')}."
    text = f"The anchors are in doubt: {reason}. {advice}"
    return [warning("anchors_in_doubt", text, suspects, camps=members)] * bool(reason)


def _camps_table(
    study: Study, camps: Sequence[Camp], adjust: str, alpha: float
) -> pl.DataFrame | None:
    """A row a camp and item: the result if that camp's members are the fair items."""
    tables = []
    for number, (members, tests) in enumerate(camps, start=1):
        p_adjusted = adjust_p(tests.p, adjust)
        flagged, favours = tests.suspects(alpha, p_adjusted), _favours(study, tests)
        columns = {"camp": np.full(len(members), number), "item": study.items, "member": members}
        columns |= {"flagged": flagged, "favours": _only(flagged, favours, pl.String)}
        columns |= {"p": tests.p, "p_adjusted": p_adjusted}
        columns |= {"effect": tests.effect, "effect_se": tests.effect_se}
        tables.append(pl.DataFrame(columns, nan_to_null=True))
    return pl.concat(tables) if tables else None


def _table(
    study: Study,
    method: Method,
    outcome: Purification[ItemTests],
    cleared: Mask,
    p_adjusted: Floats,
    alpha: float,
) -> pl.DataFrame:
    tests = outcome.tests
    tested = tests.tested
    flagged, favours = tests.suspects(alpha, p_adjusted), _favours(study, tests)
    remarks = {
        "favours neither group throughout": flagged
        & np.array([label is None for label in favours]),
        TOO_SMALL: (p_adjusted < alpha) & ~flagged & (tests.negligible is not None),
        "unstable in purification": outcome.unstable,
    }
    notes = [
        "; ".join(filter(None, [note, *(text for text, held in remarks.items() if held[item])]))
        if tested[item]
        else f"untestable: {note or _FAILED}"
        for item, note in enumerate(tests.notes)
    ]
    columns = {
        "item": study.items,
        "action": actions(flagged & tested, cleared & tested),
        "n_reference": tests.people[:, 0].astype(np.int64),
        "n_focal": tests.people[:, 1].astype(np.int64),
        "statistic": np.where(tested, tests.statistic, np.nan),
        "df": np.where(tested, tests.df, np.nan),
        "p": tests.p,
        "p_adjusted": p_adjusted,
        "effect": np.where(tested, tests.effect, np.nan),
        "effect_se": np.where(tested, tests.effect_se, np.nan),
        "size": _only(tested, np.where(flagged, tests.sizes, method.unflagged_size), pl.String),
        "flagged": _only(tested, flagged, pl.Boolean),
        "favours": _only(flagged, favours, pl.String),
        "stage": _only(flagged, outcome.stages, pl.Int64),
        "anchor": outcome.anchors,
        **tests.columns,
        "note": notes,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _favours(study: Study, tests: ItemTests) -> Any:
    """The group that each item's effect favours; None if its curves cross."""
    labels = np.array(study.labels, dtype=object)[1 * (tests.effect > 0)]
    return labels if tests.crossing is None else np.where(tests.crossing, np.array(None), labels)


def _only(where: Mask, values: Any, dtype: type[pl.DataType]) -> pl.Series:
    entries = zip(np.asarray(values).tolist(), where, strict=True)
    return pl.Series([value if keep else None for value, keep in entries], dtype=dtype)


def _own_options(name: str, method: Method, given: Mapping[str, Any]) -> Options:
    taken = SHARED_OPTIONS + method.options
    for option, value in given.items():
        if value is not None and option not in taken:
            takers = [other for other in METHODS if option in find_method(other).options]
            raise InputError(
                f"{opt('method', name)} has no option {opt(option)}.",
                f"Leave it out, or choose a method that takes it: {', '.join(takers)}.",
                option=option,
            )
    return Options(**{option: given.get(option) for option in taken})


def _choose_scheme(method: Method, given: Mapping[str, Any]) -> str:
    settled_by = [opt(f"{key}=") for key in ("score", "anchors") if given.get(key) is not None]
    if len(settled_by) == 2:
        raise InputError(
            f"{' and '.join(settled_by)} both say what to match on.", "Give one of them."
        )
    scheme = "none" if settled_by else method.default_scheme
    bounds_a_loop = any(given.get(key) is not None for key in ("min_anchors", "max_rounds"))
    if bounds_a_loop and not settled_by and method.schemes[scheme] == "none":
        scheme = "iterative"
    if given.get("purify") is not None:
        scheme = choose("purify", given["purify"], method.schemes)
    if settled_by and scheme != "none":
        fixed = "An outside score" if given.get("anchors") is None else "A fixed set of anchors"
        raise InputError(
            f"{fixed} cannot be purified.", f"Leave out {opt('purify', scheme)} or {settled_by[0]}."
        )
    for option, idle in (("min_anchors", ["none"]), ("max_rounds", ["none", "two-stage"])):
        if given.get(option) is None:
            continue
        if method.schemes[scheme] in idle:
            raise InputError(
                f"{opt(option)} has no effect with {opt('purify', scheme)}.", "Leave it out."
            )
        check_count(option, given[option], 2)
    return scheme


def _fixed_anchors(study: Study, procedure: Procedure, options: Options) -> Mask | None:
    if options.anchors is None:
        return None
    anchors = np.isin(study.items, select("anchors", options.anchors, study.items))
    if not anchors.any():
        raise InputError(f"{opt('anchors')} names no item.", "Name some, or leave the option out.")
    # Where no item can be tested, the anchors are not what is wrong.
    if procedure.eligible.any() and (unfit := _names(study.items, anchors & ~procedure.eligible)):
        raise InputError(
            f"{opt('anchors')}: {listing(unfit)} cannot anchor. An anchor counts in the score, "
            "has answers that differ, and can be estimated in both groups.",
            f"Leave these out of {opt('anchors=')}.",
        )
    return anchors


def _min_anchors(procedure: Procedure, options: Options) -> int:
    n_eligible = int(procedure.eligible.sum())
    if options.min_anchors is not None and options.min_anchors > n_eligible:
        raise wrong_value(
            "min_anchors", options.min_anchors, f"Give fewer: only {n_eligible} items can anchor."
        )
    return options.min_anchors or procedure.min_anchors or default_min_anchors(n_eligible)


def _names(items: Sequence[str], chosen: Mask) -> tuple[str, ...]:
    return tuple(compress(items, chosen))
