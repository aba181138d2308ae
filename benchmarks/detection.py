"""The classical DIF methods: `speed` beside peers, false-flag `rates` of areas, or `inflation`.

Run `python benchmarks/detection.py speed`. The peers are fast-mlsirm (Python 3.12) and R's mirt.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from harness import report, time_call, time_python, time_r

import itemfair
from itemfair.detection.observed.inflation import expected_inflation
from itemfair.detection.parametric.area_baseline import draw_sample
from itemfair.simulation.design import draw_item_parameters
from itemfair.simulation.miller_oshima import D, as_study

FAST_MLSIRM = """
import sys, time, numpy as np
from fast_mlsirm import dif
data, method = np.load(sys.argv[1]), sys.argv[2]
responses, groups = data["responses"].astype(np.int64), data["groups"].astype(np.int64)
options = dict(fdr_q=0.05, max_rounds=3, min_anchor_items=4)  # its own defaults
seconds = []
for _ in range(5 if method == "mh" else 1):
    start = time.perf_counter()
    if method == "mh":
        dif.detect_dif_mantel_haenszel_purified(responses, groups, **options)
    else:
        dif.detect_dif_logistic_purified(responses, groups, max_iter=50, **options)
    seconds.append(time.perf_counter() - start)
print(np.median(seconds))
"""
TEN_MIRT_FITS = """
answers <- read.csv(commandArgs(TRUE)[1], header = FALSE)
fit <- function() mirt::mirt(answers, 1, "2PL", verbose = FALSE)
invisible(fit())
cat(system.time(for (i in 1:10) fit())[["elapsed"]])
"""


def paper_study(seed, n_focal, n_biased, shift):
    """Miller and Oshima's design, with the first `n_biased` of 40 items harder by `shift`."""
    rng = np.random.default_rng(seed)
    a, b = draw_item_parameters(40, rng)
    difficulties = (b, b + shift * (np.arange(40) < n_biased))
    return as_study(
        *(
            draw_sample(D * np.column_stack([a, -a * each]), n_people, rng)
            for each, n_people in zip(difficulties, (1000, n_focal), strict=True)
        )
    )


def speed():
    study = itemfair.simulate(100_000, 40, biased=4, covariates=0, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder, "large.npz"), Path(folder, "small.csv")
        np.savez(large, responses=study.responses, groups=study.groups)
        for method in ("mh", "logistic"):
            ours = time_call(lambda method=method: itemfair.dif(study, method=method))
            peer = time_python(FAST_MLSIRM, large, method)
            report(f"purified {method}, 100,000 x 40", ours, {"fast-mlsirm": peer})
        np.savetxt(small, paper_study(1, 1000, 0, 0).responses[:1000], fmt="%d", delimiter=",")
        ours = time_call(
            lambda: itemfair.replicate("miller-oshima", replications=1, workers=1), repeats=3
        )
        peer = time_r(TEN_MIRT_FITS, small)
        report("one replication of Miller and Oshima", ours, {"ten R mirt 2PL fits": peer})


def rates(replications=200):
    print("focal N, biased items, shift: % of clean and of biased items with p < .05")
    for n_focal, (n_biased, shift) in product((1000, 300), ((0, 0), (8, 0.2), (8, 0.35))):
        studies = (paper_study(seed, n_focal, n_biased, shift) for seed in range(replications))
        p = np.array([itemfair.dif(study, method="areas").table["p"] for study in studies])
        clean, biased = 100 * (p[:, n_biased:] < 0.05).mean(axis=1), 100 * (p[:, :n_biased] < 0.05)
        error, power = clean.std() / replications**0.5, f"{biased.mean():.0f}" if n_biased else "-"
        print(
            f"{n_focal}, {n_biased}, {shift}: {clean.mean():.1f} ± {error:.1f}, {power}", flush=True
        )


def inflation(replications=100):
    print("N, items, gap: % warned, % of clean items predicted, and flagged by mh, logistic")
    cells = [(822, 25, 0.5), (822, 25, 1), (5000, 25, 0), (5000, 25, 0.5), (5000, 25, 1)]
    for n_people, n_items, gap in [*cells, (5000, 10, 0.5), (5000, 60, 1), (50_000, 25, 0.25)]:
        figures = []
        for seed in range(replications):
            study = itemfair.simulate(n_people, n_items, impact=gap, covariates=0, seed=seed)
            expected = expected_inflation(study)
            tables = (
                itemfair.dif(study, method=m, purify="none").table for m in ("mh", "logistic")
            )
            flagged = [(table["p"] < 0.05).mean() for table in tables]
            figures.append([expected.likely, expected.false_flags, *flagged])
        print(
            f"{n_people}, {n_items}, {gap}:", *(100 * np.mean(figures, axis=0)).round(), flush=True
        )


if __name__ == "__main__":
    {"speed": speed, "rates": rates, "inflation": inflation}[(sys.argv[1:] or ["speed"])[0]]()
