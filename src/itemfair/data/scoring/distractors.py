"""Answer options as items of their own, so that every test and verdict applies to them."""

from dataclasses import replace

import numpy as np

from itemfair.data.names import counted, listing
from itemfair.data.study import MISSING, Answers, Study
from itemfair.errors import InputError
from itemfair.messages import info, opt

MIN_CHOOSERS = 20


def with_distractors(study: Study) -> Study:
    """Add a 0/1 pretest item for each wrong option, against the item's commonest wrong option.

    Under the nested logit model the choice between two wrong options is logistic in ability. The
    choice of one among all is not: it can rise and then fall, and impact would pass for DIF.
    """
    answers = study.answers
    if answers is None:
        raise InputError(f"{opt('distractors')} needs raw answers.", f"Load with {opt('key=')}.")
    names, choices, parents = [], [], []
    for index, (item, options) in enumerate(zip(study.items, answers.options, strict=True)):
        codes = np.where(study.responses[:, index] == 0, answers.codes[:, index], MISSING)
        counts = np.bincount(codes[codes != MISSING], minlength=1)
        usual = counts.argmax()
        for option in np.flatnonzero(counts >= MIN_CHOOSERS):
            if option != usual:
                names.append(f"{item}: {options[option]} vs {options[usual]}")
                parents.append(item)
                choices.append(np.select([codes == option, codes == usual], [1, 0], MISSING))
    if not names:
        raise InputError(
            f"{opt('distractors')}: no item has two wrong options that {MIN_CHOOSERS} or more "
            "people chose.",
            "Leave the option out.",
        )
    if taken := set(names) & set(study.items):
        raise InputError(
            f"{opt('distractors')}: {listing(taken)} is already an item's name.", "Rename it."
        )

    added, none = np.array(choices, dtype=np.int8).T, ((),) * len(names)
    points, tops = study.own_points, study.scale_tops
    assert points is not None
    assert tops is not None
    line = (
        f"Added {counted(len(names), 'row')} for wrong options, out of the score. A row such as "
        f"'{names[0]}' compares the people who chose one of the two, and favours the group that is "
        "more drawn to the first."
    )
    return replace(
        study,
        items=(*study.items, *names),
        responses=np.ascontiguousarray(np.hstack([study.responses, added])),
        max_scores=np.append(study.max_scores, [1] * len(names)),
        own_points=np.vstack([points, np.tile(np.arange(points.shape[1]), (len(names), 1))]),
        scale_tops=np.append(tops, [1] * len(names)),
        scales={
            scale: (*own, *(name for name, item in zip(names, parents, strict=True) if item in own))
            for scale, own in study.scales.items()
        },
        pretest=(*study.pretest, *names),
        answers=Answers(
            np.hstack([answers.codes, np.full_like(added, MISSING)]),
            answers.options + none,
            answers.key + none,
        ),
        notices=(*study.notices, info("distractors", line, names)),
    )
