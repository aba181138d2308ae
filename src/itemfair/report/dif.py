"""A DIF result in words, for a terminal or a notebook."""

from html import escape
from typing import Any

from itemfair.data.names import counted, listing
from itemfair.detection.detect import Detection
from itemfair.report.terminal import format_number, format_p, render, text_table
from itemfair.stats.pvalues import ADJUSTMENTS

_HEADERS = ("item", "statistic", "p", "adjusted", "effect", "SE", "size", "DIF")
_NUMBERS = _HEADERS[1:6]


def decision_rule(result: Detection) -> str:
    """What flags an item, as a phrase."""
    settings = result.settings
    if settings.get("criterion") == "baseline":
        return f"{settings['index'].upper()} beyond the baseline's mean + 2 SD"
    level = f"{settings['alpha']:g}".removeprefix("0")
    return f"{ADJUSTMENTS[settings['adjust']]} p < {level}"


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


def as_text(result: Detection) -> str:
    table = text_table(_HEADERS, _rows(result), right=_NUMBERS)
    return render(
        "\n".join(result.study.check), headline(result), table, *_footnotes(result), *result.remarks
    )


def as_html(result: Detection) -> str:
    def paragraphs(*lines: str) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in lines)

    def cells(tag: str, row: tuple[str, ...]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

    body = "".join(cells("td", row) for row in _rows(result))
    return (
        # The classes keep a notebook's MathJax away from names with dollar signs.
        '<div class="tex2jax_ignore mathjax_ignore">'
        + paragraphs(" ".join(result.study.check))
        + f"<p><strong>{escape(headline(result))}</strong></p>"
        + f"<table><thead>{cells('th', _HEADERS)}</thead><tbody>{body}</tbody></table>"
        + paragraphs(*_footnotes(result), *result.remarks)
        + "</div>"
    )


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


def _footnotes(result: Detection) -> list[str]:
    """The unit of the effect, then each note once with the items that it concerns."""
    concerned: dict[str, list[str]] = {}
    for item, note in result.table.select("item", "note").iter_rows():
        for part in filter(None, note.split("; ")):
            concerned.setdefault(part, []).append(item)
    return [
        f"The effect is the {result.method.effect}; above 0 it favours {result.study.focal}.",
        *(
            f"{'All items' if len(items) == result.table.height else listing(items)}: {note}."
            for note, items in concerned.items()
        ),
    ]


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
