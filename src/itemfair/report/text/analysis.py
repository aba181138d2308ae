"""The result of `analyze` in words, for a terminal, a notebook or a page."""

from typing import Any

from itemfair.data.names import counted
from itemfair.messages import Spelling, sentences
from itemfair.report.blocks import Block, Grid
from itemfair.report.text.balance import describe_balance
from itemfair.report.text.bundles import bundle_blocks
from itemfair.report.text.link import camp_blocks, describe_groups
from itemfair.report.text.numbers import (
    describe_level,
    describe_size,
    format_number,
    format_p,
    state_p,
)
from itemfair.report.text.phrases import (
    comparison,
    count_actions,
    data_check,
    group_names,
    grouped_notes,
    with_actions,
)
from itemfair.results.comparison import BIASED, VERDICTS, BiasComparison
from itemfair.results.test_level import Estimate, TestLevel

VERDICT_NAMES = {verdict: verdict.replace("_", " ") for verdict in VERDICTS}
WITHOUT_BIAS = {
    "dif_explained": "DIF but no bias",
    "dif_unconfirmed": "DIF that the balanced comparison neither confirms as bias nor explains",
}
SHARED_BIAS = (
    "A bias that all items share cannot be told from impact: bias is measured against the other "
    "items of this test."
)

Row = dict[str, Any]


def blocks(result: BiasComparison, spell: Spelling) -> list[Block]:
    """Everything that the terminal shows, in order."""
    study = result.study
    notes = [] if result.balance.problems else grouped_notes(result.table)
    missed = " A bias below 'detectable' could well have been missed."
    return [
        data_check(study, spell),
        describe_balance(study, result.balance),
        item_grid(result),
        describe_effects(result) + missed * _shows_detectable(result),
        "\n".join(notes),
        summary_grid(result),
        *bundle_blocks(result),
        *sentences(result.remarks, spell),
        *camp_blocks(result),
        headline(result),
        describe_groups(result) * (not result.balance.problems),
        *([] if result.test_level is None else describe_test_level(result, result.test_level)),
        SHARED_BIAS * (result.test_level is not None),
    ]


def headline(result: BiasComparison) -> str:
    reference, focal = group_names(result.study).values()
    opening = f"{comparison(result.study)}: "
    if result.balance.problems:
        problems = " ".join(sentences(result.balance.problems))
        return f"{opening}no verdict, as the groups are unbalanced. {problems}"
    counts = {row["verdict"]: row for row in result.summary.iter_rows(named=True)}
    untestable = counts["untestable"]["items"]
    tested = result.table.height - untestable
    if not tested:
        return opening + "no item could be tested."
    biased, to_reference, to_focal = (
        sum(counts[verdict][column] for verdict in BIASED)
        for column in ("items", "favour_reference", "favour_focal")
    )
    against = {f"against {focal}": to_reference, f"against {reference}": to_focal}
    against["non-uniform"] = biased - to_reference - to_focal
    directions = ", ".join(f"{count} {words}" for words, count in against.items() if count)
    return (
        f"{opening}bias in {biased} of {counted(tested, 'item')}"
        + (f" ({directions})" if biased else "")
        + f", and impact on {counts['impact']['items']} of "
        + (f"the other {tested - biased}." if biased else f"{tested}.")
        + (f" {counted(untestable, 'item')} could not be tested." if untestable else "")
        + count_actions(result.table)
        + (" The anchors are in doubt." if result.anchors_in_doubt else "")
    )


def describe_test_level(result: BiasComparison, level: TestLevel) -> list[str]:
    reference, focal = group_names(result.study).values()
    paragraphs = [
        f"Out of {counted(level.points, 'point')}, {focal} minus {reference} is "
        f"{format_estimate(level.raw_gap)} as observed and {format_estimate(level.balanced_gap)} "
        f"between balanced groups. Of that, bias accounts for {format_estimate(level.bias)} and "
        f"impact for {format_estimate(level.impact)}; brackets hold 95% intervals. At equal "
        f"ability the groups' expected totals lie {level.unsigned_dtf:.2f} apart on average."
    ]
    if 0 < level.points_without_biased < level.points:
        paragraphs.append(
            f"Without the biased items the gap is {format_estimate(level.raw_gap_without_biased)} "
            f"as observed and {format_estimate(level.balanced_gap_without_biased)} balanced, out "
            f"of {counted(level.points_without_biased, 'point')}."
        )
    if rates := level.pass_rates:
        paragraphs.append(
            f"At a cut of {rates.cut_score:g}, {rates.with_all_items[0]:.1%} of {reference} "
            f"and {rates.with_all_items[1]:.1%} of {focal} pass. Without the biased items, "
            f"at the cut of {rates.equivalent_cut:.1f} that keeps the first rate, "
            f"{rates.without_biased_items[1]:.1%} of {focal} pass."
        )
    return paragraphs


def format_estimate(value: Estimate) -> str:
    return f"{value.estimate:+z.2f} [{value.low:+z.2f}, {value.high:+z.2f}]"


def item_grid(result: BiasComparison) -> Grid:
    """Table 1 of Wu et al. (2017): the traditional comparisons, then bias, then impact."""
    headers = ("item", "DIF p", "raw gap", "bias", "bias p", "impact", "impact p")
    names = group_names(result.study)
    has_floor = _shows_detectable(result)
    rows = [
        (
            row["item"],
            format_p(row["dif_p_adjusted"]),
            format_number(row["raw_effect"], "+z.2f"),
            format_number(row["bias_effect"], "+z.2f"),
            format_p(row["bias_p_adjusted"]),
            format_number(row["impact_effect"], "+z.2f"),
            format_p(row["impact_p_adjusted"]),
            *([format_number(row["detectable_bias"])] if has_floor else []),
            _conclusion(row, names),
        )
        for row in result.table.iter_rows(named=True)
    ]
    headers += ("detectable",) * has_floor  # type: ignore[assignment]
    grid = Grid((*headers, "verdict"), rows, numbers=headers[1:])
    return with_actions(grid, result.table.get_column("action", default=None))


def _shows_detectable(result: BiasComparison) -> bool:
    """In results without actions, that column is all that warns of an item with too few data."""
    return "detectable_bias" in result.table.columns and "action" not in result.table.columns


def summary_grid(result: BiasComparison) -> Grid:
    """Table 2 of Wu et al. (2017)."""
    names = group_names(result.study).values()
    headers = ("verdict", "items", "share", *(f"favour {name}" for name in names))
    rows = [
        (VERDICT_NAMES[verdict], str(count), f"{share:.0%}", *(str(n or "") for n in directions))
        for verdict, count, share, *directions in result.summary.rows()
        if count
    ]
    return Grid(headers, rows, numbers=headers[1:])


def item_sentences(result: BiasComparison) -> dict[str, str]:
    """The verdict, who is favoured and by how much, how sure, and how sensitive."""
    return {
        row["item"]: " ".join(
            filter(None, [finding_sentence(result, row), sensitivity_sentence(row)])
        )
        for row in result.table.iter_rows(named=True)
    }


def sensitivity_sentence(row: Row) -> str:
    if row["e_value"] is None:
        return ""
    return (
        "To explain this away, an unmeasured confounder would have to make both membership of one "
        f"group and a higher score {row['e_value']:.1f} times as likely "
        f"({row['e_value_limit']:.1f} times to bring the interval to 0)."
    )


def finding_sentence(result: BiasComparison, row: Row) -> str:
    item, verdict = row["item"], row["verdict"]
    favoured = group_names(result.study).get(row["favours"])
    if verdict == "untestable":
        return f"{item} could not be tested: {row['note']}."
    if verdict == "unbalanced":
        return f"{item} has no verdict, because the groups could not be balanced."
    if verdict in BIASED:
        hidden = ", though it shows no plain DIF" * (verdict == "hidden_bias")
        what = "the gap changes with ability, and favours neither group throughout"
        if row["favours"] is not None:
            what = f"it favours {favoured} by {_amount(result, row, 'bias')}"
        else:
            if row.get("bias_unsigned") is not None:
                what += f"; the curves lie {row['bias_unsigned']:.2f} points apart on average"
            what += f" ({state_p(result.settings, row['bias_p_adjusted'])})"
        return f"{item} is biased{hidden}: at equal ability and background {what}."
    opening = f"No bias was found on {item}"
    for notice in result.noted(*WITHOUT_BIAS):
        opening = f"{item} shows {WITHOUT_BIAS[notice.code]}" if item in notice.items else opening
    if is_negligible := any(item in notice.items for notice in result.noted("negligible")):
        opening = f"{item} differs by too little to call it bias ({_amount(result, row, 'bias')})"
    if row.get("detectable_bias") is not None and not is_negligible:
        opening += f" (one of {row['detectable_bias']:.2f} points would probably have shown)"
    if row.get("action") == "undecided":
        opening = f"{item} is undecided, because the data do not rule out a large bias. {opening}"
    if verdict == "impact":
        amount = _amount(result, row, "impact")
        return f"{opening}, and {favoured} truly scores higher, by {amount}."
    p = state_p(result.settings, row["impact_p_adjusted"])
    return f"{opening}, and no true difference was found either ({p})."


def _amount(result: BiasComparison, row: Row, step: str) -> str:
    effect, figures = row[f"{step}_effect"], [state_p(result.settings, row[f"{step}_p_adjusted"])]
    if row.get(f"{step}_low") is not None:
        low, high = sorted(
            row[f"{step}_{end}"] * (1 if effect > 0 else -1) for end in ("low", "high")
        )
        figures.insert(0, f"95% interval {low:z.2f} to {high:z.2f}")
    return f"{abs(effect):.2f} points ({', '.join(figures)})"


def _conclusion(row: Row, names: dict[str, str]) -> str:
    verdict = VERDICT_NAMES[row["verdict"]]
    if row["verdict"] in BIASED:
        verdict += f" ({row['size']})"
        if row["bias_kind"] == "non-uniform":
            verdict += ", non-uniform"
    return verdict if row["favours"] is None else f"{verdict}, favours {names[row['favours']]}"


def describe_effects(result: BiasComparison) -> str:
    focal = group_names(result.study)[result.study.focal]
    return (
        f"Effects are in score points; above 0 they favour {focal}. "
        f"Verdicts and the p-values shown: {describe_level(result.settings)}."
        + describe_size(result.settings)
    )
