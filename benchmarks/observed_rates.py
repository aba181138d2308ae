"""False flags of the observed-score methods on simulated tests without DIF.

Run `python benchmarks/observed_rates.py [REPLICATIONS]`. It prints the percentage of items with an
unadjusted p below .05 under each method's default purification.
"""

import sys
from dataclasses import replace

import numpy as np

import itemfair

METHODS = ("mh", "logistic", "std", "breslow-day", "gmh", "sibtest", "crossing-sibtest", "delta")


def simulated(seed, n_people=2000, n_items=24, **options):
    return itemfair.simulate(n_people, n_items, covariates=0, seed=seed, **options)


def with_blanks(seed, *, trailing):
    """Only the focal group leaves blanks: a fifth at random, or up to the last half of the test."""
    study, rng = simulated(seed), np.random.default_rng(seed)
    blank = rng.random(study.responses.shape) < 0.2
    if trailing:
        blank = np.arange(24) >= rng.integers(12, 30, (study.n_people, 1))
    responses = np.where(blank & study.is_focal[:, None], -1, study.responses)
    return replace(study, responses=responses.astype(np.int8))


CASES = {
    "2,000 people": simulated,
    "400 people": lambda seed: simulated(seed, 400),
    "focal 1 SD lower, 800 people": lambda seed: simulated(seed, 800, impact=-1),
    "five categories": lambda seed: simulated(seed, n_items=12, categories=5),
    "focal group skips 20%": lambda seed: with_blanks(seed, trailing=False),
    "focal group runs out of time": lambda seed: with_blanks(seed, trailing=True),
    "6 booklets, 48 items": lambda seed: simulated(seed, n_items=48, booklets=6),
    "60 schools, weights": lambda seed: simulated(seed, schools=60),
    "schools and booklets": lambda seed: simulated(seed, n_items=48, schools=60, booklets=6),
    "schools, five categories": lambda seed: simulated(seed, n_items=12, schools=60, categories=5),
}


def rate(studies, method):
    try:
        p = np.concatenate([itemfair.dif(study, method=method).table["p"] for study in studies])
    except itemfair.InputError:
        return ""
    return f"{100 * np.mean(p[~np.isnan(p)] < 0.05):.1f}"


if __name__ == "__main__":
    replications = int(sys.argv[1]) if sys.argv[1:] else 100
    print("| |", " | ".join(f"`{method}`" for method in METHODS), "|")
    for name, draw in CASES.items():
        studies = [draw(seed) for seed in range(replications)]
        print(f"| {name} |", " | ".join(rate(studies, m) for m in METHODS), "|", flush=True)
