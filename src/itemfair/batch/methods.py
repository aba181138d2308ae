"""A call of `analyze` or `dif` with its options and a name."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from itemfair.api.analyze import analyze
from itemfair.api.dif import dif
from itemfair.api.results.item_result import ItemResult
from itemfair.batch import format_1
from itemfair.data.names import entries
from itemfair.data.study import Study
from itemfair.errors import InputError

VERBS: dict[str, Callable[..., ItemResult[Any]]] = {"analyze": analyze, "dif": dif}
_NAMING = ("method", "procedure")


@dataclass(frozen=True)
class Analysis:
    name: str
    verb: str
    options: Mapping[str, Any]
    spec_format: int | None = None

    def apply(self, study: Study) -> ItemResult[Any]:
        options = self.options
        if self.spec_format == 1:
            study, options = format_1.migrate(study, options)
        return VERBS[self.verb](study, **options)


def name_methods(calls: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Analysis]:
    """A call with no `name` is named by its method, and by what tells it from its namesakes."""

    def title(verb: str, options: Mapping[str, Any]) -> str:
        chosen = [str(each) for key in _NAMING for each in entries(options.get(key))]
        return options.get("name") or " ".join([verb, *chosen])

    methods = []
    for verb, given in calls:
        name, options = title(verb, given), {k: v for k, v in given.items() if k != "name"}
        alike = [other for other_verb, other in calls if title(other_verb, other) == name]
        differing = [
            f"{key}={value}"
            for key, value in options.items()
            if "name" not in given and any(other.get(key) != value for other in alike)
        ]
        methods.append(Analysis(", ".join([name, *differing]), verb, options))
    check_distinct("analyses", [method.name for method in methods])
    return methods


def check_distinct(things: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {things} are called {name!r}.", "Give each its own name.")
