"""Time `itemfair.calibrate`, with standard errors, beside its peers on simulated data.

    python benchmarks/calibration.py [--no-r]

Each peer's distance from our log-likelihood is printed, to show that no time is won by stopping
early. Python mirt runs twice: at its defaults, and with enough nodes to come close.
"""

import sys
import tempfile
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for job in JOBS:
            run(*job, Path(scratch))
