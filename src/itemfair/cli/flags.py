"""A command's flags, made from the options that the library's functions declare."""

import re
import tomllib
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import cyclopts

from itemfair.errors import InputError, ItemfairError
from itemfair.messages import Mention, as_typed, in_python, opt
from itemfair.options import Option, OptionTable

Command = Callable[..., int | None]

_REPEATED = ("lines", "pairs")
_GROUPS: dict[str, cyclopts.Group] = {}


def with_flags(options: OptionTable) -> Callable[[Command], Command]:
    """Give a command a flag for each option. It gets them all, set or not, as keywords."""

    def decorate(body: Command) -> Command:
        def command(*positional: Any, **keywords: Any) -> int | None:
            typed = dict(zip((p.name for p in parameters), positional, strict=False)) | keywords
            try:
                values = {name: _value(each, typed.get(name)) for name, each in options.items()}
                return body(*positional[:n_own], **keywords | values)
            except InputError as error:
                raise ItemfairError(error.words(spell)) from error

        def spell(mention: Mention) -> str:
            return as_flag(mention) if mention.option in options else in_python(mention)

        own = [p for p in signature(body).parameters.values() if p.kind is not p.VAR_KEYWORD]
        n_own = sum(each.kind is each.POSITIONAL_ONLY for each in own)
        parameters = sorted([*own, *map(_parameter, options.values())], key=lambda p: p.kind)
        command.__doc__, command.__signature__ = body.__doc__, Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def as_flag(mention: Mention) -> str:
    """missing={"age": [997, 999]} is --missing age=997,999."""
    flag = "--" + mention.option.replace("_", "-")
    if mention.value is None or mention.value is True:
        return flag
    if isinstance(mention.value, dict) and len(mention.value) > 1:
        return " ".join(as_flag(mention._replace(value={k: v})) for k, v in mention.value.items())
    if isinstance(mention.value, list) and any("," in str(each) for each in mention.value):
        return " ".join(as_flag(mention._replace(value=each)) for each in mention.value)
    text = as_typed(mention.value)
    return f"{flag} {text}" if re.fullmatch(r"[\w.,=:-]+", text) else f'{flag} "{text}"'


def _parameter(option: Option) -> Parameter:
    """A choice stays text here, so that the library takes any letter case and words the error."""
    by_kind = {"flag": bool, "number": float if float in option.types else int}
    hint: Any = list[str] if option.kind in _REPEATED else by_kind.get(option.kind, str)
    # An option with a title for leaving it empty takes more than the choices that a form offers.
    choices = "" if "" in option.choices else ", ".join(option.choices)
    extras = [f"Choices: {choices}."] * bool(choices) + ["Repeatable."] * (option.kind in _REPEATED)
    flag = cyclopts.Parameter(
        help=" ".join([option.help, *extras]),
        group=_GROUPS.setdefault(option.topic, cyclopts.Group.create_ordered(option.topic)),
        negative=None if option.default is True else "",
        allow_leading_hyphen=option.kind == "lines",
    )
    hint = Annotated[hint | None if option.default is None else hint, flag]
    # The one choice that a command needs, such as the paper to replicate, can go without its flag.
    is_subject = option.choices and option.default is Parameter.empty
    kind = Parameter.POSITIONAL_OR_KEYWORD if is_subject else Parameter.KEYWORD_ONLY
    return Parameter(option.name, kind, default=option.default, annotation=hint)


def _value(option: Option, typed: Any) -> Any:
    """A pair's value is read as in a specification, except that text needs no quotes."""
    if typed is None or option.kind != "pairs":
        return option.default if typed is None else typed
    table: dict[str, Any] = {}
    for pair in typed:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or name in table:
            raise InputError(
                f"{opt(option.name)} cannot take {pair!r}.", "Write name=value, each name once."
            )
        try:
            table[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            table[name] = text
    return table
