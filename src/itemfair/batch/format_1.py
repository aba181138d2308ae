"""From format 1 of a specification to format 2.

In format 1, `cut_score` counts each item's scores from 0 in steps of 1. What that is in the file's
own points depends on the data, so it is worked out for each study.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from itemfair.arrays import Floats
from itemfair.attribution.test_level import total_points
from itemfair.data.reading.codes import show
from itemfair.data.scoring.scales import commonest_range
from itemfair.data.study import Study
from itemfair.messages import info, opt


def migrate(study: Study, options: Mapping[str, Any]) -> tuple[Study, Mapping[str, Any]]:
    """The options with the cut that they meant, and the study with a notice if that is another."""
    old, scored = options.get("cut_score"), study.in_score
    if old is None or not math.isfinite(old) or (new := _own_cut(study, old)) == old:
        return study, options
    text = (
        f"The specification has format 1, in which {opt('cut_score', old)} counts each of the "
        f"{scored.sum()} items from 0. In their own points that is {show(new)}."
    )
    notices = (*study.notices, info("cut_migrated", text, old=old, new=new))
    return replace(study, notices=notices), {**options, "cut_score": new}


def _own_cut(study: Study, cut: float) -> float:
    scored = study.in_score
    points, steps = study.points[scored], study.steps[scored]
    used = np.arange(points.shape[1] - 1) < study.max_scores[scored, None]
    if np.allclose(np.diff(points)[used], steps[0]):
        return round(float(_old_origins(study)[scored].sum() + steps[0] * cut), 9)
    # With steps of several sizes no cut passes the same people, so it passes as many.
    n_passing = (study.responses[:, scored].sum(axis=1) >= cut).sum()
    totals, counts = np.unique(total_points(study, scored), return_counts=True)
    return float(totals[1:][np.abs(counts[::-1].cumsum()[::-1][1:] - n_passing).argmin()])


def _old_origins(study: Study) -> Floats:
    """The points that format 1 counted as 0.

    It gave an item whose cells are numbers the commonest range that held them, whatever its labels.
    """
    origins, seen = study.points[:, 0].copy(), {}
    plain = {i for n in study.notices if n.values.get("rule") == "numbers" for i in n.items}
    turned = {item for n in study.notices if n.code == "reversed" for item in n.items}
    mirrors = origins + study.max_points
    for j, (item, scores) in enumerate(zip(study.items, study.responses.T, strict=True)):
        if item in plain and scores.max() >= 0:
            ends = study.points[j, [scores[scores >= 0].min(), scores.max()]]
            seen[j] = tuple(mirrors[j] - ends[::-1] if item in turned else ends)
    ranges = Counter(ends for ends in seen.values() if ends[0] < ends[1])
    for j, (low, high) in seen.items():
        old = commonest_range(low, high, ranges)
        origins[j] = mirrors[j] - old[1] if study.items[j] in turned else old[0]
    return origins
