"""A check that cries wolf is a fault too.

The suite loads 250 simulated studies. Run this file with a number to load so many.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import itemfair

COVARIATES = {
    "age": lambda rng, n: rng.integers(18, 90, n),
    "income": lambda rng, n: rng.lognormal(10, 1.2, n).round(),
    "wealth": lambda rng, n: (1e4 * rng.pareto(1.2, n)).round(),
    "visits": lambda rng, n: rng.negative_binomial(0.5, 0.05, n) + 10,
    "books": lambda rng, n: rng.integers(1, 6, n),
    "born": lambda rng, n: rng.integers(1940, 2005, n),
    "ses": lambda rng, n: rng.standard_t(4, n).round(2) + 0.005,
    "rare": lambda rng, n: 1 * (rng.random(n) < 0.02),
    "region": lambda rng, n: rng.choice(["North", "South", "West"], n),
}


def clean_study(seed):
    """Of 30 to 5,000 people and 2 to 60 items, with the options that load it."""
    rng = np.random.default_rng([12, seed])
    n, n_items = (int(np.exp(rng.uniform(*np.log(ends)))) for ends in ((30, 5_000), (2, 61)))
    focal = rng.permutation(np.arange(n) < max(10, n * rng.uniform(0.05, 0.5)))
    trait = rng.normal(size=n) + rng.uniform(-1, 1) * focal
    kind = rng.choice(["binary", "scale", "mixed", "keyed"])
    tops = {
        "scale": np.full(n_items, rng.choice([2, 3, 4, 6, 10])),
        "mixed": rng.choice([1, 1, 1, 2, 3, 6], n_items),
    }.get(kind, np.ones(n_items, dtype=int))
    slopes, forms = rng.uniform(0.5, 3, n_items), rng.integers(1, 4, n)
    columns, options = {"group": np.where(focal, "F", "R")}, {}
    for j, (top, slope) in enumerate(zip(tops, slopes, strict=True)):
        cuts = rng.uniform(-1.2, 1.2) + np.linspace(-2, 2, top + 2)[1:-1]
        scores = np.digitize(trait + rng.logistic(size=n) / slope, cuts) + (kind == "scale")
        if kind == "keyed":
            wrong = rng.choice(list("BCD"), n, p=rng.dirichlet([2, 2, 2]))
            scores = np.where(scores | (rng.random(n) < 0.15), "A", wrong)
        columns[f"Q{j + 1}"] = scores
    if kind == "keyed":
        options["key"] = ["A"] * n_items
    names = rng.choice(list(COVARIATES), rng.integers(0, 4), replace=False).tolist()
    columns |= {name: COVARIATES[name](rng, n) for name in names}
    extras = {
        "grade": (trait + rng.normal(0, 0.3, n)).round(2) + 0.005,
        "w": rng.lognormal(0, 0.7, n),
        "form": forms,
        "pupil": np.arange(n),
        "school": rng.integers(0, n // 8, n),
    }
    columns |= {name: values for name, values in extras.items() if rng.random() < 0.35}
    frame = pl.DataFrame(columns)
    options["covariates"] = [*names, *["grade"] * ("grade" in columns)]
    options |= {k: name for k, name in (("weights", "w"), ("booklet", "form")) if name in columns}
    if n_items > 5 and rng.random() < 0.3:
        holes = (pl.Series(rng.random(n) > 0.1) for _ in range(n_items - 1))
        frame = frame.with_columns(pl.when(h).then(f"Q{j}") for j, h in enumerate(holes, 2))
    return frame, options


def refusals(n_studies, tmp_path):
    refused = {}
    for seed in range(n_studies):
        frame, options = clean_study(seed)
        source = frame
        if seed % 25 == 0:
            frame.write_csv(source := tmp_path / "a.csv")
        try:
            study = itemfair.load(source, items="Q*", group="group", focal="F", **options)
            assert study.n_people == frame.height
        except itemfair.InputError as error:
            refused[seed] = str(error)
    return refused


def test_clean_studies_load(tmp_path):
    assert refusals(250, tmp_path) == {}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("Refused:", refusals(int(sys.argv[1]), Path(folder)) or "none")
