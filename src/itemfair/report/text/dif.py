"""A DIF result in words, for a terminal or a notebook."""

from typing import Any

from itemfair.data.names import counted
from itemfair.messages import Spelling, sentences
from itemfair.report.blocks import Block, Grid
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
from itemfair.results.comparison import Comparison

_HEADERS = ("item", "statistic", "p", "adjusted", "effect", "SE", "size", "DIF")
_NUMBERS = _HEADERS[1:6]
FINDINGS = {True: "DIF", False: "not flagged", None: "untestable"}


def decision_rule(result: Comparison) -> str:
    """What flags an item, as a phrase."""
    settings = result.settings
    if settings.get("criterion") == "baseline":
        return f"{settings['index'].upper()} beyond the baseline's mean + 2 SD"
    return describe_level(settings)


def headline(result: Comparison) -> str:
    table, study = result.table, result.study
    untestable = table["flagged"].null_count()
    tested = counted(table.height - untestable, "item")
    return (
        f"{comparison(study)}: "
        f"{table['flagged'].sum()} of {tested} flagged for DIF "
        f"({result.method.title}, {decision_rule(result)})."
        + (f" {counted(untestable, 'item')} could not be tested." if untestable else "")
        + count_actions(table)
    )


def item_sentences(result: Comparison) -> dict[str, str]:
    return {row["item"]: _sentence(result, row) for row in result.table.iter_rows(named=True)}


def blocks(result: Comparison, spell: Spelling) -> list[Block]:
    """Everything that the terminal shows, in order."""
    return [
        data_check(result.study, spell),
        headline(result),
        item_grid(result),
        describe_effects(result),
        "\n".join(grouped_notes(result.table)),
        *bundle_blocks(result),
        describe_groups(result),
        *sentences(result.remarks, spell),
        *camp_blocks(result),
    ]


def describe_effects(result: Comparison) -> str:
    focal = group_names(result.study)[result.study.focal]
    return f"The effect is the {result.method.effect}; above 0 it favours {focal}." + describe_size(
        result.settings
    )


def item_grid(result: Comparison) -> Grid:
    names = group_names(result.study)
    rows = [
        (
            row["item"],
            format_number(row["statistic"]),
            format_p(row["p"]),
            format_p(row["p_adjusted"]),
            format_number(row["effect"]),
            format_number(row["effect_se"]),
            row["size"] or "",
            _conclusion(row, names),
        )
        for row in result.table.iter_rows(named=True)
    ]
    actions = result.table.get_column("action", default=None)
    return with_actions(Grid(_HEADERS, rows, numbers=_NUMBERS), actions)


def _conclusion(row: dict[str, Any], names: dict[str, str]) -> str:
    if row["flagged"] is None:
        return "untestable"
    if not row["flagged"]:
        return ""
    return "non-uniform" if row["favours"] is None else f"favours {names[row['favours']]}"


def _sentence(result: Comparison, row: dict[str, Any]) -> str:
    if row["flagged"] is None:
        return f"{row['item']} is {row['note']}."
    figures = [f"{row.get('effect_unit', result.method.effect)} {format_number(row['effect'])}"]
    if row["p"] is not None:
        figures.append(state_p(result.settings, row["p_adjusted"]))
    if not row["flagged"]:
        doubt = ", but large DIF is not ruled out" * (row.get("action") == "undecided")
        return f"{row['item']} is not flagged for DIF ({', '.join(figures)}){doubt}."
    direction = (
        "the gap between the groups changes with ability"
        if row["favours"] is None
        else f"at equal ability it favours {group_names(result.study)[row['favours']]}"
    )
    return f"{row['item']} shows DIF of size {row['size']}: {direction} ({', '.join(figures)})."
