"""How items relate to the rest of a test that chose them by people's earlier answers.

There a right answer brings harder items, so an item-rest correlation says nothing. The marginal
likelihood is unaffected by a choice that rests on recorded answers, so the slopes of a small item
response model stand in.
"""

import numpy as np

from itemfair.arrays import Floats, Ints, Mask

_MOST_ANSWERED = 0.8
_LEAST_SELECTION = 0.1
"""In item SDs. Booklets that are dealt at random give 0."""
_ENOUGH_ANSWERS = 300_000
_MOST_CELLS = 5_000_000
_NODES = np.linspace(-4, 4, 21)
_MOST_PASSES = 200
_TOLERANCE = 0.002
_RIDGE = 0.25


def is_adaptive(responses: Ints) -> bool:
    """Whether many items were not given, and scores on one item tell who was given another."""
    if np.count_nonzero(responses >= 0) >= _MOST_ANSWERED * responses.size:
        return False
    sample = _sample(responses, _MOST_CELLS / responses.size)
    given = (sample >= 0).astype(np.float32)
    takers = np.maximum(given.sum(axis=0), 1)
    scores = (sample - (sample * given).sum(axis=0) / takers) * given
    scores /= np.maximum(np.sqrt((scores**2).sum(axis=0) / takers), 1e-6)
    both = given.T @ given
    # Between-set sums of squares, less what a random choice of as many takers could give.
    chance = ((both > 0) * (takers[:, None] - both) / np.maximum(takers[:, None] - 1, 1)).sum()
    excess = ((scores.T @ given) ** 2 / np.maximum(both, 1)).sum() - chance
    least = _LEAST_SELECTION**2 * (both.sum() - both.trace())
    return bool(excess - 4 * np.sqrt(2 * chance) > least > 0)


def implied_correlations(responses: Ints, scored: Mask) -> tuple[Floats, Floats]:
    """Each item's rest correlation had it been given to anyone, and the people that it is worth.

    A slope b on an ability of variance 1 gives r = x / sqrt(1 + x^2), where x^2 is b^2 times the
    information on b in one answer of an ordinary test.
    """
    sample = _sample(responses, _ENOUGH_ANSWERS / np.count_nonzero(responses >= 0))
    slopes, chances, posterior = _fit(sample)
    direction = -1 if np.sign(slopes[scored]).sum() < 0 else 1
    points = np.arange(chances.shape[1])
    reliability = np.var(posterior @ _NODES)
    correlations, people = np.zeros((2, len(slopes)))
    for item, answers in enumerate(sample.T):
        answers, own = answers[answers >= 0], posterior[answers >= 0]
        if len(np.unique(answers)) < 2:
            continue
        expected = points @ chances[item]
        variance = own.mean(axis=0) @ (points**2 @ chances[item] - expected**2)
        residuals = own * (answers[:, None] - expected)
        by_slope, by_level = residuals @ _NODES, residuals.sum(axis=1)
        information = by_slope @ by_slope - (by_slope @ by_level) ** 2 / (by_level @ by_level)
        unit = variance * reliability + 1e-12
        x = direction * slopes[item] * np.sqrt(unit)
        correlations[item], people[item] = x / np.hypot(1, x), min(information / unit, len(answers))
    return correlations, people


def _sample(responses: Ints, share: float) -> Ints:
    if share >= 1:
        return responses
    # Not every kth row, which could keep in step with booklets that are dealt in turn.
    return responses[np.random.default_rng(0).random(len(responses)) < share]


def _fit(responses: Ints) -> tuple[Floats, Floats, Floats]:
    """EM for the generalised partial credit model: slopes, chances, and people's posteriors.

    The chances are items x scores x nodes. All slopes are held equal at first, which places the
    items by difficulty and so avoids the maxima at which the easy or the hard ones run backwards.
    """
    from scipy.sparse import csr_array

    n_items, n_scores = responses.shape[1], int(responses.max()) + 1
    people, items = np.nonzero(responses >= 0)
    cells = items * n_scores + responses[people, items]
    answers = csr_array(
        (np.ones(len(cells)), (people, cells)), shape=(len(responses), n_items * n_scores)
    )
    used = np.bincount(cells, minlength=n_items * n_scores).reshape(n_items, n_scores) > 0
    used[:, 0] |= ~used.any(axis=1)
    # Scores x nodes x parameters: the slope, then an intercept for each score.
    terms = np.zeros((n_scores, len(_NODES), 1 + n_scores))
    terms[..., 0] = np.outer(np.arange(n_scores), _NODES)
    terms[..., 1:] = np.eye(n_scores)[:, None]
    parameters = np.zeros((n_items, 1 + n_scores))
    parameters[:, 0] = 1 / np.sqrt(np.maximum(used.sum(axis=1) - 1, 1))
    centre = parameters.copy()
    ridge = np.append(_RIDGE, np.full(n_scores, 1e-3))
    for first in (1, 0):
        for _ in range(_MOST_PASSES):
            logits = np.where(used[..., None], np.einsum("kqm,im->ikq", terms, parameters), -700)
            log_chances = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
            chances = np.exp(log_chances)
            posterior = answers @ log_chances.reshape(-1, len(_NODES)) - _NODES**2 / 2
            posterior = np.exp(posterior - posterior.max(axis=1, keepdims=True))
            posterior /= posterior.sum(axis=1, keepdims=True)
            counts = (answers.T @ posterior).reshape(chances.shape)
            expected = counts.sum(axis=1, keepdims=True) * chances
            gradient = np.einsum("ikq,kqm->im", counts - expected, terms)
            gradient -= ridge * (parameters - centre)
            centred = terms - np.einsum("ikq,kqm->iqm", chances, terms)[:, None]
            centred = (centred * np.sqrt(expected)[..., None]).reshape(n_items, -1, 1 + n_scores)
            curvature = (centred.mT @ centred + np.diag(ridge))[:, first:, first:]
            step = np.linalg.solve(curvature, gradient[:, first:, None])[..., 0]
            parameters[:, first:] += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            if np.abs(step).mean() < _TOLERANCE:
                break
    return parameters[:, 0], chances, posterior
