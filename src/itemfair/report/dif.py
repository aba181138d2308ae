"""A DIF result in words, for a terminal or a notebook."""

from typing import Any

from itemfair.data.names import counted
from itemfair.detection.detect import Detection
from itemfair.report.terminal import (
    Block,
    Grid,
    describe_level,
    format_number,
    format_p,
    grouped_notes,
)

_HEADERS = ("item", "statistic", "p", "adjusted", "effect", "SE", "size", "DIF")
_NUMBERS = _HEADERS[1:6]


def decision_rule(result: Detection) -> str:
    """What flags an item, as a phrase."""
    settings = result.settings
    if settings.get("criterion") == "baseline":
        return f"{settings['index'].upper()} beyond the baseline's mean + 2 SD"
    return describe_level(settings)


def headline(result: Detection) -> str:
    table, study = result.table, result.study
    untestable = table["flagged"].null_count()
    tested = counted(table.height - untestable, "item")
    return (
        f"{result.method.title}, {study.group} {study.focal} (focal) against {study.reference}: "
        f"{table['flagged'].sum()} of {tested} flagged for DIF at {decision_rule(result)}."
        + (f" {counted(untestable, 'item')} could not be tested." if untestable else "")
    )


def item_sentences(result: Detection) -> dict[str, str]:
    return {row["item"]: _sentence(result, row) for row in result.table.iter_rows(named=True)}


def blocks(result: Detection) -> list[Block]:
    """Everything that the terminal shows, in order."""
    return [
        "\n".join(result.study.check),
        headline(result),
        Grid(_HEADERS, _rows(result), numbers=_NUMBERS),
        f"The effect is the {result.method.effect}; above 0 it favours {result.study.focal}.",
        "\n".join(grouped_notes(result.table)),
        *result.remarks,
    ]


def _rows(result: Detection) -> list[tuple[str, ...]]:
    return [
        (
            row["item"],
            format_number(row["statistic"]),
            format_p(row["p"]),
            format_p(row["p_adjusted"]),
            format_number(row["effect"]),
            format_number(row["effect_se"]),
            row["size"] or "",
            _finding(row),
        )
        for row in result.table.iter_rows(named=True)
    ]


def _finding(row: dict[str, Any]) -> str:
    if row["flagged"] is None:
        return "untestable"
    if not row["flagged"]:
        return ""
    return "non-uniform" if row["favours"] is None else f"favours {row['favours']}"


def _sentence(result: Detection, row: dict[str, Any]) -> str:
    if row["flagged"] is None:
        return f"{row['item']} is {row['note']}."
    figures = [f"{result.method.effect} {format_number(row['effect'])}"]
    if row["p"] is not None:
        kind = "p" if result.settings["adjust"] == "none" else "adjusted p"
        figures.append(f"{kind} {format_p(row['p_adjusted'])}")
    if not row["flagged"]:
        return f"{row['item']} is not flagged for DIF ({', '.join(figures)})."
    direction = (
        "the gap between the groups changes with ability"
        if row["favours"] is None
        else f"at equal ability it favours {result.study.group} {row['favours']}"
    )
    return f"{row['item']} shows DIF of size {row['size']}: {direction} ({', '.join(figures)})."
