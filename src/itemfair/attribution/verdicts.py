"""The one decision about each item, which every table, sentence and plot repeats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Mask
from itemfair.attribution.findings import FourSteps, Step
from itemfair.attribution.sensitivity import e_values
from itemfair.data.names import listing
from itemfair.data.study import Study
from itemfair.messages import Notice, info, sentences
from itemfair.results.comparison import BIASED, TOO_SMALL, VERDICTS, actions, untestable
from itemfair.stats.pvalues import adjust_together

_CONTRASTS = {
    "dif_explained": "DIF, but no bias once the groups are balanced",
    "dif_unconfirmed": "DIF that the balanced comparison neither confirms as bias nor explains",
    "dif_nearly_shown": "biased without a flag for plain DIF, but balancing made no real change",
    "negligible": TOO_SMALL,
}
"""How an item's DIF and its bias can disagree, by the code of the notice."""


class Adjusted(NamedTuple):
    """The adjusted p-values of each step. `impact_p` is blank where bias is found or untested."""

    dif: Floats
    bias: Floats
    change: Floats
    raw: Floats
    impact_p: Floats
    impact: Floats


def adjust_steps(scales: Sequence[FourSteps], adjust: str, alpha: float) -> list[Adjusted]:
    """Over all scales at once. Bias is decided first, and impact is tested on what it clears."""
    if not scales:
        return []
    plain = zip(*((s.dif.p, s.bias.p, s.change_p, s.raw.p) for s in scales), strict=True)
    dif, bias, change, raw = (adjust_together(p, adjust) for p in plain)
    impact_p = [
        np.where(each.bias.found(p, alpha) | np.isnan(p), np.nan, each.impact.p)
        for each, p in zip(scales, bias, strict=True)
    ]
    return list(map(Adjusted, dif, bias, change, raw, impact_p, adjust_together(impact_p, adjust)))


def verdict_table(
    study: Study, found: FourSteps, adjusted: Adjusted, problems: Sequence[Notice], alpha: float
) -> tuple[pl.DataFrame, tuple[Notice, ...]]:
    dif_adjusted, bias_adjusted, change_adjusted, raw_adjusted, impact_p, impact_adjusted = adjusted
    has_dif, has_bias = found.dif.found(dif_adjusted, alpha), found.bias.found(bias_adjusted, alpha)
    cleared, moved = ~has_bias & ~np.isnan(bias_adjusted), change_adjusted < alpha
    rules = {
        "unbalanced": np.full(len(cleared), bool(problems)),
        "hidden_bias": has_bias & ~has_dif & moved,
        "biased": has_bias,
        "impact": impact_adjusted < alpha,
        "no_impact": impact_adjusted >= alpha,
    }
    verdicts = np.select(list(rules.values()), list(rules), "untestable")
    biased, impact = np.isin(verdicts, BIASED), verdicts == "impact"
    decided = biased | impact | (verdicts == "no_impact")

    def favoured(step: Step, significant: Mask) -> list[str | None]:
        direction = step.effect if step.log_odds is None else step.log_odds
        labels = [study.focal if value > 0 else study.reference for value in direction]
        return _only(significant if step.crossing is None else significant & ~step.crossing, labels)

    by_bias, by_impact = favoured(found.bias, biased), favoured(found.impact, impact)
    favours = [
        one if one is not None else other for one, other in zip(by_bias, by_impact, strict=True)
    ]
    directed = np.array([label is not None for label in favours])
    fair, only_bias = decided & ~biased, (verdicts == "biased") & ~has_dif & ~np.isnan(dif_adjusted)
    cases = [fair & has_dif & moved, fair & has_dif, only_bias, fair & (bias_adjusted < alpha)]
    codes = np.select(cases, list(_CONTRASTS), "")
    contrasts = [_CONTRASTS.get(code, "") for code in codes]
    sensitivity = np.where(biased, _e_values(found.bias), _e_values(found.impact))
    e_value, e_value_limit = np.where(directed, sensitivity, np.nan)
    columns = {
        "item": found.names,
        "action": actions(biased, found.not_large & (verdicts != "unbalanced") & cleared),
        "verdict": verdicts,
        "favours": favours,
        "size": _only(decided, np.where(biased, found.sizes, "A").tolist()),
        "bias_kind": _only(biased, found.kinds),
        "dif_p": found.dif.p,
        "dif_p_adjusted": dif_adjusted,
        "bias_p": found.bias.p,
        "bias_p_adjusted": bias_adjusted,
        "impact_p": impact_p,
        "impact_p_adjusted": impact_adjusted,
        "bias_effect": _tested(found.bias.p, found.bias.effect),
        "impact_effect": _tested(impact_p, found.impact.effect),
        "dif": pl.Series(_only(~np.isnan(dif_adjusted), has_dif.tolist()), dtype=pl.Boolean),
        "dif_favours": favoured(found.dif, has_dif),
        "dif_effect": _tested(found.dif.p, found.dif.effect),
        "change_p": found.change_p,
        "change_p_adjusted": change_adjusted,
        "raw_p": found.raw.p,
        "raw_p_adjusted": raw_adjusted,
        "raw_favours": favoured(found.raw, raw_adjusted < alpha),
        "raw_effect": found.raw.effect,
        "e_value": e_value,
        "e_value_limit": e_value_limit,
        **found.columns,
        **{name: _tested(impact_p, values) for name, values in found.impact_columns.items()},
        "note": [
            _note(*parts, problems) for parts in zip(verdicts, found.notes, contrasts, strict=True)
        ],
    }
    table = pl.DataFrame(columns, nan_to_null=True).cast({pl.Null: pl.String})
    notices = [
        info(code, f"{text[0].upper()}{text[1:]}: {listing(items)}.", items)
        for code, text in _CONTRASTS.items()
        if (items := table["item"].filter(codes == code).to_list())
    ]
    reasons = dict(table.filter(verdict="untestable").select("item", "note").rows())
    return table, (*notices, *untestable(reasons))


def summary_table(study: Study, table: pl.DataFrame) -> pl.DataFrame:
    """The number and share of items with each verdict, and whom they favour."""
    verdicts, favours = table["verdict"].to_numpy(), table["favours"].to_numpy()
    rows = [
        {
            "verdict": verdict,
            "items": int((verdicts == verdict).sum()),
            "share": float((verdicts == verdict).mean()),
            "favour_reference": int((favours[verdicts == verdict] == study.reference).sum()),
            "favour_focal": int((favours[verdicts == verdict] == study.focal).sum()),
        }
        for verdict in VERDICTS
    ]
    return pl.DataFrame(rows)


def _e_values(step: Step) -> Floats:
    assert step.log_odds is not None
    assert step.log_odds_se is not None
    return np.array(e_values(step.log_odds, step.log_odds_se))


def _only(kept: Mask, values: Sequence[object]) -> list:
    return [value if keep else None for value, keep in zip(values, kept, strict=True)]


def _tested(p: Floats, values: Floats) -> Floats:
    return np.where(np.isnan(p), np.nan, values)


def _note(verdict: str, note: str, contrast: str, problems: Sequence[Notice]) -> str:
    if verdict == "unbalanced":
        return " ".join(sentences(problems))
    if verdict == "untestable":
        return note or "the impact test failed"
    return "; ".join(filter(None, [contrast, note]))
