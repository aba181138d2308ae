"""The format of a saved specification. The options in its tables are those of the library."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import pydantic

import itemfair
from itemfair.api.load import load
from itemfair.api.results.item_result import ItemResult
from itemfair.batch.methods import VERBS, Analysis, name_methods
from itemfair.batch.options import check_options, unknown_key, without
from itemfair.data.scoring.key import key_file
from itemfair.data.scoring.sets import sets_file
from itemfair.errors import InputError, choose, opt
from itemfair.execution import ExecutionKeywords
from itemfair.options import FILES, Option, OptionTable, options_of
from itemfair.simulation.crossed import cross
from itemfair.simulation.design import simulate

FORMAT = 2
"""Format 1 differs only in what `cut_score` counts: see `format_1`."""
_LOAD = options_of(load)
READING = [name for name, option in _LOAD.items() if option.topic == FILES]
"""The options of `load` that decide how a file becomes a table, which happens once."""

_CROSSED_METHOD_OPTIONS = ("method", "procedure", "purify")
_TEXT = Option(types=frozenset([str]))
_NAME = {"name": _TEXT}
_DESIGN = without(options_of(simulate), ["seed"])
_FILES = ["path", *(k for k, v in options_of(load, ItemResult.save).items() if v.kind == "file")]

Values = dict[str, Any]
T = TypeVar("T")
Several = Annotated[list[T], pydantic.BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


def design_cells(design: Mapping[str, Any]) -> list[Values]:
    """Every combination of the levels of `design`, checked against `simulate`."""
    cells = cross(design)
    for cell in cells:
        check_options(cell, _DESIGN)
    return cells


def _checked(check: Callable[[Values], object]) -> pydantic.AfterValidator:
    def validate(options: Values) -> Values:
        check(options)
        return options

    return pydantic.AfterValidator(validate)


def _takes(known: OptionTable) -> pydantic.AfterValidator:
    return _checked(lambda options: check_options(options, known))


def _check_file(options: Values) -> None:
    check_options(options, _LOAD | _NAME | {"path": _TEXT})
    if "path" not in options:
        raise InputError("path is missing.", "Name the file.")


def _check_comparison(options: Values) -> None:
    check_options(options, _NAME | _LOAD)
    if reading := [name for name in READING if name in options]:
        raise InputError(f"{reading[0]} says how to read a file.", "Move it to [load] or the file.")


def _variants(options: Values) -> list[Values]:
    """In a simulation study, a list of methods stands for each of them."""
    listed = {key: options[key] for key in _CROSSED_METHOD_OPTIONS if key in options}
    return [options | chosen for chosen in cross(listed)]


def _each_takes(verb: str) -> pydantic.AfterValidator:
    def check(options: Values) -> None:
        for each in _variants(options):
            check_options(each, _NAME | options_of(VERBS[verb]))

    return _checked(check)


class Spec(pydantic.BaseModel):
    """What every specification has. Paths in it are relative to the folder that holds it."""

    model_config = pydantic.ConfigDict(extra="forbid", strict=True)

    format: int
    command: str
    out: str | None = None

    _path: Path | None = pydantic.PrivateAttr(None)

    def locate(self, name: str | os.PathLike[str]) -> Path:
        return (self._path.parent if self._path else Path()) / Path(name).expanduser()

    def folder(self, out: str | os.PathLike[str] | None) -> Path:
        """Where the results go: `out`, the specification's own, or a folder named after it."""
        if out is not None:
            return Path(out).expanduser()
        if self.out is not None:
            return self.locate(self.out)
        if self._path is None:
            raise InputError("The results have no place.", f"Name a folder with {opt('out')}.")
        return self._path.with_name(f"{self._path.stem}-results")


class _WithMethods(Spec):
    def calls(self) -> list[tuple[str, Values]]:
        return [(verb, options) for verb in VERBS for options in getattr(self, verb)]

    @property
    def methods(self) -> list[Analysis]:
        return [replace(each, spec_format=self.format) for each in name_methods(self.calls())]

    @pydantic.model_validator(mode="after")
    def _has_methods(self) -> Self:
        if not self.methods:
            raise InputError(
                "There is no analysis.",
                "Say what to run in [analyze] or [dif], which may be empty.",
            )
        return self


_File = Annotated[
    Values,
    pydantic.BeforeValidator(lambda v: {"path": v} if isinstance(v, str) else v),
    _checked(_check_file),
]


class AnalysesSpec(_WithMethods):
    """Every file, value of `by`, comparison and analysis, crossed."""

    files: Annotated[Several[_File], pydantic.Field(min_length=1)]
    by: str | None = None
    load: Annotated[Values, _takes(_LOAD)] = {}
    comparisons: Several[Annotated[Values, _checked(_check_comparison)]] = []
    analyze: Several[Annotated[Values, _takes(_NAME | options_of(VERBS["analyze"]))]] = []
    dif: Several[Annotated[Values, _takes(_NAME | options_of(VERBS["dif"]))]] = []
    save: Annotated[Values, _takes(options_of(ItemResult.save))] = {}


class StudySpec(_WithMethods):
    """A simulation study: the lists of `design` are crossed with each other and `conditions`."""

    replications: Annotated[int, pydantic.Field(ge=2, le=1_000_000)] = 1000
    seed: Annotated[int, pydantic.Field(ge=0)] = 0
    design: Annotated[Values, _checked(design_cells)] = {}
    conditions: Several[Annotated[Values, _checked(design_cells)]] = []
    analyze: Several[Annotated[Values, _each_takes("analyze")]] = []
    dif: Several[Annotated[Values, _each_takes("dif")]] = []

    def calls(self) -> list[tuple[str, Values]]:
        return [(verb, each) for verb, options in super().calls() for each in _variants(options)]


class CallSpec(Spec):
    """One call of the library function that `command` names."""

    options: Values = {}

    @pydantic.model_validator(mode="after")
    def _fits(self) -> Self:
        known = without(options_of(self.function), options_of(ExecutionKeywords))
        try:
            check_options(self.options, known)
        except InputError as error:
            raise InputError(f"options: {error.problem}", error.remedy) from error
        for name in known.keys() - self.options.keys():
            if known[name].default is Parameter.empty:
                raise InputError(f"options: {name} is missing.", "Add it.")
        return self

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(itemfair, self.command)


COMMANDS: dict[str, type[Spec]] = {
    "run": AnalysesSpec,
    "simulate": StudySpec,
    **dict.fromkeys(("replicate", "validate", "plan"), CallSpec),
}


def read_spec(source: Spec | Mapping[str, Any] | str | os.PathLike[str]) -> Spec:
    """Check a TOML file, or the dictionary that one holds."""
    if isinstance(source, Spec):
        return source
    if isinstance(source, Mapping):
        return _validated(source, "The specification")
    path = Path(source).expanduser()
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the name.") from error
    except ValueError as error:
        raise InputError(
            f"{path.name} is not a TOML file in UTF-8: {error}.",
            "Text needs straight quotes, and a path needs / in place of \\.",
        ) from error
    spec = _validated(content, path.name)
    spec._path = path
    return spec


def with_paths(options: Mapping[str, Any], move: Callable[[Any], Any]) -> Values:
    """The options, with `move` applied to each one that names a file."""

    def names_file(name: str, value: Any) -> bool:
        if name == "scales":
            return isinstance(value, str | os.PathLike) and sets_file(value) is not None
        if name == "key":
            return key_file(value) is not None
        return name in _FILES and isinstance(value, str | os.PathLike)

    # The command line gives a repeatable option as a list.
    options = {
        k: v[0] if k == "scales" and isinstance(v, list) and sets_file(v) else v
        for k, v in options.items()
    }
    return {name: move(v) if names_file(name, v) else v for name, v in options.items()}


def _validated(content: Mapping[str, Any], name: str) -> Spec:
    if "format" not in content:
        raise InputError(f"{name}: format is missing.", f"Make format = {FORMAT} its first line.")
    if content["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"{name}: format is {content['format']!r}, and itemfair {itemfair.__version__} reads "
            f"formats 1 to {FORMAT}.",
            "Upgrade itemfair if a newer one wrote this.",
        )
    is_study = "files" not in content and {"design", "conditions", "replications"} & set(content)
    given = content.get("command", "simulate" if is_study else "run")
    model = COMMANDS[command := choose("command", given, COMMANDS)]
    try:
        return model.model_validate({**content, "command": command})
    except pydantic.ValidationError as error:
        problems = [_describe(problem, model) for problem in error.errors()]
        raise InputError(f"{name}: {' Also, '.join(problems[:5])}", "") from None


def _describe(problem: Any, model: type[Spec]) -> str:
    place = "".join(f"[{k + 1}]" if isinstance(k, int) else f".{k}" for k in problem["loc"])[1:]
    if problem["type"] == "extra_forbidden":
        return str(unknown_key(place, model.model_fields))
    if problem["type"] == "missing":
        return f"{place} is missing. Add it above the first table."
    if problem["type"] == "value_error":
        message = str(error := problem["ctx"]["error"])
        if error.option is None and error.value in model.model_fields:
            message = f"{error.value} belongs above the first table. Move it up."
        return f"in {place}, {message}" if place else message
    wanted = problem["msg"].replace("Input", "It").replace("dictionary", "table")
    return f"{place} cannot be {problem['input']!r}. {wanted}."
