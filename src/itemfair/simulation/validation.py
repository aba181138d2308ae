"""The validity grid: how often each method flags fair items and finds biased ones."""

import zlib
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from itemfair.attribution.attribute import attribute
from itemfair.attribution.request import Request
from itemfair.detection.detect import detect
from itemfair.errors import check_count, choose
from itemfair.execution import Execution, ExecutionKeywords, Failure, pack, run_tasks, unpack
from itemfair.results.comparison import BiasComparison
from itemfair.simulation.design import simulate
from itemfair.simulation.rates import rates, shares
from itemfair.simulation.worlds import WORLDS

ALPHA = 0.05
METHODS = ("analyze", "wu2017", "dif", "mh", "logistic")
_LARGE = 20_000


def _cell(n: int, impact: float, biased: int = 0, confounded: int = 0) -> dict[str, Any]:
    return {"n_people": n, "impact": impact, "biased": biased, "confounded": confounded}


_BASE = _cell(5_000, 0.5, 5, 3)
_WITH_IMPACT = {
    "822-gap": _cell(822, 1),
    "822-biased": _cell(822, 0.5, 5, 3),
    "5000-gap": _cell(5_000, 1),
    "5000-biased": _BASE,
    "5000-40%": _cell(5_000, 0.5, 10),
}
CELLS: dict[str, dict[str, Any]] = {
    "822-null": _cell(822, 0),
    **_WITH_IMPACT,
    **{
        f"{name}-reversed": cell | {"impact": -cell["impact"]}
        for name, cell in _WITH_IMPACT.items()
    },
    "5000-no-impact": _BASE | {"impact": 0},
    "50000": _BASE | {"n_people": 50_000},
    "40-items": _BASE | {"n_items": 40, "biased": 8, "confounded": 5},
    "10-items": _BASE | {"n_items": 10, "biased": 2, "confounded": 1},
    "focal-100": _BASE | {"n_people": None, "n_reference": 4_900, "n_focal": 100},
    **{f"{n}-categorical": _BASE | {"covariates": n, "categorical": True} for n in (1, 2, 3)},
    "prognostic": _BASE | {"prognostic": 1},
    "822-40%": _cell(822, 0.5, 10),
    "guessing": _BASE | {"guessing": 0.2},
    "skewed": _BASE | {"skew": 1.5},
    "square": _BASE | {"square": 0.5},
    "non-uniform": _BASE | {"bias": 0.0, "slope_ratio": 0.6},
    "survey": _BASE | {"n_items": 42, "biased": 8, "confounded": 5, "schools": 150, "booklets": 7},
    "five-categories": _cell(1_500, 0.5, 3, 2) | {"n_items": 15, "categories": 5},
}
NAMES = (*CELLS, *WORLDS)


def run_grid(
    cells: Sequence[str] | None = None,
    *,
    replications: int = 200,
    seed: int = 1,
    failures: list[Failure] | None = None,
    **execution: Unpack[ExecutionKeywords],
) -> pl.DataFrame:
    """A row a cell, method and measure, with its rate and Monte Carlo error.

    A cell of over 20,000 people gets a quarter of the replications.
    """
    check_count("replications", replications, 2)
    check_count("seed", seed, 0)
    tasks = [
        (name, replication, seed)
        for name in dict.fromkeys(choose("cells", name, NAMES) for name in cells or NAMES)
        for replication in range(max(replications // 4, 2) if _is_large(name) else replications)
    ]
    outcomes = run_tasks(_packed, tasks, Execution(**execution), name=_name, failures=failures)
    return _summarise(pl.concat((unpack(rows) for _, rows in outcomes), how="diagonal_relaxed"))


def design_of(name: str) -> dict[str, Any]:
    """The options of `simulate` for a cell, or what sets a world apart."""
    if name in CELLS:
        return CELLS[name]
    return vars(WORLDS[name]) | {"draw_answers": WORLDS[name].draw_answers.__name__}


def _is_large(name: str) -> bool:
    return (design_of(name)["n_people"] or 0) > _LARGE


def _name(task: tuple[str, int, int]) -> str:
    return f"{task[0]}, replication {task[1] + 1}"


def _packed(task: tuple[str, int, int]) -> list[Any]:
    return pack(_replicate(task))


def _replicate(task: tuple[str, int, int]) -> pl.DataFrame:
    """A row a method and item, on one simulated study."""
    name, replication, seed = task
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), replication])
    study = WORLDS[name].draw(rng) if name in WORLDS else simulate(**CELLS[name], seed=rng)
    default = attribute(study, Request(), {})[0]
    tables = {
        "analyze": _default_analysis(default, study.truth),
        "dif": default.table.select(p="dif_p", flagged="dif"),
    }
    for method in METHODS[3:]:
        tables[method] = detect(study, method, {}).comparison.table.select("p", "flagged")
    if study.design.weights is None and study.max_scores.max() == 1 and name in CELLS:
        paper = attribute(study, Request(procedure="wu2017"), {})[0]
        tables["wu2017"] = paper.decisions.with_columns(paper.table["impact_p"]).drop("item")
    return pl.concat(
        [
            table.with_columns(
                study.truth["kind"], cell=pl.lit(name), method=pl.lit(method), run=replication
            )
            for method, table in tables.items()
        ],
        how="diagonal",
    )


def _default_analysis(result: BiasComparison, truth: pl.DataFrame) -> pl.DataFrame:
    decisions = result.decisions.select("p", "flagged").with_columns(
        result.table["impact_p"], kept=result.table["action"] == "keep"
    )
    if "bias_effect" not in truth.columns:
        return decisions
    covers: dict[str, bool | None] = {"bias": None, "impact": None}
    if result.test_level is not None:
        for part in covers:
            interval = getattr(result.test_level, part)
            covers[part] = interval.low <= truth[f"{part}_effect"].sum() <= interval.high
    return result.table.select(
        *decisions,
        bias_covered=pl.lit(truth["bias_effect"]).is_between("bias_low", "bias_high"),
        impact_covered=pl.lit(truth["impact_effect"]).is_between("impact_low", "impact_high"),
        test_bias_covered=pl.lit(covers["bias"], dtype=pl.Boolean),
        test_impact_covered=pl.lit(covers["impact"], dtype=pl.Boolean),
        unbalanced=pl.col("verdict") == "unbalanced",
    )


def _summarise(rows: pl.DataFrame) -> pl.DataFrame:
    p, kind = pl.col("p"), pl.col("kind")
    # The level at which the method flags 5% of this cell's clean items.
    fair_level = p.filter(kind == "clean").quantile(ALPHA).over("cell", "method")
    run = "cell", "method", "run"
    no_impact = pl.col("cell").is_in([name for name, cell in CELLS.items() if not cell["impact"]])
    measures = {
        "clean_flagged": pl.when(kind == "clean").then(p < ALPHA),
        "clean_reviewed": pl.when(kind == "clean").then("flagged"),
        "any_clean_reviewed": (pl.col("flagged") & (kind == "clean")).any().over(*run),
        "clean_kept": pl.when(kind == "clean").then("kept"),
        "confounded_flagged": pl.when(kind == "confounded").then(p < ALPHA),
        "power": pl.when(kind == "biased").then((p < ALPHA).fill_null(False)),
        "power_at_5%": pl.when(kind == "biased").then((p < fair_level).fill_null(False)),
        "false_impact": pl.when(no_impact & (kind != "biased")).then(pl.col("impact_p") < ALPHA),
        "untestable": p.is_null(),
        **{name: pl.col(name) for name in rows.columns if name.endswith(("covered", "balanced"))},
    }
    keys = ["cell", "method"]
    return rates(shares(rows, keys, measures).iter_rows(), keys)
