"""Search for the sample size at which simulated power reaches a target."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from itemfair.errors import InputError

FEWEST, MOST = 50, 204_800
_START = 800
_SCOUTING_REPLICATIONS = 30
_REFINEMENTS = 2


@dataclass(frozen=True)
class Trial:
    """Power and the false-flag rate at `n_people`, each with its Monte Carlo error."""

    stage: str
    n_people: int
    replications: int
    power: float
    error: float
    false_flags: float | None
    false_flags_error: float | None


def search(
    simulate_at: Callable[[str, int, int], Trial], target: float, replications: int
) -> list[Trial]:
    """Every trial of `simulate_at(stage, n_people, replications)`; the last checks the answer.

    Sizes double or halve until they enclose the target, and two full trials then refine the
    estimate. The check plays no part in the choice, so its power is an unbiased figure.
    """
    quick = min(_SCOUTING_REPLICATIONS, replications)
    trials = [simulate_at("search", _START, quick)]
    is_enough = trials[0].power >= target
    while (trials[-1].power >= target) == is_enough and trials[-1].n_people > FEWEST:
        last = trials[-1]
        if last.n_people >= MOST:
            raise InputError(
                f"Even {MOST:,} people give a power of only {last.power:.2f}.",
                "Plan for a larger bias or a lower power.",
            )
        trials.append(simulate_at("search", last.n_people * (1 if is_enough else 4) // 2, quick))
    for _ in range(_REFINEMENTS):
        trials.append(simulate_at("refine", _estimate(trials, target), replications))
    return [*trials, simulate_at("check", _estimate(trials, target), replications)]


def _estimate(trials: list[Trial], target: float) -> int:
    """Where a line through probit(power) against log n meets the target, rounded up.

    Trials weigh by their replications, and less the farther they are from the target.
    """
    x = np.log([trial.n_people for trial in trials])
    y = ndtri(np.clip([trial.power for trial in trials], 0.01, 0.995)) - ndtri(target)
    weights = np.array([trial.replications for trial in trials]) * np.exp(-(y**2))
    centre, height = np.average(x, weights=weights), np.average(y, weights=weights)
    slope = (weights * (x - centre)) @ (y - height) / (weights @ (x - centre) ** 2)
    # Noise can flatten the line, and a step along a flat line would fly off.
    n_people = math.exp(centre - np.clip(height / max(slope, 0.3), -1, 1))
    step = 10 ** max(math.floor(math.log10(n_people)) - 2, 1)
    return min(max(math.ceil(n_people / step) * step, FEWEST), MOST)
