"""The page in real Chromium. Any console message, script error, dialog or request fails the test."""

import shutil

import numpy as np
import polars as pl
import pytest

import plsakit
from tests.reviews import three_topics

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the report's browser tests need chromium on PATH")

MARKUP = "</script><!--<img/src=x/onerror=alert(1)>\"'&amp;{{7*7}}"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page's HTML from a file."""
    faults, contexts, file = [], [], tmp_path / "page.html"

    def visit(html, width=1280, **settings):
        file.write_text(html, "utf-8")
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
        page.goto(file.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def report():
    topics = three_topics().label({0: "Money"})
    return plsakit.Report(topics, by="subject", date="day", stability=1)


def tour(page):
    """Use each kind of control in every view, and return the text of each view."""
    texts = {}
    for tab in page.locator("nav button").all():
        tab.click()
        for control in ("button.sort", ".chip", "[type=checkbox]", ".step:enabled", ".plot", "[type=range]"):
            if (found := page.locator(f"main {control}")).count():
                found.last.click()
        texts[tab.text_content()] = text = page.locator("main").text_content()
        assert not any(junk in text for junk in ("undefined", "NaN", "null", "[object", "false"))
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return texts


@pytest.mark.parametrize("width", [1280, 360])
def test_every_view(visit, report, width):
    texts = tour(visit(report.html, width))
    assert list(texts) == ["Overview", "Topics", "Over time", "By subject", "Words", "Health"]
    assert "1 of 120" in texts["Health"] and "1 empty: row 120" in texts["Health"] and "Stability" in texts["Health"]


def test_from_the_map_to_a_word_and_back(visit, report):
    page = visit(report.html)
    page.locator(".map g").nth(1).click()
    assert page.text_content(".heading h2") == report.analysis.topics.names[1]
    assert page.locator("article .tag", has_text="river").count() == page.locator("article").count() == 6
    page.fill("[type=range]", "0")
    assert page.locator(".word").all_text_contents()[:9] == report.analysis.topics.words(9)[1]
    page.fill("[type=range]", "8")
    assert page.locator(".word").all_text_contents().index("bank") == 8
    page.locator(".word", has_text="bank").click()
    assert page.locator(".senses .badge").all_text_contents() == ["0", "1"]
    page.fill(".lookup", " REFER")
    assert page.locator(".senses .badge").all_text_contents() == ["2"]
    page.fill(".lookup", "zebra")
    assert "No such word" in page.text_content("main")
    page.go_back()
    assert page.text_content(".heading .badge") == "1"
    page.reload()
    assert page.text_content(".heading .badge") == "1"


def test_by_keyboard_alone(visit, report):
    page = visit(report.html)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.getAttribute('aria-label') ?? document.activeElement.textContent")

    assert press(*["Tab"] * 6) == "Health" and press("Tab").startswith("0Money")
    assert press("Tab", "End").startswith("Topic 2")  # the map
    assert press("Enter") == report.analysis.topics.names[2]  # the topic's heading
    assert press("Tab", "Tab", "Enter") == "Next topic" and page.text_content(".heading h2") == "Money"
    press("Tab", "End")
    assert page.input_value("[type=range]") == "8"
    press("Tab", "Tab", "ArrowRight")
    assert page.text_content(".readout").endswith(" documents")
    word = press("Shift+Tab", "ArrowDown")
    assert press("Enter") == "Word" and page.input_value(".lookup") == word


def test_one_topic_of_one_document(visit):
    rows = pl.DataFrame({"text": ["cats and dogs"], "kind": ["pets"], "year": [2020]})
    texts = tour(visit(plsakit.Report(plsakit.fit(rows, 1, text="text"), by="kind", date="year").html))
    assert "100.0%" in texts["Overview"] and "cats and dogs" in texts["Topics"]


def test_two_hundred_topics(visit):
    rng = np.random.default_rng(0)
    tokens = [[f"w{3 * (row % 200) + step}" for step in rng.integers(5, size=12)] for row in range(600)]
    rows = pl.DataFrame({"text": tokens, "kind": np.arange(600) % 40, "year": 2000 + np.arange(600) % 9})
    topics = plsakit.fit(rows, 200, text="text", max_iter=20)
    page = visit(plsakit.Report(topics, by="kind", date="year").html)
    assert page.locator(".map circle").count() == page.locator(".row").count() == 200
    page.locator(".map g").last.click()
    assert page.text_content(".heading .badge") == "199"
    playwright.expect(page.locator(".rail [aria-current]")).to_be_in_viewport()
    assert len(tour(page)) == 6


def test_markup_everywhere_stays_text(visit):
    column, dates = f"by{MARKUP}", f"on{MARKUP}"
    texts = [f"{MARKUP} word{row % 2} x{row % 5} <b>bold</b>" for row in range(12)]
    ids = [f"{row}{MARKUP}" for row in range(12)]
    rows = pl.DataFrame({"text": texts, "id": ids, column: ["<i>", MARKUP] * 6, dates: [2020, 2021] * 6})
    topics = plsakit.fit(rows, 2, text="text", id="id", tokenizer=str.split, max_share=1.0).label({0: MARKUP})
    page = visit(plsakit.Report(topics, by=column, date=dates, title=MARKUP).html)
    assert page.title() == page.text_content("h1") == MARKUP
    foreign = "new MutationObserver(() => document.querySelector('img, i, b') && console.log('markup'))"
    page.evaluate(f"void {foreign}.observe(document, {{childList: true, subtree: true}})")
    views = tour(page)
    assert all(MARKUP in views[name] for name in ("Overview", "Topics", "Over time", f"By {column}", "Health"))
    page.click("nav >> text=Words")
    page.fill(".lookup", MARKUP)
    assert page.text_content(".entry bdi") == MARKUP and page.locator("script").count() == 2


def test_in_a_notebook(visit, report):
    frame = visit(f'<!doctype html><link rel="icon" href="data:,">{report._repr_html_()}').frame_locator("iframe")
    frame.locator(".row").first.click()
    assert frame.locator(".heading h2").text_content() == "Money"


def test_without_scripts_it_lists_the_topics(visit, report):
    assert "Money" in visit(report.html, java_script_enabled=False).text_content("main")
