"""The parts that the reports of `analyze` and `dif` share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import polars as pl

from itemfair.data.names import counted, listing
from itemfair.data.study import Study
from itemfair.detection.profiles import FEWEST_PEOPLE, Profiles
from itemfair.matching.balance import MAX_DIFFERENCE
from itemfair.matching.design import Matching
from itemfair.report.blocks import Grid
from itemfair.report.document import Entry, Exhibit, Plot, Section
from itemfair.report.plots.balance import plot_balance, plot_propensity
from itemfair.report.plots.curves import plot_test_curves
from itemfair.report.plots.effects import plot_effects
from itemfair.report.text.balance import balance_grid, describe_balance
from itemfair.report.text.phrases import group_names

MOST_PLOTTED = 30
_MOST_LISTED = 10
DIF_IS_NOT_BIAS = (
    "People of equal ability from the two groups score differently on the item. DIF alone is not "
    "bias: the groups also differ in background, and that can be the cause."
)
_ROUTINE = ("Purification settled", "In the second stage")


def alerts(remarks: Iterable[str], entries: Sequence[Entry], table: pl.DataFrame) -> list[str]:
    """Every remark but the news that purification went well, and the items without a test."""
    reasons: dict[str, list[str]] = {}
    for entry in entries:
        if entry.finding == "untestable":
            reason = table["note"][entry.row].removeprefix("untestable: ")
            reasons.setdefault(reason, []).append(entry.item)
    untested = [
        f"{counted(len(items), 'item')} could not be tested and must not be taken as fair "
        f"({listing(items)}): {reason}."
        for reason, items in reasons.items()
    ]
    return [*(remark for remark in remarks if not remark.startswith(_ROUTINE)), *untested]


def in_reading_order(entries: Iterable[Entry]) -> list[Entry]:
    """Flagged items, then those without a test, then the rest; the largest effects first."""
    rank = {True: 0, None: 1, False: 2}
    return sorted(entries, key=lambda entry: (rank[entry.flagged], -abs(entry.effect or 0)))


def directions(study: Study, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """The flagged items, by whom they work against."""
    reference, focal = group_names(study).values()
    words = {reference: f"against {focal}", focal: f"against {reference}", None: "non-uniform"}
    found = {
        phrase: [entry.item for entry in entries if entry.flagged and entry.favours == favoured]
        for favoured, phrase in words.items()
    }
    return {phrase: items for phrase, items in found.items() if items}


def flagged_figure(study: Study, entries: Sequence[Entry], meaning: str) -> tuple[str, str, str]:
    found = directions(study, entries)
    tested = sum(entry.flagged is not None for entry in entries)
    detail = ", ".join(f"{len(items)} {phrase}" for phrase, items in found.items())
    return f"{sum(map(len, found.values()))} of {tested}", meaning, detail


def flagged_lists(study: Study, entries: Sequence[Entry], noun: str) -> list[str]:
    return [
        f"{noun} {'that changes with ability' if phrase == 'non-uniform' else phrase}: "
        f"{listing(items, MOST_PLOTTED)}."
        for phrase, items in directions(study, entries).items()
    ]


def data_section(study: Study) -> Section:
    return Section("Data check", bullets=study.check)


def balance_section(study: Study, design: Matching) -> Section:
    reference, focal = group_names(study).values()
    plots = [
        Plot(
            "propensity",
            "Propensity scores before and after balancing",
            "The score sums up a person's background. After balancing, the two outlines should "
            "nearly coincide.",
            partial(plot_propensity, study, design),
        ),
        Plot(
            "balance",
            "Covariate balance",
            f"Differences are {focal} minus {reference}, in standard deviations. After balancing, "
            f"each should lie between the limits of ±{MAX_DIFFERENCE}.",
            partial(plot_balance, design),
        ),
    ]
    note = "SMD is the standardised mean difference, focal minus reference."
    table = Exhibit("Balance of each covariate", balance_grid(design), note)
    has_terms = bool(design.table.height)
    paragraphs = [describe_balance(study, design), *design.problems]
    return Section("Balance", paragraphs, plots=plots[: 1 + has_terms], tables=[table] * has_terms)


def effects_plots(
    study: Study, entries: Sequence[Entry], title: str, unit: str, name: str = "effects"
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


def total_plot(study: Study, profiles: Callable[[], Profiles]) -> Plot:
    note = (
        "The sum of the item curves, and below it the gap between the groups at equal ability. "
        "Items that favour different groups cancel."
    )
    title = "Expected total score of each group"
    return Plot("test", title, note, lambda: plot_test_curves(study, profiles()))


def describe_cards(study: Study, profiles: Profiles) -> str:
    sentences = ["Lines are fitted curves."] * profiles.fitted
    if profiles.dots is not None:
        sentences.append(f"Points are observed mean scores of {FEWEST_PEOPLE} or more people.")
    if profiles.bands is not None:
        sentences.append(
            "Where the bands part, the curves differ at the 5% level; among many items, some do "
            "so by chance."
            if profiles.fitted
            else "Bands are approximate 95% intervals."
        )
    if study.answers is not None or study.max_scores.max() > 1:
        sentences.append("Percentages are of those who answered, whatever their ability.")
    return " ".join(sentences)


def anchor_section(history: pl.DataFrame | None, remarks: Iterable[str]) -> list[Section]:
    if history is None or not history["anchor"].any():
        return []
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
    routine = [remark for remark in remarks if remark.startswith(_ROUTINE)]
    table = Exhibit("Purification history", grid, note)
    return [Section("Anchors", [" ".join([opening, *routine])], tables=[table])]
