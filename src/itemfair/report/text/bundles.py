"""The table of bundles, for `analyze` and `dif`."""

from itemfair.attribution.attribute import Attribution
from itemfair.detection.detect import Detection
from itemfair.report.blocks import Block, Grid
from itemfair.report.document import Exhibit, Section
from itemfair.report.text.phrases import format_number, format_p, group_names

_NOTE = (
    "A bundle's effect is the sum of its items' effects in score points, measured against the "
    "anchors outside it. P-values are adjusted among the bundles."
)


def bundle_blocks(result: Attribution | Detection) -> list[Block]:
    return [] if result.bundles is None else [_grid(result), _NOTE]


def bundle_sections(result: Attribution | Detection) -> list[Section]:
    if result.bundles is None:
        return []
    members = [f"{name}: {', '.join(items)}" for name, items in result.settings["bundles"].items()]
    return [
        Section(
            "Bundles",
            bullets=members,
            tables=[Exhibit("Test of each bundle", _grid(result), _NOTE)],
        )
    ]


def _grid(result: Attribution | Detection) -> Grid:
    assert result.bundles is not None
    names, is_analysis = group_names(result.study), isinstance(result, Attribution)
    figures = (
        ("bias_effect", "bias_low", "bias_high")
        if is_analysis
        else ("effect", "effect_low", "effect_high")
    )
    rows = []
    for row in result.bundles.iter_rows(named=True):
        if is_analysis:
            finding, p = row["verdict"].replace("_", " "), row["bias_p_adjusted"]
        else:
            finding, p = (
                {True: "DIF", False: "", None: "untestable"}[row["flagged"]],
                row["p_adjusted"],
            )
        favours = "" if row["favours"] is None else f"favours {names[row['favours']]}"
        numbers = (format_number(row[name], "+z.2f") for name in figures)
        words = ", ".join(filter(None, [finding, favours, row["note"]]))
        rows.append((row["bundle"], str(row["items"]), *numbers, format_p(p), words))
    headers = ("bundle", "items", "bias" if is_analysis else "effect", "95% low", "95% high", "p")
    return Grid((*headers, "finding"), rows, numbers=headers[1:])
