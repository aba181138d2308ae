"""Check a table of options against the signature of the function that will take them."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from inspect import Parameter, signature
from types import UnionType
from typing import Any, Union, Unpack, get_args, get_origin

from itemfair.errors import InputError

Accepted = dict[str, set[type]]
"""For each option, the types of TOML value that it takes."""

_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    list: "a list",
    dict: "a table",
}


def accepted(function: Callable[..., Any], *, without: Collection[str] = ()) -> Accepted:
    annotations: dict[str, Any] = {}
    for name, parameter in signature(function).parameters.items():
        if parameter.kind is not Parameter.VAR_KEYWORD:
            annotations[name] = parameter.annotation
        elif get_origin(parameter.annotation) is Unpack:
            annotations |= get_args(parameter.annotation)[0].__annotations__
    return {name: _types(hint) for name, hint in annotations.items() if name not in without}


def check_options(options: Mapping[str, Any], known: Accepted) -> None:
    for name, value in options.items():
        if name not in known:
            raise InputError(unknown_key(name, known))
        types = known[name]
        if type(value) not in types and not (type(value) is int and float in types):
            wanted = " or ".join(words for kind, words in _WORDS.items() if kind in types)
            raise InputError(f"{name} cannot be {value!r}. Give {wanted}.")


def unknown_key(name: object, known: Collection[str]) -> str:
    close = get_close_matches(str(name), list(known))
    hint = f"Did you mean {' or '.join(close)}?" if close else f"The keys are: {', '.join(known)}."
    return f"there is no key {name!r}. {hint}"


def _types(hint: Any) -> set[type]:
    origin = get_origin(hint) or hint
    if origin in (Union, UnionType):
        return set().union(*map(_types, get_args(hint)))
    if origin in _WORDS:
        return {origin}
    if origin in (Any, Parameter.empty) or not isinstance(origin, type):
        return set(_WORDS)
    kinds = {Mapping: dict, Iterable: list, os.PathLike: str}
    return next(({kind} for base, kind in kinds.items() if issubclass(origin, base)), set())
