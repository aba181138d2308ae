"""The ways to balance the groups, and the options that each one takes."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, TypedDict, cast

from itemfair.data.names import Names
from itemfair.errors import InputError, check_count, choose, opt, wrong_value
from itemfair.options import BALANCING, Option, options_of

_MODEL = ("squares", "interactions")
METHODS = {
    "full": ("optimal full matching", (*_MODEL, "exact", "caliper", "max_reference", "max_focal")),
    "pair": ("optimal pair matching", (*_MODEL, "exact", "caliper")),
    "mahalanobis": ("Mahalanobis pair matching", (*_MODEL, "exact", "caliper")),
    "strata": ("propensity strata", (*_MODEL, "exact", "n_strata")),
    "overlap": ("overlap weights", _MODEL),
    "adjustment": ("covariate adjustment", _MODEL),
}
PAIR_CALIPER = 0.2
N_STRATA = 10
_TITLES = {name: title[0].upper() + title[1:] for name, (title, _) in METHODS.items()}


class BalanceOptions(TypedDict, total=False):
    """The options of `itemfair.match`, which describes them, and which `analyze` shares."""

    balance: Annotated[
        Literal["full", "pair", "mahalanobis", "strata", "overlap", "adjustment"],
        Option(BALANCING, "Balance by", choices=_TITLES, default="full"),
    ]
    max_reference: Annotated[int | None, Option(BALANCING, "Most reference people in a set")]
    max_focal: Annotated[int | None, Option(BALANCING, "Most focal people in a set")]
    caliper: Annotated[float | None, Option(BALANCING)]
    exact: Annotated[Names | None, Option(BALANCING, "Match exactly on", "columns")]
    n_strata: Annotated[int | None, Option(BALANCING, "Number of strata")]
    squares: Annotated[bool, Option(BALANCING, "Add squares of covariates", default=False)]
    interactions: Annotated[bool, Option(BALANCING, "Add products of covariates", default=False)]
    sets: Annotated[Collection[Any] | None, Option(BALANCING, "Ready matched sets", "column")]


def with_defaults(given: BalanceOptions) -> BalanceOptions:
    """Every option, once those that were `given` are known to go together."""
    defaults = {name: option.default for name, option in options_of(BalanceOptions).items()}
    options: dict[str, Any] = {**defaults, **given}
    method = options["balance"] = choose("balance", options["balance"], METHODS)
    user, taken = opt("balance", method), ("balance", *METHODS[method][1])
    if options["sets"] is not None:
        user, taken = opt("sets="), ("sets", *_MODEL)
    for name, value in options.items():
        if name not in taken and value is not None and value != defaults[name]:
            raise InputError(f"{user} cannot use {opt(name, value)}.", "Leave it out.", value, name)
        if name in _MODEL and value not in (True, False):
            raise wrong_value(name, value, "Give True or False.")
    options |= {name: bool(options[name]) for name in _MODEL}
    if options["n_strata"] is not None:
        check_count("n_strata", options["n_strata"], 2)
    return cast(BalanceOptions, options)
