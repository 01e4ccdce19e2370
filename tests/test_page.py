"""The results grid, in real headless Chromium."""

import pytest
from builders import ACTIONS, ERRORED, FAILING, LATENCY, PASSING, RESPONSE, result, row, run, write
from playwright.sync_api import expect

SCRIPT = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
CASES = [
    result(PASSING, row(ACTIONS, 1, "PASS", "[]", "[]"), row(LATENCY, 900), utterance="Canoe"),
    result(FAILING, row(ACTIONS, 0, "FAILURE", "['A', 'B']", "['A']"), row(LATENCY, 12000), utterance="Tent"),
    result(
        FAILING,
        row(RESPONSE, 2, "PASS", "Says when", SCRIPT, metricExplainability="Vague"),
        row(LATENCY, 3000),
        utterance=SCRIPT,
    ),
    result(ERRORED, utterance="Stove"),
]


@pytest.fixture
def open_report(open_page, cli):
    def visit(*runs):
        cli("score", write("runs.json", list(runs)), "-o", "r.html", "--column", "Said=$.inputs.utterance", exits=1)
        return open_page("r.html")

    return visit


@pytest.fixture
def page(open_report):
    return open_report(run(*CASES), run(result(PASSING, utterance="Hours"), subjectName="Other"))


def expect_rows(page, positions):
    rows = page.locator("tbody tr:visible")
    expect(rows).to_have_count(len(positions))
    assert rows.evaluate_all("rows => rows.map(row => Number(row.dataset.case))") == positions


def test_filters(page):
    for label, value, positions in [
        ("verdict", "fail", [1, 2]),
        ("verdict", "vacuous", [0]),
        ("verdict", "disagrees", [2]),
        ("suite", "Other", [4]),
        ("topic", "Returns", [1, 2, 3]),
    ]:
        page.select_option(f"[name={label}]", value)
        expect_rows(page, positions)
        page.get_by_role("button", name="Clear").click()
        expect_rows(page, [0, 1, 2, 3, 4])
    page.fill("[name=text]", "VAGUE")
    expect_rows(page, [2])


def test_a_recurring_failure_filters_the_grid(page):
    page.get_by_role("button", name="Returns is taken for Bookings").click()
    expect_rows(page, [1, 2])


def test_sorting_goes_by_number_and_puts_empty_cells_last(page):
    for positions in ([0, 2, 1, 3, 4], [1, 2, 0, 3, 4]):
        page.get_by_role("button", name="Latency").click()
        expect_rows(page, positions)


def test_a_cell_opens_its_details(page):
    page.locator("[data-case='1'] [data-check='1']").click()
    panel = page.get_by_role("dialog")
    expect(panel.locator(".missing")).to_have_text("✕ B (did not run)")
    for text in ("Tent", "Threshold: 1", "Agentforce Builder", '"testNumber": 2'):
        expect(panel).to_contain_text(text)


def test_a_reply_that_holds_a_script_stays_text(page):
    page.locator("[data-case='2'] [data-check='2']").click()
    expect(page.locator(".pair")).to_contain_text(SCRIPT)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_the_keyboard_reaches_a_cell_and_returns_to_it(page):
    page.get_by_role("button", name="Clear").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", *["ArrowRight"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel-title")).to_have_text("Suite, case 2: Topic")
    page.keyboard.press("Escape")
    expect(page.locator("[data-case='1'] [data-check='0']")).to_be_focused()


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_filters_and_sorting_reach_past_the_rows_on_show(open_report):
    page = open_report(
        run(*(result(PASSING, utterance=f"Question {number}") for number in range(999)), result(FAILING))
    )
    expect(page.locator("tbody tr:visible")).to_have_count(200)
    page.get_by_role("button", name="Verdict").click()
    expect(page.locator("tbody tr:visible").first).to_have_attribute("data-case", "999")
    page.fill("[name=text]", "question 998")
    expect_rows(page, [998])
    page.fill("[name=text]", "")
    page.get_by_role("button", name="Show all 1000").click()
    expect(page.locator("tbody tr:visible")).to_have_count(1000)
