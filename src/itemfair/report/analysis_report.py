"""The report of `analyze`."""

from collections.abc import Sequence
from functools import partial

from itemfair.data.names import counted, listing
from itemfair.messages import sentences
from itemfair.report import sections as shared
from itemfair.report.blocks import Grid
from itemfair.report.document import Entry, Exhibit, Plot, Report, Section
from itemfair.report.plots.effects import plot_dif_against_bias, plot_gaps
from itemfair.report.text import analysis as words
from itemfair.report.text.methods import describe_analysis
from itemfair.report.text.numbers import format_number, format_p
from itemfair.report.text.phrases import group_names, grouped_notes, with_actions
from itemfair.results.comparison import BIASED, WITHOUT_VERDICT, BiasComparison
from itemfair.results.test_level import Estimate

_GUIDE = {
    "DIF": shared.DIF_IS_NOT_BIAS,
    "Bias": "The difference remains between people of equal ability and equal background. It is "
    "hidden if background offsets it, so that a plain DIF test sees nothing. Uniform bias favours "
    "one group throughout, and non-uniform bias changes with ability.",
    "Impact": "A true difference between balanced groups, on an item that is not biased.",
    "Action": shared.ACTIONS,
    "Favours": "The group scores higher. On a symptom scale, that is not an advantage.",
    "Size": "A is negligible, B moderate and C large. A plus favours the focal group.",
    "Covariates": "A covariate that is part of the construct must not be balanced: balancing "
    "reading skill in a reading test removes the very difference that the test should measure. A "
    "cause that was not measured cannot be balanced, and may still pass for bias or impact.",
    "What to do": "Read each biased item for a cause that has nothing to do with the construct, "
    "such as wording, translation or context. Statistics point to items; the panel decides.",
}


def analysis_report(result: BiasComparison) -> Report:
    study, balance, decided = result.study, result.balance, result.is_decided
    entries = shared.in_reading_order(_entries(result))
    problems = " ".join(sentences(balance.problems))
    unbalanced = f"The groups are unbalanced, so no item has a verdict. {problems}"
    sections = [shared.data_section(study), shared.balance_section(study, balance)]
    if decided:
        sections += [_item_section(result, entries), *_test_section(result)]
        sections += [*shared.bundle_sections(result), *shared.anchor_section(result)]
    return Report(
        study=study,
        title="Item bias and impact",
        headline=words.headline(result),
        alerts=[unbalanced] * bool(problems) + shared.alerts(result),
        key_figures=_key_figures(result, entries) if decided else [],
        answer=_answer(result, entries) if decided else [],
        sections=sections,
        effect="bias in score points",
        entries=entries,
        figures=result.figures,
        item_plots=shared.item_plots(result, entries),
        guide=_GUIDE,
        methods=describe_analysis(result),
        sheets={"Statistics": result.table, "Balance": balance.table},
    )


def _entries(result: BiasComparison) -> list[Entry]:
    names, entries = group_names(result.study), []
    for number, row in enumerate(result.table.iter_rows(named=True)):
        decided = row["verdict"] not in WITHOUT_VERDICT
        biased = row["verdict"] in BIASED
        figures = row if decided else {}
        entry = Entry(
            row=number,
            item=row["item"],
            action=row.get("action"),
            finding=words.VERDICT_NAMES[row["verdict"]],
            sentence=words.finding_sentence(result, row),
            detail=words.sensitivity_sentence(row) if biased else "",
            flagged=biased if decided else None,
            favours=names.get(row["favours"]),
            size=row["size"] if biased else None,
            effect=figures.get("bias_effect"),
            interval=(figures.get("bias_low"), figures.get("bias_high")),
            p=figures.get("bias_p_adjusted"),
        )
        entries.append(entry)
    return entries


def _key_figures(result: BiasComparison, entries: Sequence[Entry]) -> list[tuple[str, str, str]]:
    study, level = result.study, result.test_level
    reference, focal = group_names(study).values()
    figures = [shared.flagged_figure(study, entries, "items are biased")]
    if level is None:
        impact = result.table.filter(verdict="impact").height
        fair = sum(entry.flagged is False for entry in entries)
        return [*figures, (f"{impact} of {fair}", "other items show impact", "")]

    sense = f"{focal} minus {reference}, out of {level.points}"

    def points(value: Estimate, meaning: str) -> tuple[str, str, str]:
        interval = f"95% interval {value.low:+z.2f} to {value.high:+z.2f}"
        return f"{value.estimate:+z.2f} points", meaning, f"{sense}; {interval}"

    return [
        *figures,
        points(level.bias, "of the gap in total score is bias"),
        points(level.impact, "is the true gap (impact)"),
    ]


def _answer(result: BiasComparison, entries: Sequence[Entry]) -> list[str]:
    table = result.table
    answer = shared.flagged_lists(result.study, entries, "Bias")
    if len(hidden := table.filter(verdict="hidden_bias")["item"]):
        answer.append(f"Hidden bias, which a plain DIF test misses: {listing(hidden)}.")
    answer += sentences(result.noted(*words.WITHOUT_BIAS, "negligible"))
    if "detectable_bias" in table.columns and not any(entry.flagged for entry in entries):
        answer.append(
            "No bias was found, which does not show that there is none: on a typical item, one "
            f"below {table['detectable_bias'].median():.2f} points could well have been missed."  # type: ignore[str-bytes-safe]
        )
    if result.test_level is None:
        answer.append("Only the latent procedure estimates how far bias moves the total score.")
    else:
        answer.append("The bias in the total adds up the estimates of all items, flagged or not.")
    return [*answer, words.SHARED_BIAS, *shared.asides(result)]


def _item_section(result: BiasComparison, entries: Sequence[Entry]) -> Section:
    study, table = result.study, result.table
    numbers = {
        "bias": "bias_effect",
        "bias p": "bias_p_adjusted",
        "DIF p": "dif_p_adjusted",
        "raw gap": "raw_effect",
        "impact": "impact_effect",
        "impact p": "impact_p_adjusted",
    }

    def cell(column: str, row: int) -> str:
        value = table[column][row]
        return format_p(value) if "_p" in column else format_number(value, "+z.2f")

    rows = [
        (
            e.item,
            e.finding,
            e.favours or "neither" * bool(e.flagged),
            e.size or "",
            *(cell(c, e.row) for c in numbers.values()),
        )
        for e in entries
    ]
    grid = Grid(("item", "verdict", "favours", "size", *numbers), rows, numbers=list(numbers))
    if "action" in table.columns:
        grid = with_actions(grid, (table["action"][e.row] for e in entries))
    note = " ".join([words.describe_effects(result), *grouped_notes(table)])
    plots = shared.effects_plots(study, entries, "Bias of each item", "bias in score points")
    if table["dif_effect"].is_not_null().any():
        scatter = Plot(
            "dif-bias",
            "DIF against bias",
            "Balancing changed nothing for an item on the diagonal. DIF that is not bias lies "
            "along the horizontal line, and hidden bias along the vertical one.",
            partial(plot_dif_against_bias, table),
        )
        plots.append(scatter)
    tables = [
        Exhibit("Verdict on each item", grid, note, of_items=True),
        Exhibit("Number of items with each verdict", words.summary_grid(result)),
    ]
    return Section("Items", plots=plots, tables=tables)


def _test_section(result: BiasComparison) -> list[Section]:
    if (level := result.test_level) is None:
        return []
    reference, focal = group_names(result.study).values()
    gaps = Plot(
        "gap",
        "The gap in total score, and its parts",
        f"Gaps are {focal} minus {reference}, out of {counted(level.points, 'point')}, with 95% "
        "intervals. Bias and impact add up to the balanced gap.",
        partial(plot_gaps, level),
    )
    plots = [*shared.total_plots(result), gaps]
    return [Section("The whole test", words.describe_test_level(result, level), plots=plots)]
