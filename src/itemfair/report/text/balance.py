"""A balanced design in words."""

from itemfair.data.names import counted, people
from itemfair.matching.balance import Balance
from itemfair.matching.options import METHODS
from itemfair.messages import Spelling, sentences
from itemfair.report.blocks import Block, Grid
from itemfair.report.text.numbers import format_number
from itemfair.report.text.phrases import data_check, group_names
from itemfair.results.study import StudySummary


def describe_method(balance: Balance) -> str:
    given = balance.settings["sets"] is not None
    return "the given matched sets" if given else METHODS[balance.settings["balance"]][0]


def describe_balance(study: StudySummary, balance: Balance) -> str:
    """What was done, how well it worked, and whom the result describes."""
    overlap, table = balance.overlap, balance.table
    method = describe_method(balance)
    if balance.n_sets is not None:
        method += f" ({counted(balance.n_sets, 'set')})"
    parts = [f"Groups balanced by {method}."]
    before, after = (table[f"smd_{stage}"].abs().max() for stage in ("before", "after"))
    if before is not None and after is not None:
        parts.append(
            f"The largest standardised difference is {before:.2f} before and {after:.2f} after, "  # type: ignore[str-bytes-safe]
            "in the groups' pooled SD before balancing."
        )
    sizes = [
        f"{size:,.0f} for {name}"
        for name, size in zip(group_names(study).values(), overlap.effective_sizes, strict=True)
    ]
    parts.append(f"The effective sizes are {sizes[0]} and {sizes[1]}.")
    if alone := sum(overlap.without_counterpart):
        parts.append(f"Left without a counterpart: {people(alone)}.")
    if overlap.common_range is not None:
        outside = sum(overlap.outside_common_range) / sum(study.people.values())
        parts.append(
            "Results describe people whose background occurs in both groups; "
            f"{outside:.1%} lie outside the groups' common range of propensity."
        )
    return " ".join(parts)


def balance_grid(balance: Balance) -> Grid:
    headers = ("term", "SMD before", "SMD after", "variance ratio before", "after")
    columns = ("smd_before", "smd_after", "variance_ratio_before", "variance_ratio_after")
    rows = [
        (term, *map(format_number, numbers))
        for term, *numbers in balance.table.select("term", *columns).rows()
    ]
    return Grid(headers, rows, numbers=headers[1:])


def blocks(study: StudySummary, balance: Balance, spell: Spelling) -> list[Block]:
    notices = sentences(balance.notices + balance.problems, spell)
    account = [data_check(study, spell), describe_balance(study, balance)]
    return [*account, balance_grid(balance), *notices]
