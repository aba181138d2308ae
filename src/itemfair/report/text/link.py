"""What puts the groups on one scale, in words: their means, and any rival camps of anchors."""

import polars as pl

from itemfair.data.names import listing
from itemfair.report.blocks import Block, Grid
from itemfair.report.text.phrases import group_names
from itemfair.results.comparison import Comparison

CAMPS_NOTE = (
    "Each row takes one camp's items as the fair ones. Elsewhere, that test weighs both camps by "
    "the evidence for them."
)
_MOST_LISTED = 30


def describe_groups(result: Comparison) -> str:
    if result.groups is None:
        return ""
    (reference, focal), row = group_names(result.study).values(), result.groups.row(1, named=True)
    return (
        f"On the trait, {focal} minus {reference} is {row['mean']:+z.2f} SD as observed. Its "
        f"standard error of {row['mean_se']:.2f} includes {row['link_se']:.2f} from the link."
    )


def camp_blocks(result: Comparison) -> list[Block]:
    return [] if result.camps is None else [camps_grid(result), CAMPS_NOTE]


def camps_grid(result: Comparison) -> Grid:
    assert result.camps is not None
    camps, names = result.camps, group_names(result.study)
    tests = camps.get_column("test", default=pl.Series(["dif"] * camps.height))
    rows = []
    for (test, _), camp in camps.group_by(tests, "camp", maintain_order=True):
        flagged = camp.filter("flagged")
        found = [flagged.filter(pl.col("favours").eq_missing(each)) for each in (*names, None)]
        lists = (listing(each["item"], _MOST_LISTED) for each in (camp.filter("member"), *found))
        rows.append(("DIF" if test == "dif" else str(test), *lists))
    favouring = (f"favour {name}" for name in names.values())
    return Grid(("test", "if these are fair", *favouring, "non-uniform"), rows)
