"""The HTML report, in Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.output.untrusted_input import DISPLAYED_NAME, UNSAFE_FILES
from tests.projects import write_project

DRIVER_TEMPLATE = """<script>
function pressKey(target, key) {
  target.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
}
function enterSearchText(text) {
  searchInput.value = text;
  searchInput.dispatchEvent(new Event("input", {bubbles: true}));
}
function getVisibleTexts(selector) {
  return queryAll(selector).filter((element) => element.checkVisibility()).map((element) => element.textContent.trim());
}
const results = {};
try { %s } catch (error) { results.error = String(error); }
document.body.replaceChildren(createTextElement("output", JSON.stringify(results)));
</script>"""
CHROMIUM_OPTIONS = [
    "--headless",
    "--no-sandbox",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def run_in_report(run_migrate, tmp_path):
    def run_in_report(script):
        """Write the report, run the JavaScript `script` in it, and return what that stores in `results`."""
        chromium = shutil.which("chromium")
        if not chromium and not os.environ.get("CI"):
            pytest.skip("chromium is not on PATH")
        report = tmp_path / "review.html"
        assert run_migrate("--dry-run", "--report", report).status == 0
        report.write_text(report.read_text().replace("</body>", DRIVER_TEMPLATE % script + "</body>"))
        command = [chromium, *CHROMIUM_OPTIONS, f"--user-data-dir={tmp_path}/profile", "--dump-dom", report.as_uri()]
        dom = subprocess.run(command, capture_output=True, timeout=120).stdout.decode()
        return json.loads(html.unescape(re.search(r"<output>(.*)</output>", dom)[1]))

    return run_in_report


def test_the_report_loads_no_external_resource(example, run_migrate, assert_snapshot):
    run_migrate("--dry-run", "--report", "../review.html")
    text = (example.parent / "review.html").read_text()
    assert not re.search(r"\b(src|href)=|url\(|@import", text)
    assert_snapshot(re.search(r'(?s)<template id="group-2">.*?(?=<template id=)', text)[0], "example/review-group.html")


@pytest.mark.browser
def test_search_filters_theme_and_keyboard_selection(example, run_in_report):
    results = run_in_report("""
        results.cards = getVisibleTexts("article h3");
        const node = queryAll(".lineage .dag").find((node) => node.dataset.id === "dag:transform");
        node.focus();
        pressKey(document.activeElement, "Enter");
        results.affectedDags = getVisibleTexts("#dag-details > p")[0];
        results.tasks = getVisibleTexts("#dag-details .task text:first-of-type");
        results.hasFadedDags = queryAll(".lineage .dag.faded").length > 0;
        pressKey(node, "Escape");
        results.highlightCount = queryAll(".selected, .faded").length;
        results.isPanelHidden = document.getElementById("dag-details").hidden;
        pressKey(groupButtons[0], "ArrowDown");
        results.nextGroup = getVisibleTexts("h2");
        enterSearchText("finance");
        results.matchingGroup = getVisibleTexts("h2");
        enterSearchText("");
        for (const checkbox of queryAll("nav input[type=checkbox]:not([value=ask])")) checkbox.click();
        results.askCards = getVisibleTexts("article h3");
        const initialColor = getComputedStyle(document.body).backgroundColor;
        document.getElementById("theme").click();
        results.hasThemeChanged = initialColor !== getComputedStyle(document.body).backgroundColor;
    """)
    assert results == {
        "cards": ["convert churn", "convert transform", "convert report", "ask fraud"],
        "affectedDags": "Affects report.",
        "tasks": ["wait_for_orders", "revenue", "revenue"],
        "hasFadedDags": True,
        "highlightCount": 0,
        "isPanelHidden": True,
        "nextGroup": ["clicks, sessions and top_visitors"],
        "matchingGroup": ["ledger"],
        "askCards": ["ask fraud"],
        "hasThemeChanged": True,
    }


@pytest.mark.browser
def test_text_from_dag_files_is_not_interpreted_as_html(directory, run_in_report):
    write_project(directory, UNSAFE_FILES)
    results = run_in_report("""
        toggleSelection(queryAll(".lineage .dag")[0]);
        results.scriptCount = queryAll("script").length;
        results.name = getVisibleTexts("#dag-details h3");
        results.hasSqlText = getVisibleTexts(".diff").join().includes("</template></" + "script>");
    """)
    assert results == {"scriptCount": 2, "name": [DISPLAYED_NAME], "hasSqlText": True}
