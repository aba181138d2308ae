"""Run one DIF method through the purification loop, and decide once which items are flagged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from itemfair.arrays import Mask
from itemfair.data.names import counted, listing, select
from itemfair.data.study import Study
from itemfair.detection.method import SHARED_OPTIONS, Curves, ItemTests, Method, Options, Procedure
from itemfair.detection.methods import METHODS, find_method
from itemfair.detection.purification import Purification, default_min_anchors, purify
from itemfair.errors import InputError, check_count, choose
from itemfair.stats.pvalues import ADJUSTMENTS, adjust_p
from itemfair.stats.survey import allow_for_few_clusters
from itemfair.threads import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class Detection:
    """A row an item in `table`, and a row a round and item in `history`.

    `anchors` are those of the deciding round, and `unstable` the items on which purification could
    not settle. `remarks` says in sentences what a reader must know about the whole analysis.
    """

    study: Study
    method: Method
    settings: Mapping[str, Any]
    table: pl.DataFrame
    history: pl.DataFrame
    anchors: tuple[str, ...]
    unstable: tuple[str, ...]
    anchors_in_doubt: bool
    remarks: tuple[str, ...]
    curves: Curves
    tests: ItemTests
    bundles: pl.DataFrame | None


@one_thread()
def detect(study: Study, name: str, options: Options, method: Method | None = None) -> Detection:
    """Test every item of `study` by the method called `name`, or by a variant of it."""
    name = choose("method", name, METHODS)
    method = method or find_method(name)
    _refuse_foreign_options(name, method, options)
    scheme = _choose_scheme(name, method, options)
    adjust = choose("adjust", "bh" if options.adjust is None else options.adjust, ADJUSTMENTS)
    alpha = options.level
    study.require(f"method={name!r}", supports=method.supports)
    study, few_clusters = allow_for_few_clusters(study)

    procedure = method.prepare(study, replace(options, purify=scheme))
    method = procedure.variant or method
    fixed = _fixed_anchors(study, procedure, options)
    min_anchors = _min_anchors(procedure, options)
    outcome = purify(
        procedure.test,
        procedure.eligible,
        loop=method.schemes[scheme],
        alpha=alpha,
        start=procedure.start if fixed is None else fixed,
        min_anchors=min_anchors,
        max_rounds=options.max_rounds,
        restless=procedure.restless,
    )
    table = _table(study, method, outcome, adjust, alpha)
    settings = {"method": name, "purify": scheme, "adjust": adjust, "alpha": alpha}
    if fixed is not None:
        settings["anchors"] = _names(study.items, fixed)
    if scheme != "none":
        settings |= {"min_anchors": min_anchors, "max_rounds": options.max_rounds}
    bundles = None
    if options.bundles is not None:
        from itemfair.detection.latent.bundles import bundle_members, bundle_table, compare_bundles

        members = settings["bundles"] = bundle_members(study, options.bundles)
        found = compare_bundles(study, outcome.tests, members, None if scheme == "none" else alpha)
        bundles = bundle_table(study, found, adjust, alpha)
    doubt = _doubt(study.items, outcome, table, fixed is not None, procedure.doubt)
    remarks = [few_clusters, *procedure.remarks, describe_purification(study.items, outcome), doubt]
    return Detection(
        study=study,
        method=method,
        settings=settings | dict(procedure.settings),
        table=table,
        history=history_table(study.items, outcome),
        anchors=_names(study.items, outcome.anchors),
        unstable=_names(study.items, outcome.unstable),
        anchors_in_doubt=bool(doubt),
        remarks=tuple(filter(None, remarks)),
        curves=outcome.tests.curves,
        tests=outcome.tests,
        bundles=bundles,
    )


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


def describe_purification(items: Sequence[str], outcome: Purification[Any]) -> str:
    """How the loop ended, or nothing if it had one round and no choice."""
    n_rounds, unstable = len(outcome.rounds), listing(_names(items, outcome.unstable))
    left = f"{outcome.anchors.sum()} of {outcome.eligible.sum()} items are anchors"
    if outcome.ending == "cycle":
        return (
            f"Purification went round in a cycle. These items are unstable: {unstable}. "
            f"The last round used the anchors common to the cycle; {left}."
        )
    if outcome.ending == "cap":
        cause = (
            ", as items keep leaving and returning" if outcome.wandering else "; raise max_rounds"
        )
        return (
            f"Purification had not settled after {counted(n_rounds - 1, 'round')}{cause}. "
            f"These items are unstable: {unstable}. After one more round, {left}."
        )
    if outcome.ending == "stable":
        twice = unstable and f" These items left the anchors twice and stayed out: {unstable}."
        return f"Purification settled after {counted(n_rounds, 'round')}; {left}.{twice}"
    return f"In the second stage {left}." if n_rounds > 1 else ""


def _doubt(
    items: Sequence[str], outcome: Purification[Any], table: pl.DataFrame, fixed: bool, own: str
) -> str:
    if fixed:
        flagged = table.filter("flagged", "anchor")["item"]
        reason = f"{listing(flagged)} showed DIF against the other anchors" if len(flagged) else ""
    elif outcome.held.any():
        held = listing(_names(items, outcome.held))
        reason = f"{held} showed DIF and stayed only to keep the minimum number of anchors"
    elif outcome.eligible.any() and outcome.in_doubt:
        reason = (
            "half or more of the items show DIF, so the data cannot say which are the fair ones"
        )
    else:
        reason = own
    advice = "Choose anchors from the items' content with anchors=."
    return reason and f"The anchors are in doubt: {reason}. {advice}"


def _table(
    study: Study, method: Method, outcome: Purification[ItemTests], adjust: str, alpha: float
) -> pl.DataFrame:
    tests = outcome.tests
    tested, p_adjusted = tests.tested, adjust_p(tests.p, adjust)
    flagged = p_adjusted < alpha if tests.exceeds is None else tests.exceeds
    directed = flagged if tests.crossing is None else flagged & ~tests.crossing
    notes = [
        _note(*parts)
        for parts in zip(tests.notes, tested, flagged & ~directed, outcome.unstable, strict=True)
    ]

    def only(where: Mask, values: Any, dtype: type[pl.DataType]) -> pl.Series:
        entries = zip(np.asarray(values).tolist(), where, strict=True)
        return pl.Series([value if keep else None for value, keep in entries], dtype=dtype)

    columns = {
        "item": study.items,
        "n_reference": tests.people[:, 0].astype(np.int64),
        "n_focal": tests.people[:, 1].astype(np.int64),
        "statistic": np.where(tested, tests.statistic, np.nan),
        "df": np.where(tested, tests.df, np.nan),
        "p": tests.p,
        "p_adjusted": p_adjusted,
        "effect": np.where(tested, tests.effect, np.nan),
        "effect_se": np.where(tested, tests.effect_se, np.nan),
        "size": only(tested, np.where(flagged, tests.sizes, method.unflagged_size), pl.String),
        "flagged": only(tested, flagged, pl.Boolean),
        "favours": only(
            directed, np.where(tests.effect > 0, study.focal, study.reference), pl.String
        ),
        "stage": only(flagged, outcome.stages, pl.Int64),
        "anchor": outcome.anchors,
        **tests.columns,
        "note": notes,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _note(note: str, tested: bool, crossing: bool, unstable: bool) -> str:
    if not tested:
        return f"untestable: {note or 'the test failed'}"
    parts = [
        note,
        "favours neither group throughout" if crossing else "",
        "unstable in purification" if unstable else "",
    ]
    return "; ".join(filter(None, parts))


def _refuse_foreign_options(name: str, method: Method, options: Options) -> None:
    for option, value in vars(options).items():
        if value is not None and option not in SHARED_OPTIONS + method.options:
            takers = [other for other in METHODS if option in find_method(other).options]
            raise InputError(
                f"method={name!r} has no option {option}. Leave out {option}={value!r}, "
                f"or choose a method that takes it: {', '.join(takers)}."
            )


def _choose_scheme(name: str, method: Method, options: Options) -> str:
    settled_by = [key for key in ("score", "anchors") if getattr(options, key) is not None]
    if len(settled_by) == 2:
        raise InputError("score= and anchors= both say what to match on. Give one of them.")
    if options.purify is None:
        scheme = "none" if settled_by else method.default_scheme
    else:
        scheme = choose(f"With method={name!r}, purify", options.purify, method.schemes)
    if settled_by and scheme != "none":
        fixed = "An outside score" if settled_by == ["score"] else "A fixed set of anchors"
        raise InputError(
            f"{fixed} cannot be purified. Leave out purify={scheme!r} or {settled_by[0]}=."
        )
    loop = method.schemes[scheme]
    for option, idle in (("min_anchors", ["none"]), ("max_rounds", ["none", "two-stage"])):
        if (value := getattr(options, option)) is None:
            continue
        if loop in idle:
            raise InputError(f"{option} has no effect with purify={scheme!r}. Leave it out.")
        check_count(option, value, 2)
    return scheme


def _fixed_anchors(study: Study, procedure: Procedure, options: Options) -> Mask | None:
    if options.anchors is None:
        return None
    anchors = np.isin(study.items, select("anchors", options.anchors, study.items))
    if not anchors.any():
        raise InputError("anchors names no item. Name some, or leave the option out.")
    # Where no item can be tested, the anchors are not what is wrong.
    if procedure.eligible.any() and (unfit := _names(study.items, anchors & ~procedure.eligible)):
        raise InputError(
            f"anchors: {listing(unfit)} cannot anchor. An anchor counts in the score, has answers "
            "that differ, and can be estimated in both groups. Leave these out of anchors=."
        )
    return anchors


def _min_anchors(procedure: Procedure, options: Options) -> int:
    n_eligible = int(procedure.eligible.sum())
    if options.min_anchors is not None and options.min_anchors > n_eligible:
        raise InputError(
            f"min_anchors is {options.min_anchors}, but only {n_eligible} items can anchor."
        )
    return options.min_anchors or procedure.min_anchors or default_min_anchors(n_eligible)


def _names(items: Sequence[str], chosen: Mask) -> tuple[str, ...]:
    return tuple(item for item, keep in zip(items, chosen, strict=True) if keep)
