"""Checking that each column has one role, and that each option has an effect."""

from collections.abc import Mapping, Sequence

from itemfair.data.names import listing
from itemfair.data.people.design import DesignColumns
from itemfair.data.scoring.items import Rules
from itemfair.errors import InputError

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
            "Name the item columns with items=. At least one must not be a pretest item."
        )
    if len(items) > MAX_ITEMS:
        raise InputError(
            f"items names {len(items):,} columns. Analyse at most {MAX_ITEMS:,} at a time."
        )
    sampling = [design.weights, design.strata, design.cluster, *design.replicates, *design.zones]
    for role, names in {**roles, "the survey design": sampling}.items():
        if both := [name for name in names if name in items]:
            raise InputError(
                f"{listing(both)} cannot be both in items and in {role}. Take it out of one."
            )
    for role in ("group", "id"):
        if roles[role][0] in roles["covariates"]:
            raise InputError(
                f"{roles[role][0]} is the {role}, so it cannot be a covariate. Leave it out of "
                "covariates=."
            )
    if unused := [name for name in categorical if name not in roles["covariates"]]:
        raise InputError(
            f"categorical names {listing(unused)}, which is not a covariate. Add it to covariates=."
        )
    by_item = {"reverse": rules.reverse, "order": rules.order.by_column}
    by_item |= {option: rules.declared[option].by_column for option in ("omitted", "not_reached")}
    for option, named in by_item.items():
        outside = [name for name in named if name not in items]
        # A pattern for codes may well catch columns beside the items.
        if outside and (option == "reverse" or len(outside) == len(named)):
            raise InputError(
                f"{option} names {listing(outside)}, which is not an item. Add it to items=."
            )
