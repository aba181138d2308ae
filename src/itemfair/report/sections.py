"""The parts that the reports of `analyze` and `dif` share."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress

from itemfair.data.names import counted, listing
from itemfair.matching.balance import MAX_DIFFERENCE, Balance
from itemfair.messages import sentences
from itemfair.report.blocks import Grid
from itemfair.report.document import Entry, Exhibit, Plot, Section
from itemfair.report.plots.balance import plot_balance, plot_propensity
from itemfair.report.plots.curves import plot_item, plot_test_curves
from itemfair.report.plots.effects import plot_effects
from itemfair.report.text import bundles, link
from itemfair.report.text.balance import balance_grid, describe_balance
from itemfair.report.text.phrases import group_names
from itemfair.results.comparison import Comparison
from itemfair.results.study import StudySummary

MOST_PLOTTED = 30
_MOST_LISTED = 10
DIF_IS_NOT_BIAS = (
    "People of equal ability from the two groups score differently on the item. DIF alone is not "
    "bias: the groups also differ in background, and that can be the cause."
)
ACTIONS = (
    "Review a flagged item. Keep an item whose 95% interval rules out a large difference. Any "
    "other item is undecided: it has not been shown to be fair."
)


def alerts(result: Comparison) -> list[str]:
    return [each.text for each in result.remarks + result.notices if each.severity == "warning"]


def asides(result: Comparison) -> list[str]:
    """The remarks that are no warning, but for the one that the section on anchors has."""
    remarks = (each for each in result.remarks if each.severity == "info")
    return [each.text for each in remarks if each.code != "purified"]


def in_reading_order(entries: Iterable[Entry]) -> list[Entry]:
    """Flagged items, then those without a test, then the rest; the largest effects first."""
    rank = {True: 0, None: 1, False: 2}
    return sorted(entries, key=lambda entry: (rank[entry.flagged], -abs(entry.effect or 0)))


def _directions(
    study: StudySummary, entries: Sequence[Entry], neither: str
) -> dict[str, list[str]]:
    """The flagged items, by whom they work against."""
    reference, focal = group_names(study).values()
    words = {reference: f"against {focal}", focal: f"against {reference}", None: neither}
    found = {
        phrase: [entry.item for entry in entries if entry.flagged and entry.favours == favoured]
        for favoured, phrase in words.items()
    }
    return {phrase: items for phrase, items in found.items() if items}


def flagged_figure(
    study: StudySummary, entries: Sequence[Entry], meaning: str
) -> tuple[str, str, str]:
    found = _directions(study, entries, "non-uniform")
    tested = sum(entry.flagged is not None for entry in entries)
    detail = ", ".join(f"{len(items)} {phrase}" for phrase, items in found.items())
    return f"{sum(map(len, found.values()))} of {tested}", meaning, detail


def flagged_lists(study: StudySummary, entries: Sequence[Entry], noun: str) -> list[str]:
    found = _directions(study, entries, "that changes with ability")
    return [f"{noun} {phrase}: {listing(items, MOST_PLOTTED)}." for phrase, items in found.items()]


def data_section(study: StudySummary) -> Section:
    return Section("Data check", bullets=sentences(study.notices))


def balance_section(study: StudySummary, balance: Balance) -> Section:
    reference, focal = group_names(study).values()
    plots = [
        Plot(
            "propensity",
            "Propensity scores before and after balancing",
            "The score sums up a person's background. After balancing, the two outlines should "
            "nearly coincide.",
            partial(plot_propensity, study, balance),
        ),
        Plot(
            "balance",
            "Covariate balance",
            f"Differences are {focal} minus {reference}, in standard deviations. After balancing, "
            f"each should lie between the limits of ±{MAX_DIFFERENCE}.",
            partial(plot_balance, balance),
        ),
    ]
    note = "SMD is the standardised mean difference: focal minus reference, over the "
    note += "groups' pooled SD before balancing."
    table = Exhibit("Balance of each covariate", balance_grid(balance), note)
    has_terms = bool(balance.table.height)
    plots = list(compress(plots, [balance.histograms is not None, has_terms]))
    paragraphs = [describe_balance(study, balance), *sentences(balance.problems)]
    return Section("Balance", paragraphs, plots=plots, tables=[table] * has_terms)


def effects_plots(
    study: StudySummary, entries: Sequence[Entry], title: str, unit: str, name: str = "effects"
) -> list[Plot]:
    """The plot of the first entries' effects, if there are any."""
    tested = [entry for entry in entries if entry.flagged is not None]
    shown = tested[: max(MOST_PLOTTED, sum(bool(entry.flagged) for entry in tested))]
    note = f"Above 0 an item favours {group_names(study)[study.focal]}."
    if any(entry.interval[0] is not None for entry in shown):
        note += " Lines are 95% intervals, not adjusted for the number of items."
    if len(shown) < len(tested):
        note += f" Shown are the flagged items and the next largest, {len(shown)} of {len(tested)}."
    return [Plot(name, title, note, partial(plot_effects, study, shown, unit))] * bool(shown)


def total_plots(result: Comparison) -> list[Plot]:
    """Only fitted curves are worth adding: at a given total, observed means add up to it."""
    if result.figures is None or not result.figures.profiles.fitted:
        return []
    note = (
        "The sum of the item curves, and below it the gap between the groups at equal ability. "
        "Items that favour different groups cancel."
    )
    draw = partial(plot_test_curves, result.study, result.figures)
    return [Plot("test", "Expected total score of each group", note, draw)]


def item_plots(result: Comparison, entries: Sequence[Entry]) -> dict[str, Plot]:
    """The picture on each item's card, named by the item's place in the study."""
    if result.figures is None:
        return {}
    draws = ((e, partial(plot_item, result.study, result.figures, e)) for e in entries)
    return {e.item: Plot(f"item-{e.row + 1}", e.item, e.sentence, draw) for e, draw in draws}


def bundle_sections(result: Comparison) -> list[Section]:
    if result.bundles is None:
        return []
    members = [f"{name}: {', '.join(items)}" for name, items in result.settings["bundles"].items()]
    table = Exhibit("Test of each bundle", bundles.bundle_grid(result), bundles.NOTE)
    return [Section("Bundles", bullets=members, tables=[table])]


def anchor_section(result: Comparison) -> list[Section]:
    if (history := result.history) is None or not history["anchor"].any():
        return []
    camps = []
    if result.camps is not None:
        camps = [Exhibit("The result under each camp", link.camps_grid(result), link.CAMPS_NOTE)]
    if result.settings.get("purify") == "averaged":
        averaged = (
            "Ability is compared through the items that are fair. Nobody knows which those are, so "
            "every possible link between the groups counts by the evidence for it, and its "
            f"uncertainty is in every p-value and interval. {len(result.anchors)} of "
            f"{counted(result.table.height, 'item')} agree with that link."
        )
        return [Section("Anchors", [averaged, link.describe_groups(result)], tables=camps)]
    rows, before = [], history["item"].unique(maintain_order=True).to_list()
    for (number,), part in history.group_by("round", maintain_order=True):
        anchors = part.filter("anchor")["item"].to_list()
        left = listing((item for item in before if item not in anchors), _MOST_LISTED)
        returned = listing((item for item in anchors if item not in before), _MOST_LISTED)
        rows.append((str(number), str(len(anchors)), left, returned, str(part["suspect"].sum())))
        before = anchors
    headers = ("round", "anchors", "taken out", "put back", "suspects")
    grid = Grid(headers, rows, numbers=("round", "anchors", "suspects"))
    note = "Suspects are the items that fail the round's unadjusted test. The last round decides."
    opening = "Anchors are the items that are taken to be fair, and by which ability is compared."
    routine = sentences(result.noted("purified"))
    table = Exhibit("Purification history", grid, note)
    return [
        Section(
            "Anchors",
            [" ".join([opening, *routine, link.describe_groups(result)]).strip()],
            tables=[table, *camps],
        )
    ]
