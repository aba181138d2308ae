"""A call of `analyze` or `dif` with its options, and the decision that it gives on each item."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from itemfair.api.analyze import analyze
from itemfair.api.dif import dif
from itemfair.attribution.verdicts import BIASED
from itemfair.batch.options import Accepted, accepted
from itemfair.data.names import entries
from itemfair.data.study import Study
from itemfair.errors import InputError

VERBS: dict[str, Callable[..., Any]] = {"analyze": analyze, "dif": dif}
_NAMING = ("method", "procedure")


@dataclass(frozen=True)
class Analysis:
    name: str
    verb: str
    options: Mapping[str, Any]

    def apply(self, study: Study) -> Any:
        return VERBS[self.verb](study, **self.options)


def verb_options(verb: str) -> Accepted:
    return accepted(VERBS[verb], without=["study"])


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
            raise InputError(f"{count} {things} are called {name!r}. Give each its own name.")


def single_results(result: Any) -> list[Any]:
    """The results for one focal group and one method that `result` consists of."""
    if not hasattr(result, "results"):
        return [result]
    return [single for part in result.results.values() for single in single_results(part)]


def method_of(result: Any) -> str:
    return next(result.settings[key] for key in _NAMING if key in result.settings)


def flags(table: pl.DataFrame) -> pl.Series:
    """Whether each item was called biased, or flagged for DIF; null where nothing was decided."""
    if "verdict" not in table.columns:
        return table["flagged"]
    verdict = pl.col("verdict")
    decided = ~verdict.is_in(["untestable", "unbalanced"])
    return table.select(flagged=pl.when(decided).then(verdict.is_in(BIASED))).to_series()
