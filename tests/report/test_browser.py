import shutil
from pathlib import Path

import pytest
from report.report_cases import hostile_study

import itemfair

sync_api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")


def test_the_page_sorts_runs_no_name_and_fits_a_phone(tmp_path):
    result = itemfair.analyze(hostile_study())
    address = (result.save(tmp_path, formats="html") / "report.html").as_uri()
    with sync_api.sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            pytest.skip("there is no Chromium")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 375, "height": 700})
        messages = []
        page.on("console", lambda message: messages.append(message.text))
        page.goto(address)
        assert page.evaluate("window.ran") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        expected = sorted(round(effect, 2) for effect in result.table["bias_effect"])
        for order in (expected, expected[::-1]):
            page.get_by_role("button", name="bias", exact=False).first.click()
            cells = page.locator("table.items tbody td:nth-child(6)").all_inner_texts()
            assert [float(cell) for cell in cells] == order
        assert not messages
        browser.close()
