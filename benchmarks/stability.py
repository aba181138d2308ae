"""Do the default's verdicts and errors hold up on real tests?

Run `python benchmarks/stability.py FOLDER [DROPS [BOOTSTRAPS [NAME ...]]]`. FOLDER holds the files
that docs/validation.md names. For each test it prints:

- the share of `review` flags that change when 5% of the people are dropped, with the default link
  and with the whole sample's anchors frozen, and how many flags turn round;
- the bootstrap SD over the stated error, for the whole-test bias and for the median item;
- the share of runs in which a covariate of pure noise gives a hidden bias.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from joblib import Parallel, delayed

import itemfair

REVERSED = {"A": "A1", "C": "C4,C5", "E": "E1,E2", "N": None, "O": "O2,O5"}
SEX = {"group": "gender", "focal": 2}
TESTS = {
    "fims": ("fims", {"items": "M1*", "group": "country", "focal": 2, "covariates": "SEX"}),
    **{
        f"bfi-{scale}": (
            "bfi",
            {"items": f"{scale}1:{scale}5", "reverse": items, "covariates": "age", **SEX},
        )
        for scale, items in REVERSED.items()
    },
    "spisa": ("spisa", {"items": "q*", "group": "gender", "focal": "female", "covariates": "age"}),
    # This file has no background variable.
    "pirls2011": (
        "pirls2011",
        {
            "items": "R31*",
            "omitted": 9,
            "group": "country",
            "reference": "AUT",
            "focal": "NLD",
            "weights": "studwgt",
            "covariates": "noise",
        },
    ),
    "phq9": (
        "nhanes2017_phq9",
        {
            "items": "DPQ010:DPQ090",
            "missing": "7,9",
            "group": "RIAGENDR",
            "focal": 2,
            "weights": "WTMEC2YR",
            "covariates": "RIDAGEYR",
        },
    ),
}


def with_noise(frame, seed):
    return frame.with_columns(noise=np.random.default_rng([1, seed]).normal(size=frame.height))


def analysis(frame, load, **options):
    return itemfair.analyze(itemfair.load(frame, **load), **options)


def flags(result):
    """Each item's flag: 0, or the sign of its effect; 2 if it favours neither group."""
    table = result.table
    signs = np.where(table["favours"].is_null(), 2, np.sign(table["bias_effect"]))
    return np.where(table["action"] == "review", signs, 0)


def without_a_twentieth(frame, load, anchors, seed):
    kept = frame.sample(fraction=0.95, seed=seed)
    return [flags(analysis(kept, load, anchors=each)) for each in (None, anchors)]


def bootstrap(frame, load, seed):
    result = analysis(frame.sample(fraction=1, with_replacement=True, seed=seed), load)
    whole = np.nan if result.test_level is None else result.test_level.bias.estimate
    return np.append(result.table["bias_effect"], whole)


def hides_bias(frame, load, seed):
    table = analysis(with_noise(frame, seed), load | {"covariates": "noise"}).table
    return (table["verdict"] == "hidden_bias").any()


def repeat(function, times):
    return np.array(Parallel(-1)(delayed(function)(seed) for seed in range(times)))


def main(folder, drops=40, bootstraps=200, *names):
    print("test | review | changed | frozen | turned | test SD/SE | item SD/SE | failed | hidden")
    changes = []
    for name in names or TESTS:
        file, load = TESTS[name]
        frame = with_noise(pl.read_csv(Path(folder, f"{file}.csv"), infer_schema=False), 0)
        whole = analysis(frame, load)
        anchors = list(whole.anchors)
        before = np.array([flags(whole), flags(analysis(frame, load, anchors=anchors))])
        after = repeat(partial(without_a_twentieth, frame, load, anchors), int(drops))
        changed = ((after != 0) != (before != 0)).mean(axis=0)
        changes.append(changed)
        estimates = repeat(partial(bootstrap, frame, load), int(bootstraps))
        errors = np.append(whole.table["bias_se"], whole.test_level.bias.se)
        ratios = np.nanstd(estimates, axis=0, ddof=1) / errors
        hidden = repeat(partial(hides_bias, frame, load), int(drops)).mean()
        print(
            f"{name} | {np.count_nonzero(before[0])} of {whole.table.height} | "
            f"{changed[0].mean():.1%} | {changed[1].mean():.1%} | "
            f"{(after[:, 0] * before[0] == -1).sum()} | {ratios[-1]:.2f} | "
            f"{np.median(ratios[:-1]):.2f} | {np.isnan(estimates[:, -1]).sum()} | {hidden:.0%}",
            flush=True,
        )
    default, frozen = np.hstack(changes).mean(axis=1)
    print(f"Pooled over all items, {default:.1%} of the flags change, and frozen {frozen:.1%}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
