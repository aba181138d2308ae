"""The table of bundles, for `analyze` and `dif`."""

from itemfair.report.blocks import Block, Grid
from itemfair.report.text.numbers import format_number, format_p
from itemfair.report.text.phrases import group_names
from itemfair.results.comparison import BiasComparison, Comparison

NOTE = (
    "A bundle's effect is the sum of its items' effects in score points, measured against the "
    "anchors outside it. P-values are adjusted among the bundles."
)
_FINDINGS = {True: "DIF", False: "", None: "untestable"}


def bundle_blocks(result: Comparison) -> list[Block]:
    return [] if result.bundles is None else [bundle_grid(result), NOTE]


def bundle_grid(result: Comparison) -> Grid:
    assert result.bundles is not None
    names, is_bias = group_names(result.study), isinstance(result, BiasComparison)
    what, prefix = ("bias", "bias_") if is_bias else ("effect", "")
    figures, p = (f"{prefix}effect", f"{what}_low", f"{what}_high"), f"{prefix}p_adjusted"
    rows = []
    for row in result.bundles.iter_rows(named=True):
        finding = row["verdict"].replace("_", " ") if is_bias else _FINDINGS[row["flagged"]]
        favours = "" if row["favours"] is None else f"favours {names[row['favours']]}"
        numbers = (format_number(row[name], "+z.2f") for name in figures)
        words = ", ".join(filter(None, [finding, favours, row["note"]]))
        rows.append((row["bundle"], str(row["items"]), *numbers, format_p(row[p]), words))
    headers = ("bundle", "items", what, "95% low", "95% high", "p")
    return Grid((*headers, "finding"), rows, numbers=headers[1:])
