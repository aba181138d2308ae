"""Give each item the same scores in both groups, so that their parameters can be compared."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.reading.codes import show
from itemfair.data.study import MISSING, Study
from itemfair.irt.layout import lay_out
from itemfair.irt.sample import as_sample

FEWEST_ANSWERS = 10
FEWEST_AT_A_SCORE = 5


@dataclass(frozen=True, eq=False)
class MergedScores:
    """`responses` is blank for an item that cannot be compared, and its note says why.

    `counts` is items x groups x merged scores.
    """

    responses: Ints
    counts: Floats
    notes: list[str]


def merge_scores(study: Study) -> MergedScores:
    """Merge an ordinal score that few people in one group have with its rarer neighbour."""
    sample = as_sample(study.responses, study.groups, study.design.weights)
    counted, apart = 1.0 * (sample.weights > 0), range(len(study.items))
    layout = lay_out("graded", sample.answers, sample.groups, counted, apart, None)
    tallies = layout.tallies[layout.curve.T]
    responses, merged, notes = study.responses, np.zeros_like(tallies), []
    for item, counts in enumerate(tallies):
        starts = _starts(counts)
        kept = np.add.reduceat(counts, starts, axis=1)
        merged[item, :, : len(starts)] = kept
        recoded = np.searchsorted(starts, np.arange(counts.shape[1]), side="right") - 1
        obstacle = _obstacle(study, counts, kept, study.points[item])
        notes.append(obstacle or _describe(recoded, counts, study.points[item]))
        if obstacle:
            recoded[:] = MISSING
        used = np.arange(int(study.max_scores[item]) + 1)[: len(recoded)]
        if (recoded[used] != used).any():
            responses = sample.answers.copy() if responses is study.responses else responses
            responses[:, item] = np.append(recoded, MISSING)[sample.answers[:, item]]
    return MergedScores(responses, merged, notes)


def _starts(counts: Floats) -> list[int]:
    """The lowest score of each merged score, from counts of groups x scores."""
    starts = [0, *np.flatnonzero(counts.any(axis=0))[1:].tolist()]
    while len(starts) > 2:
        sizes = np.add.reduceat(counts, starts, axis=1).min(axis=0)
        rarest = int(sizes.argmin())
        if sizes[rarest] >= FEWEST_AT_A_SCORE:
            break
        below, _, above = np.pad(sizes, 1, constant_values=np.inf)[rarest : rarest + 3]
        del starts[rarest + int(above < below)]
    return starts


def _obstacle(study: Study, counts: Floats, merged: Floats, points: Floats) -> str:
    for label, own, kept in zip(study.labels, counts, merged, strict=True):
        if own.sum() < FEWEST_ANSWERS:
            who = f"only {own.sum():.0f}" if own.any() else "nobody"
            return f"in group {label}, {who} answered it"
        if np.count_nonzero(kept) < 2:
            scores = " or ".join(map(show, points[np.flatnonzero(own)]))
            return f"in group {label}, everyone scored {scores}"
    return ""


def _describe(recoded: Ints, counts: Floats, points: Floats) -> str:
    given = np.flatnonzero(counts.any(axis=0))
    runs = [given[recoded[given] == score] for score in np.unique(recoded[given])]
    spans = ["-".join(map(show, points[run[[0, -1]]])) for run in runs if len(run) > 1]
    if spans:
        return f"rare scores were merged: {', '.join(spans)}"
    return "scores that nobody has were closed up" * bool(np.ptp(given) >= len(given))
