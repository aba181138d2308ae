"""Check a table of options against their declarations."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from itemfair.errors import InputError, opt
from itemfair.options import PLAIN_TYPES, OptionTable

_WORDS = ("true or false", "a whole number", "a number", "text in quotes", "a list", "a table")


def check_options(options: Mapping[str, Any], known: OptionTable) -> None:
    for name, value in options.items():
        if name not in known:
            raise unknown_key(name, known)
        types = known[name].types
        if type(value) not in types and not (type(value) is int and float in types):
            wanted = " or ".join(w for t, w in zip(PLAIN_TYPES, _WORDS, strict=True) if t in types)
            raise InputError(f"{opt(name)} cannot be {value!r}.", f"Give {wanted}.", value)


def unknown_key(name: str, known: Collection[str]) -> InputError:
    close = get_close_matches(str(name), list(known))
    hint = f"Did you mean {' or '.join(close)}?" if close else f"The keys are: {', '.join(known)}."
    return InputError(f"there is no key {name!r}.", hint, name)


def without(options: OptionTable, names: Collection[str]) -> OptionTable:
    return {name: option for name, option in options.items() if name not in names}
