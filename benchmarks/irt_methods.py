"""False flags of the methods that compare item parameters, on simulated tests without DIF.

    python benchmarks/irt_methods.py [REPLICATIONS] [WORD]

Prints the percentage of items with an unadjusted p below .05 after the default purification, and
in brackets the percentage of tests with any flag. WORD picks the conditions whose name holds it.
"""

import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

import itemfair

METHODS = ("lord", "raju", "irt-lr", "rmsd", "areas")


@dataclass(frozen=True)
class Condition:
    n_focal: int = 500
    mean: float = 0.0
    n_scores: int = 2
    guessing: float = 0.0
    booklets: bool = False
    schools: bool = False
    weights: bool = False
    model: str | None = None


CONDITIONS = {
    "500 focal": Condition(),
    "500 focal, 1 SD lower": Condition(mean=-1),
    "60 focal": Condition(60),
    "60 focal, 1 SD lower": Condition(60, -1),
    "five scores, 500 focal, 1 SD lower": Condition(500, -1, 5),
    "five scores, 60 focal": Condition(60, 0, 5),
    "five scores, 60 focal, 1 SD lower": Condition(60, -1, 5),
    "booklets, 1 SD lower": Condition(1000, -1, booklets=True),
    "3PL, 1 SD lower": Condition(1000, -1, guessing=0.2, model="3pl"),
    "guessing fitted as 2PL, 1 SD lower": Condition(1000, -1, guessing=0.2),
    "schools and weights, 1 SD lower": Condition(1000, -1, schools=True, weights=True),
    "weights, 60 focal": Condition(60, weights=True),
    "weights, five scores, 60 focal": Condition(60, 0, 5, weights=True),
}


def simulated(condition, seed, n_reference=1000, n_items=20):
    """Ordinal items have a rare top score. Schools differ in ability and on each item."""
    rng = np.random.default_rng(seed)
    is_focal = np.arange(n_reference + condition.n_focal) >= n_reference
    n_people = len(is_focal)
    ability, noise = rng.normal(size=n_people), rng.logistic(size=(n_people, n_items))
    school = np.arange(n_people) // 25
    if condition.schools:
        ability = 0.87 * ability + 0.5 * rng.normal(size=school.max() + 1)[school]
        noise += 0.3 * rng.normal(size=(school.max() + 1, n_items))[school]
    ability += condition.mean * is_focal
    slopes, difficulties = rng.lognormal(0.25, 0.3, n_items), rng.normal(0, 0.8, n_items)
    cuts = np.linspace(-1, 4, condition.n_scores - 1) if condition.n_scores > 2 else [0]
    scores = np.searchsorted(cuts, slopes * (ability[:, None] - difficulties) + noise)
    scores = np.maximum(scores, rng.random(scores.shape) < condition.guessing).astype(float)
    if condition.booklets:
        block = (np.arange(n_items) * 4 // n_items - np.arange(n_people)[:, None]) % 4
        scores[block > 1] = np.nan
    frame = pl.DataFrame({f"Q{j}": scores[:, j] for j in range(n_items)}, nan_to_null=True)
    frame = frame.with_columns(focal=is_focal * 1, w=rng.lognormal(0, 0.5, n_people), school=school)
    design = {"weights": "w"} if condition.weights else {}
    design |= {"cluster": "school"} if condition.schools else {}
    return itemfair.load(frame, items="Q*", group="focal", focal=1, **design)


def rates(studies, method, model):
    try:
        tables = [itemfair.dif(study, method=method, model=model).table for study in studies]
    except itemfair.InputError:
        return "refused"
    suspect = (pl.concat([table["p"] for table in tables]) < 0.05).mean()
    return f"{100 * suspect:.1f} ({100 * np.mean([t['flagged'].any() for t in tables]):.0f})"


if __name__ == "__main__":
    replications = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    print("| condition |", " | ".join(METHODS), "|")
    for name, condition in CONDITIONS.items():
        if "".join(sys.argv[2:3]) in name:
            studies = [simulated(condition, seed) for seed in range(replications)]
            cells = [rates(studies, method, condition.model) for method in METHODS]
            print(f"| {name} |", " | ".join(cells), "|", flush=True)
