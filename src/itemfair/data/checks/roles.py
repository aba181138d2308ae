"""Checking that each column has one role, and that each option has an effect."""

from collections.abc import Mapping, Sequence

from itemfair.data.names import listing
from itemfair.data.people.design import DesignColumns
from itemfair.data.scoring.rules import Rules
from itemfair.errors import InputError, opt

MAX_ITEMS = 5_000


def check_roles(
    items: Sequence[str],
    pretest: Sequence[str],
    roles: Mapping[str, Sequence[str | None]],
    categorical: Sequence[str],
    rules: Rules,
    design: DesignColumns,
) -> None:
    if len(items) == len(pretest):
        raise InputError(
            "There is no item to score.",
            f"Name some with {opt('items=')} that are not pretest items.",
        )
    if len(items) > MAX_ITEMS:
        raise InputError(
            f"{opt('items')} names {len(items):,} columns.",
            f"Analyse at most {MAX_ITEMS:,} at a time.",
        )
    sampling = [design.weights, design.strata, design.cluster, *design.replicates, *design.zones]
    for role, names in {**roles, "the survey design": sampling}.items():
        if both := [name for name in names if name in items]:
            raise InputError(
                f"{listing(both)} cannot be both in items and in {role}.",
                "Take it out of one.",
                both,
                "items",
            )
    for role, name in [("id", roles["id"][0]), *(("group", name) for name in roles["group"])]:
        if name in roles["covariates"]:
            raise InputError(
                f"{name} is the {role}, so it cannot be a covariate.",
                f"Leave it out of {opt('covariates=')}.",
                name,
            )
    if unused := [name for name in categorical if name not in roles["covariates"]]:
        raise InputError(
            f"{opt('categorical')} names {listing(unused)}, which is not a covariate.",
            f"Add it to {opt('covariates=')}.",
            unused,
        )
    by_item = {"reverse": rules.reverse, "order": rules.order.by_column}
    by_item |= {option: rules.declared[option].by_column for option in ("omitted", "not_reached")}
    for option, named in by_item.items():
        outside = [name for name in named if name not in items]
        # A pattern for codes may well catch columns beside the items.
        if outside and (option == "reverse" or len(outside) == len(named)):
            raise InputError(
                f"{opt(option)} names {listing(outside)}, which is not an item.",
                f"Add it to {opt('items=')}.",
                outside,
            )
