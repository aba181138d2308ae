"""Time `itemfair.calibrate`, with standard errors, and `dif` beside their peers on simulated data.

    python benchmarks/calibration.py [--no-r] [calibrate] [dif] [booklets]

Each peer's distance from our log-likelihood is printed, to show that no time is won by stopping
early. Python mirt runs twice: at its defaults, and with enough nodes to come close.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import report, time_call, time_python, time_r

import itemfair

JOBS = [("2pl", 2_000, 40, 2), ("2pl", 100_000, 40, 2), ("graded", 20_000, 30, 5)]

PYTHON_PEER = """
import statistics, sys, time
import numpy as np
{prepare}
answers = np.loadtxt(sys.argv[1], delimiter=",", dtype=int)
model = {{"2pl": "2PL", "graded": "GRM"}}[sys.argv[2]]
seconds = []
for _ in range(4):
    start = time.perf_counter()
    loglik = {fit}
    seconds.append(time.perf_counter() - start)
open(sys.argv[3], "w").write(str(float(loglik)))
print(statistics.median(seconds[1:]))
"""
MIRT = "mirt.fit_mirt(answers, model{}).log_likelihood"
PYTHON_PEERS = {
    "Python mirt": ("import mirt", MIRT.format("")),
    "Python mirt, 61 nodes, SQUAREM": (
        "import mirt",
        MIRT.format(", n_quadpts=61, accelerate='squarem'"),
    ),
    "theta-irt, no standard errors": ("import theta", "theta.fit(answers * 1.0, model).loglik"),
}
DIF_PEER = """
import sys, time
import mirt, numpy as np
table = np.loadtxt(sys.argv[1], delimiter=",", dtype=int)
seconds = []
for _ in range(2):
    start = time.perf_counter()
    mirt.dif(table[:, 1:], table[:, 0], method="likelihood_ratio")
    seconds.append(time.perf_counter() - start)
print(min(seconds))
"""
R_PEER = """
suppressMessages(library(mirt))
given <- commandArgs(TRUE)
answers <- read.csv(given[1], header = FALSE)
type <- if (given[2] == "2pl") "2PL" else "graded"
seconds <- system.time(fit <- mirt(answers, 1, type, verbose = FALSE))[["elapsed"]]
writeLines(format(extract.mirt(fit, "logLik"), digits = 15), given[3])
cat(seconds)
"""


def simulated_answers(n_people, n_items, n_scores):
    rng = np.random.default_rng(0)
    slopes, difficulties = rng.lognormal(0.25, 0.35, n_items), rng.normal(size=n_items)
    latent = slopes * (rng.normal(size=(n_people, 1)) - difficulties)
    cuts = np.linspace(-1.5, 1.5, n_scores - 1) if n_scores > 2 else [0]
    return np.searchsorted(cuts, latent + rng.logistic(size=latent.shape))


def run(model, n_people, n_items, n_scores, folder):
    answers = simulated_answers(n_people, n_items, n_scores)
    ours = time_call(lambda: itemfair.calibrate(answers, model).table)
    best = itemfair.calibrate(answers, model).loglik
    data, loglik = folder / "answers.csv", folder / "loglik.txt"
    np.savetxt(data, answers, fmt="%d", delimiter=",")

    scripts = {
        name: (time_python, PYTHON_PEER.format(prepare=prepare, fit=fit))
        for name, (prepare, fit) in PYTHON_PEERS.items()
        if model == "2pl" or not name.startswith("theta")
    }
    if "--no-r" not in sys.argv:
        scripts["R mirt, no standard errors"] = (time_r, R_PEER)
    peers = {}
    for name, (timer, script) in scripts.items():
        seconds = timer(script, data, model, loglik)
        if seconds is not None:
            name += f" (log-likelihood {float(loglik.read_text()) - best:+.3f})"
        peers[name] = seconds
    report(f"{model}, {n_people:,} x {n_items}", ours, peers)


def run_dif(folder):
    """Our times include purification; the peer's is one round."""
    study = itemfair.simulate(
        n_items=40, n_reference=1000, n_focal=1000, covariates=0, biased=6, impact=-0.5, seed=0
    )
    data = folder / "study.csv"
    np.savetxt(data, np.column_stack([study.groups, study.responses]), fmt="%d", delimiter=",")
    peers = {"Python mirt, likelihood ratio": time_python(DIF_PEER, data)}
    for method in ("irt-lr", "latent"):
        ours = time_call(partial(itemfair.dif, study, method=method))
        report(f"dif, {method}, 2,000 x 40", ours, peers)


def run_booklets(n_items, n_people=28_000, block=20):
    """Everyone answers two neighbouring blocks of a ring, whatever the size of the pool."""
    answers = simulated_answers(n_people, n_items, 2).astype(float)
    offsets = np.arange(n_items) // block - np.arange(n_people)[:, None]
    answers[offsets % (n_items // block) > 1] = np.nan
    ours = time_call(lambda: itemfair.calibrate(answers).table)
    report(f"2pl, {n_people:,} people with {2 * block} of {n_items:,} items", ours, {})


if __name__ == "__main__":
    parts = {"calibrate", "dif", "booklets"}
    parts = parts & set(sys.argv) or parts
    with tempfile.TemporaryDirectory() as scratch:
        if "calibrate" in parts:
            for job in JOBS:
                run(*job, Path(scratch))
        if "dif" in parts:
            run_dif(Path(scratch))
    if "booklets" in parts:
        for pool in (40, 280, 1120):
            run_booklets(pool)
