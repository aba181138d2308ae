"""Check a table of options against their declarations."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from itemfair.errors import InputError
from itemfair.messages import opt
from itemfair.options import PLAIN_TYPES, Options

_WORDS = ("true or false", "a whole number", "a number", "text in quotes", "a list", "a table")


def check_options(options: Mapping[str, Any], known: Options) -> None:
    for name, value in options.items():
        if name not in known:
            raise unknown_key(name, known)
        types = known[name].types
        if type(value) not in types and not (type(value) is int and float in types):
            wanted = (
                words for kind, words in zip(PLAIN_TYPES, _WORDS, strict=True) if kind in types
            )
            raise InputError(
                f"{opt(name)} cannot be {value!r}.", f"Give {' or '.join(wanted)}.", value
            )


def unknown_key(name: str, known: Collection[str]) -> InputError:
    close = get_close_matches(str(name), list(known))
    hint = f"Did you mean {' or '.join(close)}?" if close else f"The keys are: {', '.join(known)}."
    return InputError(f"there is no key {name!r}.", hint, name)


def without(options: Options, names: Collection[str]) -> Options:
    return {name: option for name, option in options.items() if name not in names}
