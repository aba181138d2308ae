"""The exceptions that itemfair raises on purpose."""

from collections.abc import Collection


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
