"""Options, as the public functions declare them.

A parameter's annotation and its entry in the docstring are the option's one declaration. The
command line, the app's fields, specifications and the command that repeats a run derive from it.
"""

import os
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from inspect import signature
from types import UnionType
from typing import Annotated, Any, Literal, Union, Unpack, get_args, get_origin

from itemfair.errors import InputError

ROLES = "Items, groups and covariates"
SCORING = "Missing codes, answer key and scoring"
FILES = "A second file, sheets and other ways to read"
DESIGN = "Weights and survey design"
BALANCING = "How the groups are balanced"
TESTING = "Analysis"
OUTPUT = "Output"
EXECUTION = "Where to run"

PLAIN_TYPES = (bool, int, float, str, list, dict)
_SUBJECTS = ("self", "source", "study", "folder")
"""Parameters for what a call acts on, which every interface takes in its own way."""
_P = typing.ParamSpec("_P")
_R = typing.TypeVar("_R")


@dataclass(frozen=True)
class Option:
    """What an annotation adds to a type, and with the later fields, all that is known of an option.

    `kind` says what the value stands for, where the type does not: a "file", a "column", several
    "columns" or "items", group "labels", "lines" of rules, or "pairs" of a name and a value.
    Otherwise it is "flag", "number", "choice" or "text". `choices` has a title for each value.
    """

    topic: str = field(default=TESTING, repr=False)
    label: str = ""
    kind: str = field(default="", repr=False)
    choices: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    default: Any = field(default=None, repr=False)
    name: str = field(default="", repr=False)
    types: frozenset[type] = field(default=frozenset(), repr=False)
    help: str = field(default="", repr=False)


OptionTable = dict[str, Option]


@cache
def options_of(*declarations: Any) -> OptionTable:
    """The options of functions or typed dictionaries. A required one has `Parameter.empty`."""
    found: dict[str, Option] = {}
    for declaration in declarations:
        if typing.is_typeddict(declaration):
            found |= {n: _option(n, hint) for n, hint in declaration.__annotations__.items()}
            continue
        for name, parameter in signature(declaration).parameters.items():
            if get_origin(hint := parameter.annotation) is Unpack:
                found |= options_of(*get_args(hint))
            elif name not in _SUBJECTS:
                found[name] = replace(_option(name, hint), default=parameter.default)
    return found


def described(*functions: Any) -> OptionTable:
    """The options with their help: the first paragraph of their entry in a numpydoc docstring."""
    from docstring_parser import numpydoc

    entries = (entry for each in functions for entry in numpydoc.parse(each.__doc__).params)
    texts = {entry.arg_name: (entry.description or "").partition("\n\n")[0] for entry in entries}
    return {
        name: replace(option, help=" ".join(texts.get(name, "").split()))
        for name, option in options_of(*functions).items()
    }


def public(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Complete the `option` and `value` of a public function's errors from its arguments."""
    parameters, known = signature(function).parameters, options_of(function)
    is_closed = any(get_origin(each.annotation) is Unpack for each in parameters.values())
    subject = next(name for name in parameters if name != "self")

    @wraps(function)
    def checked(*positional: _P.args, **keywords: _P.kwargs) -> _R:
        for name in keywords.keys() - known.keys() - parameters.keys() if is_closed else ():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        try:
            return function(*positional, **keywords)
        except InputError as error:
            error.option = error.option or subject
            given = dict(zip(parameters, positional, strict=False)) | keywords
            error.value = given.get(error.option) if error.value is None else error.value
            raise

    return checked


def _option(name: str, hint: Any) -> Option:
    hint, option = get_args(hint) if get_origin(hint) is Annotated else (hint, Option())
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    literals = [v for each in members if get_origin(each) is Literal for v in get_args(each)]
    choices = {value: value for value in literals} | dict(option.choices)
    types = frozenset(kind for each in members for kind in _plain_types(each))
    kind = "flag" if types == {bool} else "number" if types <= {int, float} else "text"
    label = option.label or name.replace("_", " ").capitalize()
    kind = option.kind or ("choice" if choices else kind)
    return replace(option, name=name, label=label, kind=kind, choices=choices, types=types)


def _plain_types(hint: Any) -> Iterable[type]:
    """Which of `PLAIN_TYPES`, all that a specification or a command can give, meet `hint`."""
    origin = str if get_origin(hint) is Literal else get_origin(hint) or hint
    if origin in PLAIN_TYPES:
        return [origin]
    if origin is Any or not isinstance(origin, type):
        return PLAIN_TYPES
    kinds = {Mapping: dict, Iterable: list, os.PathLike: str}
    return [kind for base, kind in kinds.items() if issubclass(origin, base)][:1]
