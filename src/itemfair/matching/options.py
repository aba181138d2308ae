"""The ways to balance the groups, and the options that each one takes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from itemfair.errors import InputError, check_count, choose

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


class BalanceKeywords(TypedDict, total=False):
    """The keywords of `BalanceOptions`, as `match` and `analyze` take them."""

    balance: str
    max_reference: int | None
    max_focal: int | None
    caliper: float | None
    exact: str | Sequence[str] | None
    n_strata: int | None
    squares: bool
    interactions: bool
    sets: str | ArrayLike | None


@dataclass(frozen=True, kw_only=True)
class BalanceOptions:
    """`caliper` is in SDs of the propensity score. `sets` replaces the matching with ready sets."""

    balance: str = "full"
    max_reference: int | None = None
    max_focal: int | None = None
    caliper: float | None = None
    exact: str | Sequence[str] | None = None
    n_strata: int | None = None
    squares: bool = False
    interactions: bool = False
    sets: str | ArrayLike | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "balance", choose("balance", self.balance, METHODS))
        method, taken = f"balance={self.balance!r}", ("balance", *METHODS[self.balance][1])
        if self.sets is not None:
            method, taken = "sets=", ("sets", *_MODEL)
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name not in taken and value is not None and value != option.default:
                raise InputError(f"{method} cannot use {option.name}={value!r}. Leave one out.")
        if self.n_strata is not None:
            check_count("n_strata", self.n_strata, 2)
        for name in _MODEL:
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} is {getattr(self, name)!r}. Give True or False.")

    @property
    def description(self) -> str:
        return METHODS[self.balance][0] if self.sets is None else "the given matched sets"

    def settings(self) -> dict[str, Any]:
        """The options as results.json records them; an array of sets is stored with the people."""
        settings = {option.name: getattr(self, option.name) for option in fields(self)}
        if not isinstance(self.sets, str | None):
            settings["sets"] = "given as an array"
        return settings
