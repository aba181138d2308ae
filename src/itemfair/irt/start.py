"""Starting values from score frequencies and item-rest correlations."""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel
from itemfair.irt.distribution import LOG_SD
from itemfair.irt.layout import Layout
from itemfair.irt.models import GUESSING, INTERCEPT, SLOPE

LOGISTIC_SD = 1.7
START_GUESSING = 0.15
ENOUGH_PEOPLE = 20_000
MOSTLY_ANSWERED, LEAST_LOADING = 0.8, 0.4


def starting_values(layout: Layout, responses: Ints) -> Floats:
    """The normal ogive's moment estimates, with the biserial correlation as the loading."""
    n, width = layout.tallies.shape
    shares = layout.tallies / np.maximum(layout.tallies.sum(axis=1, keepdims=True), 1e-300)
    at_least = np.clip(shares[:, ::-1].cumsum(axis=1)[:, -2::-1], 1e-9, 1 - 1e-9)
    if layout.model == "3pl":
        at_least = np.maximum((at_least - START_GUESSING) / (1 - START_GUESSING), at_least / 4)
    logits = np.log(at_least / (1 - at_least))

    scores = np.arange(width)
    mean = shares @ scores
    sd = np.sqrt(np.maximum(shares @ scores**2 - mean**2, 1e-12))
    density = (LOGISTIC_SD * 0.94 * at_least * (1 - at_least)).sum(axis=1)
    sample = np.ascontiguousarray(responses[:: len(responses) // ENOUGH_PEOPLE + 1])
    correlation = np.empty(n)
    correlation[layout.curve] = _item_rest_correlations(sample, mean)
    # Where items are chosen to fit the person, these correlations are near or below 0.
    least = LEAST_LOADING if (sample >= 0).mean() < MOSTLY_ANSWERED else -0.85
    loading = np.clip(1.05 * correlation * sd / density, least, 0.9)
    slope = LOGISTIC_SD * loading / np.sqrt(1 - loading**2)

    parameters = np.zeros(layout.free.shape)
    if layout.model == "rasch":
        spread = max(float(np.median(slope[layout.varies])), 0.3)
        parameters[n:, LOG_SD], slope = np.log(spread), np.full(n, spread)
    elif layout.priors:
        slope = np.maximum(slope, 0.3)
    parameters[:n, SLOPE] = 1 if layout.model == "rasch" else slope
    parameters[:n, INTERCEPT:width] = logits * np.hypot(1, slope / 2)[:, None]
    if layout.model == "3pl":
        parameters[:n, GUESSING] = START_GUESSING
    if layout.model == "gpcm":
        parameters[:n, SLOPE] /= np.sqrt(np.maximum(layout.observed.sum(axis=1) - 1, 1))
        log_shares = np.log(np.maximum(shares, 1e-9))
        lowest = log_shares[np.arange(n), layout.observed.argmax(axis=1)]
        parameters[:n, INTERCEPT:] = log_shares[:, 1:] - lowest[:, None]
    return parameters


@kernel(fastmath=True)
def _item_rest_correlations(responses: Ints, means: Floats) -> Floats:
    n_items = responses.shape[1]
    products, squares, rest_squares = np.zeros(n_items), np.zeros(n_items), np.zeros(n_items)
    for i in range(len(responses)):
        total = 0.0
        for j in range(n_items):
            total += (responses[i, j] >= 0) * (responses[i, j] - means[j])
        for j in range(n_items):
            given = responses[i, j] >= 0
            own = given * (responses[i, j] - means[j])
            products[j] += own * (total - own)
            squares[j] += own * own
            rest_squares[j] += given * (total - own) ** 2
    for j in range(n_items):
        products[j] /= np.sqrt(squares[j] * rest_squares[j]) + 1e-12
    return products
