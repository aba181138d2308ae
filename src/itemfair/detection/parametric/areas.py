"""DIF as the area between two groups' item curves, in the schemes of Miller and Oshima (1992)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.checks.adaptive import is_adaptive
from itemfair.data.study import Study
from itemfair.detection.method import (
    PLAIN_SCHEMES,
    Curves,
    Feature,
    ItemTests,
    Method,
    Options,
    Procedure,
)
from itemfair.detection.observed.inflation import expected_inflation
from itemfair.detection.parametric.area_baseline import simulate_criterion
from itemfair.detection.parametric.area_comparison import BILOG_PRIORS, AreaComparison
from itemfair.detection.parametric.area_indices import INDICES, curve_gradients, item_curves
from itemfair.detection.parametric.area_replication import replicate_gaps, replication_test
from itemfair.detection.parametric.curve_gaps import AXIS, PLOTTED
from itemfair.detection.parametric.group_fits import GroupFits, fit_groups
from itemfair.detection.sizes import DELTA_PER_LOGIT, size_classes
from itemfair.errors import InputError, check_count
from itemfair.irt.estimate import fit_items
from itemfair.irt.linking import LINKS
from itemfair.irt.scoring import score_abilities
from itemfair.messages import info, opt, warning

DEFAULT_LINKS = {"replication": "robust", "baseline": "mean-sigma"}

Measures = dict[str, Floats]
"""The indices and what goes with them. Items are on the first axis, NaN where not measured."""


@dataclass(frozen=True, eq=False)
class _Areas:
    """Both samples, and how to judge them. Without a `baseline` cut-off, items get p-values."""

    fits: GroupFits
    index: str
    link: str
    baseline: float | None
    alpha: float
    seed: int
    adaptive: bool

    def relinked(self, anchors: Mask) -> Measures:
        """Candell and Drasgow: keep the calibrations, and link them on the anchors."""
        reference, focal = self.fits.samples
        return self.measure(AreaComparison(reference.whole, focal.whole, anchors, self.link))

    def recalibrated(self, anchors: Mask) -> Measures:
        """Miller and Oshima: calibrate and link the anchors as a test of their own.

        The paper does not test a removed item again, so under its criterion the first verdict
        stands. A p-value from a link known to be contaminated would be too small, so otherwise
        the item is tested again on the purified link.

        An `adaptive` test is only relinked. Without the answers by which later items were chosen,
        a calibration is biased.
        """
        reference, focal = (
            sample.whole if self.adaptive else sample.on(anchors) for sample in self.fits.samples
        )
        removed = self.relinked(anchors if self.baseline is None else self.fits.eligible)
        if (anchors & reference.estimated & focal.estimated).sum() < 2:
            return removed
        kept = self.measure(AreaComparison(reference, focal, anchors, self.link))
        chosen = np.isfinite(kept[self.index])
        if self.baseline is not None:
            chosen &= ~(np.abs(removed[self.index]) > self.baseline)
        return _merge(chosen, kept, removed)

    def on_joint_abilities(self, anchors: Mask) -> Measures:
        """Lord: score both groups together on the anchors, then fit all items to those scores.

        Equal answers to the anchors must give equal scores where an anchor is fitted, since they
        say all there is about it. Any other item needs each group's own prior in the score, or a
        gap in ability would pass for DIF.
        """
        responses, groups = self.fits.scores.responses[:, anchors], self.fits.study.groups
        samples = self.fits.samples
        fit = fit_items(
            responses, model=self.fits.model, groups=groups, priors=samples[0].priors, se=False
        )

        def given(abilities: Floats) -> Measures:
            reference, focal = (s.given(abilities[groups == g]) for g, s in enumerate(samples))
            return self.measure(AreaComparison(reference, focal, anchors, None))

        alike, by_group = (score_abilities(fit, responses, groups=g)[0] for g in (None, groups))
        return _merge(anchors, given(alike), given(by_group))

    def on_own_abilities(self, anchors: Mask) -> Measures:
        """Park and Lautenschlager: calibrate, relink and score each group on the anchors alone.

        The other items are then fitted to those purified scores.
        """
        reference, focal = self.fits.samples
        purified = AreaComparison(reference.on(anchors), focal.on(anchors), anchors, self.link)
        kept = self.measure(purified)
        refits = (
            reference.given(purified.reference.abilities),
            focal.given(purified.link.abilities(purified.focal.abilities)),
        )
        return _merge(anchors, kept, self.measure(AreaComparison(*refits, anchors, None)))

    def measure(self, comparison: AreaComparison) -> Measures:
        if not np.isfinite(comparison.link.scale):
            raise InputError(
                f"{opt('link', self.link)} cannot put the groups on one scale with these anchors.",
                "Choose another link or more anchors.",
            )
        null = replicate_gaps(comparison, self.seed)
        observed = comparison.indices[self.index]
        if self.baseline is None:
            p, cutoff = replication_test(
                comparison, null, INDICES[self.index], observed, self.alpha
            )
        else:
            p, cutoff = np.full_like(observed, np.nan), np.full_like(observed, self.baseline)
        return comparison.indices | {
            "p": p,
            "cutoff": cutoff,
            "sa_se": null.signed_area_se(INDICES["sa"].grid_weights()),
            "mean_delta": _mean_delta(comparison),
            "curves": item_curves(comparison.parameters, PLOTTED).swapaxes(0, 1),
        }

    def tests(self, measures: Measures) -> ItemTests:
        statistic = measures[self.index]
        exceeds = None if self.baseline is None else np.abs(statistic) > self.baseline
        # A quarter or more of the weighted squared gap lies on the side that the area does not.
        crossing = measures["wssos"] * np.sign(measures["sa"]) < measures["wusos"] / 2
        tests = ItemTests(
            p=measures["p"],
            statistic=statistic,
            exceeds=exceeds,
            effect=measures["sa"],
            effect_se=measures["sa_se"],
            sizes=size_classes(measures["mean_delta"]),
            notes=(),
            people=self.fits.people,
            curves=Curves(AXIS, PLOTTED, measures["curves"]),
            crossing=crossing,
            columns={name: measures[name] for name in (*INDICES, "cutoff", "mean_delta")},
        )
        failure = "it fixes the link by itself, or its refit failed"
        return replace(tests, notes=self.fits.notes(tests.tested, failure))


_RETESTS: dict[str, Callable[[_Areas, Mask], Measures]] = {
    "two-stage": _Areas.recalibrated,
    "lord": _Areas.on_joint_abilities,
    "park-lautenschlager": _Areas.on_own_abilities,
}
"""What a scheme does once items have left the anchors. The others only relink."""


def _merge(chosen: Mask, first: Measures, second: Measures) -> Measures:
    return {name: np.where(chosen, first[name].T, second[name].T).T for name in first}


def _mean_delta(comparison: AreaComparison) -> Floats:
    """The mean absolute gap in logits, on the ETS delta scale, where the item gives information."""
    abilities, shares = comparison.population
    parameters = comparison.parameters
    rates = curve_gradients(parameters, abilities).mean(axis=0)[:, 1:]
    weights = shares * (rates + 1e-300)
    gap = parameters[1] - parameters[0]
    logits = np.nan_to_num(gap[:, :1, None] * abilities + gap[:, 1:, None])
    return DELTA_PER_LOGIT * (np.abs(logits) * weights).sum(axis=(1, 2)) / weights.sum(axis=(1, 2))


def _prepare(study: Study, options: Options) -> Procedure:
    criterion = options.choice("criterion", "replication", DEFAULT_LINKS)
    index = options.choice("index", "wusos", INDICES)
    link = options.choice("link", DEFAULT_LINKS[criterion], LINKS)
    seed = 0 if options.seed is None else check_count("seed", options.seed, 0)
    if criterion == "baseline" and (options.alpha is not None or options.adjust is not None):
        raise InputError(
            f"{opt('criterion', 'baseline')} gives no p-values, so alpha and adjust do not apply.",
            f"Leave them out, or use {opt('criterion', 'replication')}.",
        )
    if criterion == "baseline" and study.max_scores.max() > 1:
        raise InputError(
            f"{opt('criterion', 'baseline')} has one cut-off for all items, so it cannot use "
            "ordinal items.",
            f"Use {opt('criterion', 'replication')}.",
        )
    adaptive = is_adaptive(study.responses)
    if adaptive and options.purify in ("lord", "park-lautenschlager"):
        raise InputError(
            f"{opt('purify', options.purify)} calibrates the anchors alone, which is biased here, "
            "as people's answers to other items decided which items they were given.",
            f"Use {opt('purify', 'candell-drasgow')}.",
            option="purify",
        )
    priors = BILOG_PRIORS if criterion == "baseline" else None
    fits = fit_groups(study, "areas", options.model, models=("2pl", "graded"), priors=priors)
    eligible, remarks = fits.eligible, list(fits.remarks)
    baseline = None
    if criterion == "baseline":
        baseline = simulate_criterion(fits.samples[0], index, link, seed)
        text = (
            f"The paper's criterion is one cut-off for all items, here {baseline:.3g}, taken from "
            "samples of the reference group's size. It gives no p-values, and the share of fair "
            "items that it flags varies with the index and the sample sizes. The default, "
            f"{opt('criterion', 'replication')}, holds that share at the stated level."
        )
        remarks.append(warning("baseline_criterion", text, cutoff=baseline))
    if options.purify == "lord" and expected_inflation(study, alpha=options.level).likely:
        text = (
            "Flags are probably inflated: the groups differ in ability, and Lord's scheme takes "
            f"estimated abilities as exact. Use {opt('purify', 'two-stage')}, or the default, "
            f"{opt('method', 'latent')}."
        )
        remarks.append(warning("inflated_flags", text))
    if adaptive and options.purify == "two-stage":
        text = "Items were chosen by earlier answers, so a second stage relinks the calibrations"
        remarks.append(info("relinked_only", f"{text} and does not repeat them on the anchors."))
    areas = _Areas(fits, index, link, baseline, options.level, seed, adaptive)
    retest = _RETESTS.get(str(options.purify), _Areas.relinked)

    def test(anchors: Mask) -> ItemTests:
        run = _Areas.relinked if np.array_equal(anchors, eligible) else retest
        return areas.tests(run(areas, anchors))

    settings: dict[str, Any] = {"model": fits.model, "index": index, "criterion": criterion}
    settings |= {"link": link, "seed": seed}
    if baseline is not None:
        settings |= {"adjust": None, "alpha": None}
    return Procedure(test=test, eligible=eligible, settings=settings, remarks=remarks)


METHOD = Method(
    title="Area between item curves",
    effect="signed area",
    description=(
        "The items were calibrated in each group, the scales were linked, and each item was "
        "judged by the area between its two curves (Miller & Oshima, 1992)."
    ),
    references=(
        "Miller, M. D., & Oshima, T. C. (1992). Effect of sample size, number of biased items, and "
        "magnitude of bias on a two-stage item bias estimation method. *Applied Psychological "
        "Measurement, 16*(4), 381-388.",
    ),
    prepare=_prepare,
    options=("model", "index", "criterion", "link", "seed"),
    supports=Feature.ANY_ANSWERS,
    schemes=PLAIN_SCHEMES
    | {"lord": "two-stage", "candell-drasgow": "iterative", "park-lautenschlager": "iterative"},
    default_scheme="two-stage",
)
