"""Link two calibrations on the anchors, and find each item's gap with its covariance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.parametric.group_fits import GroupCalibration, GroupFits, rows_and_columns
from itemfair.irt.curves import shift_multiples
from itemfair.irt.fit import Fit
from itemfair.irt.linking import Link, link
from itemfair.irt.models import GUESSING, SLOPE
from itemfair.irt.sandwich import design_covariance, is_complex
from itemfair.stats.survey import degrees_of_freedom, effective_size, sampling_weights

LONE_ANCHOR = "the only anchor has nothing to be compared with"
NO_LINK = "the groups could not be put on one scale with these anchors"


@dataclass(frozen=True, eq=False)
class Linked:
    """Two calibrations on the reference scale.

    `method` names a link or is one. With None the calibrations share a scale already.
    """

    reference: GroupCalibration
    focal: GroupCalibration
    anchors: Mask
    method: str | Link | None

    @cached_property
    def link(self) -> Link:
        return self.relink(self.reference.parameters, self.focal.parameters)

    def relink(self, reference: Floats, focal: Floats) -> Link:
        """The link that these anchors and this method give for other parameters."""
        if isinstance(self.method, str):
            return link(reference, focal, method=self.method, anchors=self.anchors)
        return self.method or Link(np.ones(focal.shape[:-2]), np.zeros(focal.shape[:-2]))

    @cached_property
    def parameters(self) -> Floats:
        """Groups x items x width."""
        return np.array([self.reference.parameters, self.link.parameters(self.focal.parameters)])

    @cached_property
    def covariances(self) -> Floats:
        """Groups x items x width x width, taking the link as known."""
        focal = self.link.item_covariances(self.focal.item_covariances)
        return np.array([self.reference.item_covariances, focal])


@dataclass(frozen=True, eq=False)
class ParameterGaps:
    """Both groups' `parameters` on one scale, and the `covariance` of each item's gap.

    `test_covariance` is that covariance with the link acting on one slope for both groups.
    `compared` marks the parameters that may differ: none for an item without a test, whose
    `failure` says why. `scale` is the fit that gives the groups' distributions, and `df` the
    degrees of freedom of each covariance, which are infinite if it comes from the model.
    """

    parameters: Floats
    covariance: Floats
    test_covariance: Floats
    compared: Mask
    scale: Fit
    failure: list[str]
    df: Floats

    @property
    def tested(self) -> list[int]:
        return np.flatnonzero(self.compared.any(axis=1)).tolist()

    def of(self, item: int) -> tuple[Floats, Floats]:
        """The item's gap, focal less reference, and its covariance, in the compared parameters."""
        own = self.compared[item]
        gap = self.parameters[1, item, own] - self.parameters[0, item, own]
        return gap, self.covariance[item][np.ix_(own, own)]


class Linker:
    """Links by the focal mean and SD of a concurrent calibration with only the anchors equal.

    To first order that is the generalised least squares link. So if the unlinked gaps e have the
    covariance C, and G holds their rates of change with the link, the linked gaps have the
    covariance (I - G H) C (I - G H)', with H the least squares coefficients on the anchors.
    """

    def __init__(self, fits: GroupFits) -> None:
        self.fits, design = fits, fits.study.design
        self._design_based, self._df = None, np.full(len(fits.estimated), np.inf)
        if design.weights is not None or is_complex(design):
            fitted = [
                (sample.fit, np.flatnonzero(fits.study.groups == group))
                for group, sample in enumerate(fits.samples)
            ]
            reference, focal = (fit.positions().ravel() for fit, _ in fitted)
            focal = np.where(focal < 0, -1, focal + fitted[0][0].n_parameters)
            joint = np.nan_to_num(design_covariance(fitted, fits.scores.responses, design))
            self._design_based = rows_and_columns(joint, np.append(reference, focal))
            self._df = _item_df(fits)

    def gaps(self, anchors: Mask) -> ParameterGaps:
        fits, scale = self.fits, self.fits.scale(anchors)
        reference, focal = (sample.whole for sample in fits.samples)
        n_items, width = reference.parameters.shape
        multiples = shift_multiples(fits.model, width)
        sd = 1.0 if fits.model == "rasch" else np.sqrt(scale.variances[1])
        line = Link(np.array(sd), np.array(scale.means[1]), multiples)
        linked = Linked(reference, focal, anchors, line)
        exists = (fits.samples[0].fit.positions() >= 0) & fits.estimated[:, None]

        def moved(matrix: Floats) -> Floats:
            """The matrix with its rows, which are focal parameters, on the reference scale."""
            return (line.jacobian(width) @ matrix.reshape(n_items, width, -1)).reshape(matrix.shape)

        unlinked = by_model = reference.covariance + moved(moved(focal.covariance).T)
        if self._design_based is not None:
            (first, _), (cross, second) = (
                np.hsplit(x, 2) for x in np.vsplit(self._design_based, 2)
            )
            unlinked = first + moved(moved(second).T) - moved(cross) - moved(cross).T

        def link_rates(slopes: Floats) -> Floats:
            by_mean, by_sd = slopes * np.append(0, multiples), slopes * np.eye(width)[SLOPE]
            rates = np.stack([by_mean, by_sd], axis=2) * exists[:, :, None]
            return rates[:, :, : 1 if fits.model == "rasch" else 2]

        slopes = np.nan_to_num([scale.parameters(group)[:, :1] for group in (0, 1)])
        used = (exists & anchors[:, None]).ravel()
        on_anchors = link_rates(slopes[1]).reshape(len(used), -1)[used]
        weighted = np.linalg.solve(by_model[np.ix_(used, used)], on_anchors)
        coefficients = np.linalg.solve(weighted.T @ on_anchors, weighted.T)
        with_link = unlinked[:, used] @ coefficients.T
        own = np.einsum("jmjn->jmn", unlinked.reshape(n_items, width, n_items, width))

        # The link's error reaches an estimate through its focal slope. A test assumes one slope,
        # and with either group's alone it would depend on which is called focal.
        shares = fits.people.T / np.maximum(fits.people.sum(axis=1), 1)
        common = (shares[:, :, None] * slopes).sum(axis=0)
        rates = np.array([link_rates(slopes[1]), link_rates(common)])
        shared = with_link.reshape(rates.shape[1:]) @ rates.mT
        covariances = own - shared - shared.mT + rates @ (coefficients @ with_link[used]) @ rates.mT

        parameters = linked.parameters
        if fits.model == "3pl":
            parameters, covariances = _equal_guessing(linked, covariances)
            exists[:, GUESSING] = False
        failure = np.select(
            [
                np.full(n_items, not scale.converged),
                anchors & (anchors.sum() == 1),
                exists.sum(1) > self._df,
            ],
            [NO_LINK, LONE_ANCHOR, "it has more parameters than the design has degrees of freedom"],
            "",
        )
        compared = exists & (failure == "")[:, None]
        covariance, null = covariances
        return ParameterGaps(
            parameters, covariance, null, compared, scale, failure.tolist(), self._df
        )


def _item_df(fits: GroupFits) -> Floats:
    """The design's degrees of freedom, or Welch's if few of its units answered the item.

    A small group, or one that sits in a few schools, gives a covariance from few totals. Units are
    clusters or else people, and each group's number of them is Kish's effective one.
    """
    study, design = fits.study, fits.study.design
    weights = sampling_weights(design, study.n_people)
    units = np.full((2, len(study.items)), 2.0)
    for group, sample in enumerate(fits.samples):
        people = study.groups == group
        own, clusters = (
            weights[people],
            None if design.clusters is None else design.clusters[people],
        )
        for item in np.flatnonzero(fits.estimated):
            totals = own * (sample.responses[:, item] >= 0)
            totals = totals if clusters is None else np.bincount(clusters, totals)
            units[group, item] = effective_size(totals)
    welch = (1 / units).sum(axis=0) ** 2 / (units**-2 / np.maximum(units - 1, 1e-9)).sum(axis=0)
    return np.minimum(welch, degrees_of_freedom(design))


def _equal_guessing(linked: Linked, covariance: Floats) -> tuple[Floats, Floats]:
    """One least squares step to the estimates with the same lower asymptote in both groups."""
    parameters, with_guessing = linked.parameters, linked.covariances[..., GUESSING]
    shrinkage = with_guessing / (with_guessing[..., GUESSING, None].sum(axis=0) + 1e-300)
    gap = parameters[1, :, GUESSING, None] - parameters[0, :, GUESSING, None]
    step = np.eye(3) - shrinkage.sum(axis=0)[:, :, None] * np.eye(3)[GUESSING]
    return parameters + np.array([shrinkage[0], -shrinkage[1]]) * gap, step @ covariance @ step.mT
