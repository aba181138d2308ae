import io
import re
import zipfile
from xml.etree import ElementTree

import docx
import fastexcel
import numpy as np
import polars as pl
import pytest
from report.report_cases import (
    HOSTILE_GROUPS,
    HOSTILE_ITEMS,
    Page,
    analysed,
    frame_of,
    hostile_study,
    study_of,
)

import itemfair
from itemfair import InputError
from itemfair.cli import main
from itemfair.detection.methods import METHODS, find_method
from itemfair.report.text.methods import describe_analysis
from itemfair.report.text.phrases import printable

DATA_FILES = {
    ".itemfair.json",
    "items.csv",
    "groups.csv",
    "balance.csv",
    "matching.csv",
    "results.json",
}


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def sheet(folder, name):
    return fastexcel.read_excel(folder / "review.xlsx").load_sheet(name).to_polars()


def alert(page):
    found = re.search(r'role="alert">(.*?)</div>', page.source, re.DOTALL)
    return found[1] if found else ""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    about = pl.DataFrame({"Item": ["q2", "Q99"], "text": ["2 < x?", "?"], "area": ["Algebra", ""]})
    return analysed().save(tmp_path_factory.mktemp("saved"), item_text=about)


def test_the_page_and_the_workbook_repeat_the_tables_verdicts(saved):
    result, page, review = analysed(), Page(saved), sheet(saved, "Review")
    biased = result.table.filter(pl.col("verdict").is_in(["biased", "hidden_bias"]))
    largest_first = biased.sort(pl.col("bias_effect").abs(), descending=True)["item"].to_list()
    assert len(biased) >= 2
    assert page.text.index(f"{len(biased)} of 10") < page.text.index("Data check")
    assert f"{result.test_level.impact.estimate:+.2f} points is the true gap" in page.text
    assert review["Item"].to_list()[: len(biased)] == largest_first
    assert review["Decision"].null_count() == 10
    for number, row in enumerate(result.table.iter_rows(named=True), 1):
        line = review.filter(Item=row["item"]).row(0, named=True)
        assert line["Action"] == row["action"]
        assert line["Finding"] == row["verdict"].replace("_", " ")
        assert line["Bias in score points"] == pytest.approx(row["bias_effect"])
        assert line["In words"] in page.by_id[f"item-{number}"]
    assert "DIF alone is not bias" in page.text
    assert "part of the construct must not be balanced" in page.text
    assert not alert(page)


def test_item_text_reaches_its_own_card_and_row(saved):
    cards = Page(saved).by_id
    assert [name for name, text in cards.items() if "2 < x?" in text] == ["item-2"]
    assert "area: Algebra" in cards["item-2"]
    assert sheet(saved, "Review").drop_nulls("area")["Item"].to_list() == ["Q2"]


def test_the_page_loads_nothing_and_every_link_leads_somewhere(saved):
    tags = Page(saved).tags
    ids = {f"#{each['id']}" for _, each in tags if "id" in each}
    addresses = {each[key] for _, each in tags for key in ("src", "href") if key in each}
    assert len(addresses) > 20
    assert all(address in ids or address.startswith("data:") for address in addresses)


def test_the_page_holds_no_person_and_does_not_grow_with_their_number(tmp_path):
    sizes = []
    for n_people in (4_000, 30_000):
        frame = frame_of(n_people, 6).with_columns(pupil=pl.format("pupil-{}", pl.row_index()))
        result = itemfair.analyze(study_of(frame, id="pupil"))
        page = Page(result.save(tmp_path, formats="html"))
        assert "pupil-" not in page.source
        sizes.append(len(page.source))
    assert sizes[1] < 1.1 * sizes[0]


def test_the_timss_report_is_under_ten_megabytes(shared, tmp_path):
    study = itemfair.load(
        shared / "data/timss2023_nzl_g8_scored.csv",
        items="ME*,MQ*",
        group="ITSEX",
        focal=1,
        covariates="BSBG04",
        replicates="timss",
    )
    page = Page(itemfair.analyze(study).save(tmp_path, formats="html"))
    assert sum(tag == "article" for tag, _ in page.tags) == 201
    assert len(page.source.encode()) < 10_000_000


@pytest.mark.filterwarnings("ignore:Glyph")
def test_hostile_names_stay_text_in_every_format(tmp_path, saved):
    texts = {HOSTILE_ITEMS[0]: "=1+1 <script>window.ran=1</script>"}
    result = itemfair.analyze(hostile_study())
    folder = result.save(tmp_path / "out", formats="html,xlsx,docx,svg", item_text=texts)
    shown = [printable(name) for name in HOSTILE_ITEMS]

    page = Page(folder)
    assert all(name in page.text for name in (*shown, *HOSTILE_GROUPS))
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert {tag for tag, _ in page.tags} <= {tag for tag, _ in Page(saved).tags}
    assert not any("onerror" in attributes for _, attributes in page.tags)
    for image in (*page.images, *(path.read_bytes() for path in folder.glob("*.svg"))):
        tags = {node.tag.split("}")[1] for node in ElementTree.fromstring(image).iter()}
        assert not tags & {"script", "img", "b", "u", "i"}
    drawn = "".join(ElementTree.parse(folder / "figure-effects.svg").getroot().itertext())
    assert HOSTILE_ITEMS[2] in drawn
    assert HOSTILE_GROUPS[0] in (folder / "figure-test.svg").read_text().replace(
        "&lt;", "<"
    ).replace("&gt;", ">")

    items = sheet(folder, "Review").to_series().tail(len(shown))
    assert sorted(items.str.strip_chars()) == sorted(shown)
    with zipfile.ZipFile(folder / "review.xlsx") as book:
        sheets = [book.read(name) for name in book.namelist() if "worksheets/sheet" in name]
    assert not any(b"<f>" in each or b"<hyperlink" in each for each in sheets)
    tables = docx.Document(folder / "tables.docx").tables
    assert set(shown) <= {row.cells[0].text for table in tables for row in table.rows}
    for path in folder.glob("*.csv"):
        cells = pl.read_csv(path).select(pl.col(pl.String)).to_numpy().ravel()
        assert not any(cell and cell[0] in "=+@" for cell in cells)
    assert names_in(tmp_path) == {"out"}


def test_an_unbalanced_analysis_opens_with_that_and_shows_no_finding(tmp_path):
    frame = frame_of().with_columns(x=pl.col("x") + 50 * (pl.col("group") == "focal"))
    result = itemfair.analyze(study_of(frame))
    folder = result.save(tmp_path, formats="html,xlsx,docx")
    page = Page(folder)
    assert "The groups are unbalanced" in alert(page)
    assert "items are biased" not in page.text
    assert "item-1" not in page.by_id
    assert "The groups are unbalanced" in sheet(folder, "Review").columns[0]
    assert result.plot("balance").axes
    with pytest.raises(InputError, match="unbalanced"):
        result.plot()


def test_untestable_items_doubtful_anchors_and_inflated_flags_open_the_page(tmp_path):
    study = study_of(frame_of(8_000, impact=1.5).with_columns(Q10=1))
    table = itemfair.dif(study, method="mh").table
    anchors = [table.drop_nulls("p").sort("p")["item"][k] for k in (0, -1, -2, -3)]
    result = itemfair.dif(study, method="mh", anchors=anchors)
    warnings = alert(Page(result.save(tmp_path, formats="html")))
    assert "must not be taken as fair (Q10)" in warnings
    assert "anchors are in doubt" in warnings
    assert "probably inflated" in warnings


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gets_a_report_with_its_own_words(method, tmp_path):
    result = itemfair.dif(study_of(frame_of(n_items=8)), method=method)
    page, described = Page(result.save(tmp_path, formats="html")), find_method(method)
    assert described.description
    assert described.description in page.text
    assert all(each.replace("*", "") in page.text for each in described.references)
    assert all(result.sentences[f"Q{k}"] in page.by_id[f"item-{k}"] for k in range(1, 9))


def test_the_methods_paragraph_follows_the_settings():
    options = {"procedure": "wu2017", "adjust": "holm", "alpha": 0.01, "max_reference": 40}
    methods = describe_analysis(itemfair.analyze(analysed().study, **options).comparisons[0])
    usual = describe_analysis(analysed().comparisons[0])
    for words in ("conditional logistic", "Holm, 1979", "was .01", "at most 40 reference"):
        assert words in methods.text
        assert words not in usual.text
    for each in (methods, usual):
        assert len(each.references) == len(re.findall(r", \d{4}\)", each.text))


def test_coded_groups_are_named_with_their_column_except_in_the_table():
    frame = frame_of().with_columns(sex=1 + (pl.col("group") == "focal"))
    result = itemfair.analyze(study_of(frame, group="sex", focal=2))
    assert "favours sex 1" in str(result)
    assert "favours 1" not in str(result) + "".join(result.sentences.values())
    assert "1" in result.table["favours"]
    assert [text.get_text() for text in result.plot("Q1").legends[0].texts] == ["sex 1", "sex 2"]


def test_plots_are_the_reports_figures_and_fit_their_canvas(saved):
    result = analysed()
    for name in ("effects", "dif-bias", "test", "gap", "propensity", "balance", "Q1"):
        figure = result.plot(name)
        figure.savefig(io.BytesIO(), format="svg")
        box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
        assert min(box.x0, box.y0, width - box.x1, height - box.y1) >= 0, name
    axes = result.plot().axes[0]
    items = [label.get_text() for label in axes.get_yticklabels()]
    drawn = {items[int(y)]: x for line in axes.lines[:-1] for x, y in line.get_xydata()}
    assert drawn == dict(result.table["item", "bias_effect"].rows())
    after = result.matching.plot().axes[0].lines[1].get_xdata()
    assert np.sort(after) == pytest.approx(np.sort(result.matching.balance["smd_after"]))
    with pytest.raises(InputError, match="dif-bias"):
        result.plot("nothing")


def test_formats_choose_the_files_and_a_rerun_gives_the_same_page(tmp_path):
    result = analysed()
    first = Page(result.save(tmp_path)).source
    assert names_in(tmp_path) == DATA_FILES | {"report.html", "review.xlsx"}
    assert Page(result.save(tmp_path)).source == first
    assert names_in(result.save(tmp_path, report=False)) == DATA_FILES
    detected = itemfair.dif(result.study, method="mh")
    images = list(detected.save(tmp_path, formats="png").glob("figure-*.png"))
    assert len(images) == 1 + detected.table["flagged"].sum()
    assert all(image.read_bytes().startswith(b"\x89PNG") for image in images)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formats": "pdf"}, "Choose from: html"),
        ({"formats": "docx", "report": False}, "no effect"),
        ({"item_text": {"Q1": "?"}, "report": False}, "html and xlsx"),
        ({"item_text": {"V1": "?"}}, "none of the items"),
        ({"item_text": pl.DataFrame({"name": ["Q1"], "text": ["?"]})}, "needs the column item"),
        ({"item_text": pl.DataFrame({"item": ["Q1", "Q1"], "text": ["a", "b"]})}, "Q1 twice"),
    ],
)
def test_wrong_options_of_save_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        analysed().save(tmp_path / "out", **options)
    assert not names_in(tmp_path)


def test_the_command_can_leave_the_report_out_and_spares_an_edited_workbook(tmp_path, capsys):
    frame_of().write_csv(tmp_path / "data.csv")
    command = ["analyze", str(tmp_path / "data.csv"), "--items", "Q*", "--group", "group"]
    command += ["--focal", "focal", "--covariates", "x,y"]
    assert main([*command, "--formats", "docx"]) == 2
    command += ["--out", str(out := tmp_path / "out")]
    assert main([*command, "--no-report"]) == 0
    assert names_in(out) == DATA_FILES
    assert main([*command, "--formats", "xlsx"]) == 0
    (out / "review.xlsx").write_bytes(b"the panel's decisions")
    assert main(command) == 2
    assert "review.xlsx exists" in capsys.readouterr().err
    assert (out / "review.xlsx").read_bytes() == b"the panel's decisions"


def test_effects_in_two_units_get_a_plot_each():
    frame = frame_of(n_items=8).with_columns(Q1=pl.col("Q1") + pl.col("Q8")).drop("Q8")
    result = itemfair.dif(study_of(frame), method="mh")
    binary, ordinal = (result.plot(name).axes[0] for name in ("effects", "ordinal-effects"))
    assert (binary.get_xlabel(), len(binary.get_yticks())) == ("ETS delta", 6)
    assert ordinal.get_xlabel().lower() == "standardised mean difference"
    assert [label.get_text() for label in ordinal.get_yticklabels()] == ["Q1"]
