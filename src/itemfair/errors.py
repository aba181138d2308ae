"""The exceptions that itemfair raises on purpose."""

from collections.abc import Collection
from numbers import Integral


class ItemfairError(Exception):
    """Base of every error that itemfair raises on purpose."""


class InputError(ItemfairError, ValueError):
    """The data or an option is wrong. The message names the column, the value and the remedy."""


def choose(option: str, value: str, choices: Collection[str]) -> str:
    """Return the choice that `value` names, in any letter case, or refuse it."""
    chosen = str(value).strip().lower()
    if chosen not in choices:
        raise InputError(f"{option} cannot be {value!r}. Choose from: {', '.join(choices)}.")
    return chosen


def check_count(option: str, value: object, least: int) -> int:
    """Return `value` if it is a whole number of `least` or more, or refuse it."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} is {value!r}. Give a whole number, {least} or more.")
    return int(value)
