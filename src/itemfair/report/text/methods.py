"""A methods paragraph, written from the settings that were used."""

from collections.abc import Mapping, Sequence
from typing import Any

from itemfair.data.names import counted, entries, listing
from itemfair.matching.balance import MAX_DIFFERENCE, Balance
from itemfair.matching.options import N_STRATA, PAIR_CALIPER
from itemfair.report.document import MethodsSection
from itemfair.report.text.balance import describe_method
from itemfair.report.text.dif import decision_rule
from itemfair.report.text.numbers import describe_size
from itemfair.report.text.phrases import group_names
from itemfair.results.comparison import BiasComparison, Comparison
from itemfair.results.study import StudySummary

_REFERENCES = {
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. *Journal of the Royal "
    "Statistical Society: Series B, 57*(1), 289-300.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "*Scandinavian Journal of Statistics, 6*(2), 65-70.",
    "Li et al., 2018": "Li, F., Morgan, K. L., & Zaslavsky, A. M. (2018). Balancing covariates via "
    "propensity score weighting. *Journal of the American Statistical Association, 113*(521), "
    "390-400.",
    "Rosenbaum, 1991": "Rosenbaum, P. R. (1991). A characterization of optimal designs for "
    "observational studies. *Journal of the Royal Statistical Society: Series B, 53*(3), 597-610.",
    "Rosenbaum & Rubin, 1983": "Rosenbaum, P. R., & Rubin, D. B. (1983). The central role of the "
    "propensity score in observational studies for causal effects. *Biometrika, 70*, 41-55.",
    "VanderWeele & Ding, 2017": "VanderWeele, T. J., & Ding, P. (2017). Sensitivity analysis in "
    "observational research: Introducing the E-value. *Annals of Internal Medicine, 167*(4), "
    "268-274.",
    "Wu et al., 2017": "Wu, A. D., Liu, Y., Stone, J. E., Zou, D., & Zumbo, B. D. (2017). Is "
    "difference in measurement outcome between groups differential responding, bias or disparity? "
    "A methodology for detecting bias and impact from an attributional stance. *Frontiers in "
    "Education, 2*, Article 39. https://doi.org/10.3389/feduc.2017.00039",
}
_ADJUSTED = {
    "bh": ("the false discovery rate", "Benjamini & Hochberg, 1995"),
    "holm": ("the familywise error rate", "Holm, 1979"),
}
_MODELS = {
    "2pl": "two-parameter logistic",
    "3pl": "three-parameter logistic",
    "flexible": "the graded response model with a natural cubic spline in ability, common to both "
    "groups, in place of each straight logit",
}
_DESCRIBED = ("method", "purify", "anchors", "adjust", "alpha", "score", "model", "negligible")


class _Citations(set[str]):
    """The references of the works that a paragraph has cited so far."""

    def __call__(self, citation: str) -> str:
        self.add(_REFERENCES[citation])
        return f"({citation})"


def describe_analysis(result: BiasComparison) -> MethodsSection:
    study, settings, cite = result.study, result.settings, _Citations()
    sentences = [
        _sample(study),
        f"DIF, bias and impact were told apart in three steps {cite('Wu et al., 2017')}.",
        *_balancing(study, result.balance, cite),
    ]
    if result.balance.problems:
        sentences.append("The groups remained unbalanced, so no item was given a verdict.")
        return _with_references(result, cite, sentences)
    if settings["procedure"] == "wu2017":
        scored = "the other items" if settings["anchors"] is None else listing(result.anchors, 300)
        sentences.append(
            "Bias was tested by conditional logistic regression within the matched sets, on the "
            f"standardised score on {scored}, the group and their product; an item was biased if "
            "either group term was significant. Impact was tested on the other items, with the "
            "group alone."
        )
    else:
        sentences += [
            result.method.description,
            _model(settings),
            "That test was run on the groups as they were, for DIF, and on the balanced groups "
            "with background in the model, for bias.",
            _anchors(study, {"purify": "iterative", **settings}, result.anchors),
            "Impact was the difference in mean score between the balanced groups, and was tested "
            "only on items without bias.",
        ]
    gauged = f"Unmeasured confounding was gauged by E-values {cite('VanderWeele & Ding, 2017')}."
    return _with_references(
        result, cite, [*sentences, _design(study), _level(settings, cite), gauged]
    )


def describe_detection(result: Comparison) -> MethodsSection:
    study, settings, method, cite = result.study, result.settings, result.method, _Citations()
    others = [
        f"{name} = {value}"
        for name, value in settings.items()
        if name not in _DESCRIBED and value is not None
    ]
    sentences = [
        _sample(study),
        method.description or f"The test of DIF was: {method.title}.",
        _model(settings),
        _anchors(study, settings, result.anchors),
        _design(study),
        _level(settings, cite) if settings["alpha"] else f"A flag was {decision_rule(result)}.",
        f"Further settings were {', '.join(others)}." if others else "",
    ]
    return _with_references(result, cite, sentences)


def _with_references(
    result: Comparison, cite: _Citations, sentences: Sequence[str]
) -> MethodsSection:
    software = f"The analysis was run with itemfair {result.version}."
    text = " ".join(filter(None, [*sentences, software]))
    cited = cite | set(result.method.references)
    # APA style lists a lone author before the same author with others.
    return MethodsSection(text, sorted(cited, key=lambda entry: entry.replace("., &", ".~")))


def _sample(study: StudySummary) -> str:
    (reference, focal), sizes = group_names(study).values(), list(study.people.values())
    return (
        f"Answers to {counted(len(study.items), 'item')} were compared between a reference group "
        f"({reference}, n = {sizes[0]:,}) and a focal group ({focal}, n = {sizes[1]:,})."
    )


def _balancing(study: StudySummary, balance: Balance, cite: _Citations) -> list[str]:
    options, sentences = balance.settings, []
    if study.covariates:
        extras = ["squares"] * options["squares"] + ["pairwise products"] * options["interactions"]
        sentences.append(
            f"Propensity scores {cite('Rosenbaum & Rubin, 1983')} came from a logistic regression "
            f"of the group on {listing(study.covariates, 300)}"
            + (f", with their {' and '.join(extras)}." if extras else ".")
        )
    caliper = options["caliper"]
    if caliper is None and options["balance"] in ("pair", "mahalanobis"):
        caliper = PAIR_CALIPER
    exact = listing(entries(options["exact"]), 300)
    limits = {
        f"{options['n_strata'] or N_STRATA} strata": options["balance"] == "strata",
        f"exact agreement on {exact}": exact,
        f"a caliper of {caliper} SD": caliper,
        f"at most {options['max_reference']} reference people a set": options["max_reference"],
        f"at most {options['max_focal']} focal people a set": options["max_focal"],
    }
    how = describe_method(balance)
    if options["balance"] == "full" and options["sets"] is None:
        how += " " + cite("Rosenbaum, 1991")
    if used := [phrase for phrase, given in limits.items() if given]:
        how += f", with {' and '.join(used)}"
    sentences.append(
        f"The groups were balanced by {how}. Balance was judged under overlap weights "
        f"{cite('Li et al., 2018')}, with standardised differences of up to {MAX_DIFFERENCE} "
        "accepted."
    )
    return sentences


def _model(settings: Mapping[str, Any]) -> str:
    if not settings.get("model"):
        return ""
    kinds = [_MODELS.get(kind, kind) for kind in settings["model"].split(" and ")]
    return f"The item model was {' and '.join(kinds)}."


def _anchors(study: StudySummary, settings: Mapping[str, Any], anchors: Sequence[str]) -> str:
    if settings.get("score"):
        return f"People were matched on {settings['score']}."
    if settings.get("anchors"):
        return f"The anchors were fixed in advance: {listing(anchors, 300)}."
    if settings["purify"] == "averaged":
        return (
            "No anchors were fixed: tests and intervals were averaged over the posterior of the "
            "link, under a mixture model in which most items are fair."
        )
    if settings["purify"] == "none":
        return "The anchors were not purified."
    return (
        f"Anchors were chosen by {settings['purify']} purification, which kept {len(anchors)} of "
        f"{counted(len(study.items), 'item')}."
    )


def _design(study: StudySummary) -> str:
    design, parts = study.design, ["sampling weights"] * ("weights" in study.design)
    if "replicates" in design:
        parts.append(counted(design["replicates"], "replicate weight"))
    else:
        parts += [part for part in ("strata", "clusters") if part in design]
    return f"The analysis used the survey's {' and '.join(parts)}." if parts else ""


def _level(settings: Mapping[str, Any], cite: _Citations) -> str:
    level, how = f"{settings['alpha']:g}".removeprefix("0"), "not adjusted for the number of items"
    if settings["adjust"] in _ADJUSTED:
        rate, source = _ADJUSTED[settings["adjust"]]
        how = f"adjusted for {rate} {cite(source)}"
    return f"The significance level was {level}, with p-values {how}." + describe_size(settings)
