import shlex
import sys
import time
import zipfile

import numpy as np
import polars as pl
import pyreadstat
import pytest

import itemfair
from itemfair.cli import main

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

ITEMS = [f"Q{k}" for k in range(1, 7)]
SCRIPT = "<script>window.ran=1</script>"
IMAGE = "<img src=x onerror=window.ran++>"


def answers(n_groups=2):
    rng = np.random.default_rng(5)
    n = 300 * n_groups
    books, group = rng.integers(1, 6, n), rng.integers(1, n_groups + 1, n)
    logits = (0.3 * (books - 3) + rng.normal(size=n))[:, None] + np.linspace(-1, 1, len(ITEMS))
    logits[:, 2] -= group == 2
    scores = (rng.logistic(size=logits.shape) < 1.3 * logits).astype(int)
    columns = {"pupil": np.arange(n), "lang": group, "books": books}
    return pl.DataFrame(columns | dict(zip(ITEMS, scores.T, strict=True)))


def visit(page, app):
    page.goto(app.address)
    page.wait_for_selector("#suggestions b", state="attached")


def unfold(page, title):
    # Just after a scroll, Chromium may hand a click to where the report's frame was.
    page.locator("summary", has_text=title).press("Enter")


def wait_for_focal(page):
    """Of two groups, the app ticks the one that is not the reference group."""
    expect(page.locator("#focal input:checked")).to_have_count(1)


def choose_group(page, column):
    page.select_option("#group", column)
    wait_for_focal(page)


def pick(page, field, column):
    control = page.locator(f"#{field} + .selectize-control")
    control.locator(".selectize-input").click()
    control.locator(".option", has_text=column).click()
    page.get_by_role("heading", name="2. Choose").click()


def tick_suggestion(page, n_items):
    page.locator("#suggestions button", has_text=f"({n_items})").click()
    expect(page.locator("#suggestions b")).to_have_text(f"{n_items} ticked")


def run_and_download(page, folder):
    page.click("#run")
    with page.expect_download() as download:
        page.get_by_role("link", name="Everything (zip)").press("Enter")
    zipfile.ZipFile(download.value.path()).extractall(folder)
    return folder


def same_table(one, other, name="items.csv"):
    return (one / name).read_text(encoding="utf-8") == (other / name).read_text(encoding="utf-8")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_csv_file_after_wrong_input_gives_the_numbers_of_the_command(app, page, tmp_path):
    visit(page, app)
    (tmp_path / "letter.sav").write_text("Dear colleague")
    page.set_input_files("#file", "letter.sav")
    expect(page.locator("#file-fault")).to_contain_text("letter.sav cannot be read as a .sav file")

    coded = pl.when(pl.col("pupil") < 20).then(9).otherwise("Q2").alias("Q2")
    answers().with_columns(coded).write_csv("my answers.csv")
    page.set_input_files("#file", "my answers.csv")
    expect(page.locator("#preview")).to_contain_text("my answers.csv has 600 people and 9 columns")
    expect(page.locator("#file-fault")).to_be_hidden()
    page.fill("#pattern", "Q1:Q7")
    expect(page.locator("#pattern-fault")).to_contain_text("there is no column 'Q7'")
    page.fill("#pattern", "Q1:Q6")
    expect(page.locator("#suggestions b")).to_have_text("6 ticked")
    choose_group(page, "lang")
    page.select_option("#reference", "1")
    expect(page.locator("#focal input[value='2']")).to_be_checked()
    page.click("#check")
    expect(page.locator("#covariates-fault")).to_contain_text("needs background columns")
    pick(page, "covariates", "books")
    page.click("#check")
    expect(page.locator("#missing-fault")).to_be_visible()
    expect(page.locator("#missing-fault")).to_contain_text("Q2 has 9 (20 people)")
    page.fill("#missing", "9")
    page.click("#check")
    expect(page.locator("#checked img")).to_have_count(2)
    expect(page.locator("#results")).to_be_empty()

    downloaded = run_and_download(page, tmp_path / "downloaded")
    page.locator("iframe").scroll_into_view_if_needed()
    expect(page.frame_locator("iframe").locator("body > header")).to_contain_text("my answers.csv")
    assert (downloaded / "tables.docx").exists()
    by_hand = "--items Q* --group lang --focal 2 --covariates books --missing 9 --no-report"
    assert main(["analyze", "my answers.csv", *by_hand.split(), "--out", "by-hand"]) == 0
    assert same_table(downloaded, tmp_path / "by-hand")
    assert same_table(downloaded, tmp_path / "by-hand", "balance.csv")
    assert main(shlex.split(page.text_content("#command"))[1:]) == 0
    assert same_table(downloaded, tmp_path / "results")

    link = page.evaluate("document.querySelector('#results a').href")
    unfold(page, "Significance, anchors")
    page.fill("#alpha", "0.01")
    expect(page.locator("#results")).to_be_empty()
    assert page.request.get(link).status == 404
    expect(page.locator("#checked img")).to_have_count(2)
    page.fill("#omitted", "8")
    expect(page.locator("#run")).to_be_hidden()

    assert "my answers.csv" in app.copies()
    page.close()
    wait_until(lambda: not app.copies())


def test_an_spss_file_with_a_background_file_and_two_methods(app, page, tmp_path):
    frame = answers(3).with_columns(Q2=pl.when(pl.col("pupil") < 20).then(9).otherwise("Q2"))
    pyreadstat.write_sav(
        frame.drop("books"),
        "survey.sav",
        column_labels={"lang": "Language at home"},
        variable_value_labels={"lang": {1: "English", 2: "French, Canadian", 3: "Other"}},
        missing_ranges={"Q2": [9]},
    )
    frame.select("pupil", "books").reverse().write_csv("homes.csv")
    visit(page, app)
    page.set_input_files("#file", "survey.sav")
    page.click("#items input[value=Q1]")
    page.click("#items input[value=Q6]", modifiers=["Shift"])
    expect(page.locator("#suggestions b")).to_have_text("6 ticked")
    unfold(page, "A second file")
    page.select_option("#id", "pupil")
    page.set_input_files("#background", "homes.csv")
    expect(page.locator("#preview")).to_contain_text("Joined homes.csv on pupil")
    page.check("#verb input[value=dif]")
    page.select_option("#group", label="lang: Language at home")
    expect(page.locator("#focal input")).to_have_count(2)
    page.select_option("#reference", "English")
    expect(page.locator("#focal input[value=English]")).to_have_count(0)
    page.get_by_label("French, Canadian (").check()
    unfold(page, "Missing codes, answer key")
    page.fill("#where", "books > 1")
    page.click("#check")
    expect(page.locator("#checked")).to_contain_text("of other groups: Other")
    for box in ("#method input[value=latent]", "#formats input[value=docx]"):
        page.uncheck(box)
    for method in ("mh", "logistic"):
        page.check(f"#method input[value={method}]")

    downloaded = run_and_download(page, tmp_path / "downloaded")
    expect(page.locator("#results")).to_contain_text("Full report: Mantel-Haenszel")
    by_hand = (
        "dif survey.sav --items Q1:Q6 --group lang --reference 1 --focal 2 --id pupil "
        "--background homes.csv --where books>1 --method mh,logistic --no-report --out by-hand"
    )
    assert main(by_hand.split()) == 0
    assert same_table(downloaded, tmp_path / "by-hand", "1-mh-items.csv")
    exec(page.text_content("#python"), {})
    assert same_table(downloaded, tmp_path / "results", "2-logistic-items.csv")
    (downloaded / "analysis.toml").rename("analysis.toml")
    assert main(["run", "analysis.toml", "--out", "rerun"]) == 0
    assert any(same_table(downloaded, path.parent) for path in tmp_path.glob("rerun/**/items.csv"))

    page.press("#demo", "Enter")
    expect(page.locator("#preview")).to_contain_text("These data are simulated")
    expect(page.locator("#suggestions b")).to_have_text("25 ticked")
    expect(page.locator("#where")).to_have_value("")
    wait_for_focal(page)
    assert not {"survey.sav", "homes.csv", "report.html"} & set(app.copies())
    page.click("#check")
    expect(page.locator("#checked")).to_contain_text("The groups are balanced")
    page.click("#run")
    page.click("#stop")
    expect(page.locator("#progress")).to_be_hidden()
    expect(page.locator("#results")).to_be_empty()
    expect(page.locator("#run")).to_be_enabled()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM and no < in file names")
def test_names_stay_text_and_the_ended_app_leaves_nothing(own_app, page, tmp_path):
    names = {item: f'{IMAGE} "a", b\\ {item}' for item in ITEMS}
    names |= {"lang": SCRIPT, "books": f"{IMAGE} books"}
    labels = pl.col("lang").replace_strict({1: SCRIPT, 2: IMAGE})
    answers().with_columns(labels).rename(names).write_csv(f"{IMAGE}.csv")
    visit(page, own_app)
    page.set_input_files("#file", f"{IMAGE}.csv")
    expect(page.locator("#preview th").nth(1)).to_have_text(SCRIPT)
    tick_suggestion(page, 6)
    choose_group(page, SCRIPT)
    pick(page, "covariates", f"{IMAGE} books")
    pick(page, "categorical", f"{IMAGE} books")
    unfold(page, "Missing codes, answer key")
    page.fill("#where", f"{SCRIPT}?")
    page.click("#check")
    expect(page.locator("#where-fault")).to_contain_text("script")
    page.fill("#where", "")
    page.click("#check")
    expect(page.locator("#checked")).to_contain_text(f"by {SCRIPT}")
    page.uncheck("#formats input[value=docx]")
    table = pl.read_csv(run_and_download(page, tmp_path / "downloaded") / "items.csv")
    assert table["item"].to_list() == [names[item] for item in ITEMS]
    page.locator("iframe").scroll_into_view_if_needed()
    expect(page.frame_locator("iframe").locator("body > header")).to_contain_text(SCRIPT)
    for frame in page.frames:
        # The pages' policies would stop a script too, so look for the elements themselves.
        assert frame.locator("img[src=x]").count() == 0
        assert not frame.evaluate("[...document.scripts].some((s) => s.text == 'window.ran=1')")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    assert own_app.copies()
    own_app.process.terminate()
    assert own_app.process.wait(60) == 0
    assert not list(own_app.temporary.iterdir())
    expect(page.locator("#ended")).to_be_visible()


def test_a_methods_own_option_shows_with_it_and_reaches_the_run(page, app, tmp_path):
    answers().write_csv(path := tmp_path / "answers.csv")
    visit(page, app)
    page.set_input_files("#file", path)
    tick_suggestion(page, 6)
    page.check("#verb input[value=dif]")
    choose_group(page, "lang")
    page.click("#check")
    expect(page.locator("#run")).to_be_visible()
    unfold(page, "Significance")
    expect(page.locator("#min_anchors")).to_be_visible()
    expect(page.locator("#test")).to_be_hidden()
    page.uncheck("#method input[value=latent]")
    page.check("#method input[value=logistic]")
    page.select_option("#test", "uniform")
    page.fill("#min_anchors", "99")
    page.click("#run")
    expect(page.locator("#min_anchors-fault")).to_contain_text("\u201cFewest anchors\u201d is 99")
    page.fill("#min_anchors", "4")
    saved = itemfair.read(run_and_download(page, tmp_path / "app"))
    assert (saved.settings["test"], saved.settings["min_anchors"]) == ("uniform", 4)
