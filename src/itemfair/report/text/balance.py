"""A balanced design in words."""

from itemfair.data.names import counted, people
from itemfair.data.study import Study
from itemfair.matching.design import Matching
from itemfair.report.blocks import Block, Grid
from itemfair.report.text.phrases import format_number, group_names


def describe_balance(study: Study, design: Matching) -> str:
    """What was done, how well it worked, and whom the result describes."""
    overlap, table = design.overlap, design.table
    method = design.options.description
    if design.sets is not None:
        method += f" ({counted(design.sets.max() + 1, 'set')})"
    sentences = [f"Groups balanced by {method}."]
    before, after = (table[f"smd_{stage}"].abs().max() for stage in ("before", "after"))
    if before is not None and after is not None:
        sentences.append(
            f"The largest standardised difference is {before:.2f} before and {after:.2f} after."  # type: ignore[str-bytes-safe]
        )
    sizes = [
        f"{size:,.0f} for {name}"
        for name, size in zip(group_names(study).values(), overlap.effective_sizes, strict=True)
    ]
    sentences.append(f"The effective sizes are {sizes[0]} and {sizes[1]}.")
    if alone := sum(overlap.without_counterpart):
        sentences.append(f"Left without a counterpart: {people(alone)}.")
    if overlap.common_range is not None:
        outside = sum(overlap.outside_common_range) / study.n_people
        sentences.append(
            "Results describe people whose background occurs in both groups; "
            f"{outside:.1%} lie outside the groups' common range of propensity."
        )
    return " ".join(sentences)


def balance_grid(design: Matching) -> Grid:
    headers = ("term", "SMD before", "SMD after", "variance ratio before", "after")
    columns = ("smd_before", "smd_after", "variance_ratio_before", "variance_ratio_after")
    rows = [
        (term, *map(format_number, numbers))
        for term, *numbers in design.table.select("term", *columns).rows()
    ]
    return Grid(headers, rows, numbers=headers[1:])


def blocks(study: Study, design: Matching) -> list[Block]:
    return [
        "\n".join(study.check),
        describe_balance(study, design),
        balance_grid(design),
        *design.notes,
        *design.problems,
    ]
