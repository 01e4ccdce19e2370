"""The results page's summary and grid, in real browsers."""

import pytest
from browsers import PHONE
from builders import ACTIONS, ERRORED, FAILING, LATENCY, PASSING, RESPONSE, result, row, run, write
from playwright.sync_api import expect
from selenium.webdriver import Keys

SCRIPT = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
CASES = [
    result(PASSING, row(ACTIONS, 1, "PASS", "[]", "[]"), row(LATENCY, 900), utterance="Un réchaud"),
    result(FAILING, row(ACTIONS, 0, "FAILURE", "['A', 'B']", "['A']"), row(LATENCY, 12000), utterance="Tent"),
    result(
        FAILING,
        row(RESPONSE, 2, "PASS", "Says when", SCRIPT, metricExplainability="Vague"),
        row(LATENCY, 3000),
        utterance=SCRIPT,
    ),
    result(ERRORED, utterance="هل الزورق متاح؟"),
]
MANY = [*(result(PASSING, utterance=f"Question {number}") for number in range(599)), result(FAILING)]


@pytest.fixture
def score(cli, open_page):
    def visit(*runs, flags=(), exits=1):
        cli("score", write("runs.json", list(runs)), "-o", "r.html", *flags, exits=exits)
        return open_page("r.html")

    return visit


@pytest.fixture
def page(score):
    return score(run(*CASES), run(result(PASSING, utterance="Hours"), subjectName="Other"))


def expect_rows(page, positions):
    rows = page.locator("#grid tbody tr")
    assert rows.evaluate_all("rows => rows.map(row => Number(row.dataset.case))") == positions


def cell(page, position, column):
    return page.locator(f"#grid [data-case='{position}'] td").nth(column)


def test_filters(page):
    for name, value, positions in [
        ("verdict", "fail", [1, 2]),
        ("mark", "a pass checks nothing", [0]),
        ("mark", "unlike the platform", [2]),
        ("scorer", "Actions", [1]),
        ("run", "1", [4]),
        ("topic", "Returns", [1, 2, 3]),
    ]:
        page.select_option(f"[name={name}]", value)
        expect_rows(page, positions)
        page.get_by_role("button", name="Clear").click()
        expect_rows(page, [0, 1, 2, 3, 4])


def test_search_finds_reasons_and_ignores_accents(page, report):
    reason = report("score", "runs.json", exits=1)["runs"][0]["cases"][1]["checks"][1]["reason"]
    for typed, positions in [("VAGUE", [2]), ("rechaud", [0]), ("tént", [1]), (reason, [1])]:
        page.fill("[name=text]", typed)
        expect_rows(page, positions)


def test_known_must_pass_and_advisory_are_visible_and_filter(score):
    write("known.toml", '[[failure]]\nutterance = "Tent"\nreason = "Ticket 412"\n')
    flags = ["--known", "known.toml", "--must-pass", "utterance=Un réchaud", "--advisory", RESPONSE]
    page = score(run(*CASES), flags=flags)
    expect(page.locator("#grid thead")).to_contain_text("Response (advisory)")
    for mark, position, text in [
        ("known failure", 1, "Ticket 412"),
        ("must pass", 0, "must-pass"),
        ("advisory check not passed", 2, "fail 2"),
    ]:
        page.select_option("[name=mark]", mark)
        expect_rows(page, [position])
        expect(page.locator("#grid tbody")).to_contain_text(text)


def test_repeats_filter_and_each_attempt_opens(score):
    runs = [
        run(result(PASSING), result(check, utterance="Tent"), runId=name)
        for name, check in enumerate([PASSING, FAILING])
    ]
    page = score(*runs, flags=["--pass-if", "any"], exits=0)
    page.select_option("[name=mark]", "attempts differ")
    expect_rows(page, [1])
    cell(page, 1, 0).click()
    expect(page.locator("#details")).to_contain_text("are those of attempt 1: no date recorded")
    page.locator("summary", has_text="Attempt 2").click()
    expect(page.locator("details[open] .pair")).to_contain_text("Returns")


def test_a_sheets_own_column_shows_and_filters(score):
    write("Suite.csv", "Utterance,Expected Topic,Owner\nA,Bookings,Sales\nB,Bookings,Care\nC,Bookings,\n")
    page = score(
        run(*(result(PASSING, utterance=name) for name in "ABC")), flags=["--definition", "Suite.csv"], exits=0
    )
    expect(cell(page, 1, -1)).to_have_text("Care")
    page.select_option("[name=column]", label="Owner")
    for label, positions in [("Care", [1]), ("(empty)", [2])]:
        page.select_option("[name=value]", label=label)
        expect_rows(page, positions)


def test_two_runs_of_a_suite_are_told_apart(score):
    page = score(
        *(run(result(FAILING), runId=f"4KB{day}", startTime=f"2026-03-0{day}T09:00:00+01:00") for day in (1, 2))
    )
    expect(page.locator(".runs li").nth(1)).to_contain_text("2026-03-02 08:00 UTC · id 4KB2")
    expect(cell(page, 1, 3)).to_have_text("Suite, run 2")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (run(result(PASSING), startTime="2026-03-02T09:00:00"), "2026-03-02 09:00 ·"),
        (run(result(PASSING), startTime="last Monday"), "last Monday ·"),
        (run(result(PASSING | {"startTime": "2026-03-02T09:00:00Z"})), "2026-03-02 09:00 UTC"),
        (
            run(
                result(PASSING, utterance="A", startTime="2026-03-02T08:30:00Z"),
                result(PASSING, utterance="B", startTime="2026-03-02T09:00:00+01:00"),
            ),
            "2026-03-02 08:00 UTC",
        ),
    ],
)
def test_a_run_has_the_date_that_it_has_in_a_trend(score, given, shown):
    expect(score(given, exits=0).locator(".runs li")).to_contain_text(shown)


def test_many_runs_and_warnings_leave_room_for_the_scorers_and_hide_no_broken_run(score):
    runs = [run(result(PASSING), runId=f"4KB{number}") for number in range(20)]
    flags = [f"--column=Empty {number}=$.nothing" for number in range(20)]
    page = score(*runs, run(result(PASSING), status="ERROR"), flags=flags, exits=3)
    expect(page.locator(".scorers")).to_be_in_viewport()
    expect(page.locator(".unfinished:visible")).to_contain_text("Suite, run 21 1 passed; DID NOT FINISH")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    for text in ("id 4KB19", "The column Empty 19"):
        expect(page.locator("header").get_by_text(text)).to_be_visible()


def test_a_run_without_cases_does_not_blame_the_filters(score):
    expect(score(run(status="TERMINATED"), exits=3).locator("#none")).to_have_text("The results hold no case.")


def test_a_case_is_found_by_its_number(score):
    page = score(run(*(result(FAILING, utterance=f"Tent {letter}") for letter in "ABCD")))
    for typed, positions in [("Case 3", [2]), ("#4", [3]), ("2", [1])]:
        page.fill("[name=text]", typed)
        expect_rows(page, positions)


def test_a_column_added_to_a_wide_grid_comes_into_sight_beside_its_case(score):
    reply = "The canoe is free on that day. " * 6
    flags = [f"--column=Own {number}=$.inputs.utterance" for number in range(9)]
    page = score(run(result(FAILING, generatedData={"outcome": reply})), flags=flags)
    cell(page, 0, 0).click()
    page.get_by_text("JSON: add").click()
    page.get_by_role("button", name="+ Column outcome").click()
    page.keyboard.press("Escape")
    for column in (-1, 0, 2):
        expect(cell(page, 0, column)).to_be_in_viewport(ratio=0.9)
    assert cell(page, 0, -1).bounding_box()["height"] < 120


def test_only_the_worst_scorer_is_marked(page):
    expect(page.locator(".scorers h3", has_text="worst")).to_contain_text(["Actions", "Response"])


@pytest.mark.parametrize(
    ("given", "rate"),
    [
        (run(result(PASSING), status="ERROR"), "100%"),
        (run(result(PASSING), result(status="ERROR")), "100%"),
        (run(result(PASSING), result(ERRORED)), "50%"),
    ],
)
def test_an_errored_run_has_no_green_card(score, given, rate):
    page = score(given, exits=3)
    expect(page.locator(".scorers .incomplete")).to_contain_text("Incomplete")
    expect(page.locator(".rate b")).to_have_text(rate)


@pytest.mark.parametrize("flags", [[], ["--threshold", f"{LATENCY}=5000"]])
def test_latency_sorts_by_time_with_empty_cells_last(score, flags):
    page = score(run(*CASES), flags=flags)
    for positions in ([0, 2, 1, 3], [1, 2, 0, 3]):
        page.locator("#grid").get_by_role("button", name="Latency").click()
        expect_rows(page, positions)


def test_a_recurring_failure_brings_its_rows_into_view(page):
    page.set_viewport_size(PHONE)
    page.select_option("[name=verdict]", "pass")
    page.get_by_role("button", name="Returns is taken for Bookings").click()
    expect_rows(page, [1, 2])
    expect(cell(page, 1, 0)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_after_back_the_filter_and_the_rows_agree(page, open_page):
    page.select_option("[name=verdict]", "fail")
    open_page(write("other.html", "<p>Elsewhere"))
    page.go_back()
    expect(page.locator("[name=verdict]")).to_have_value("fail")
    expect_rows(page, [1, 2])


def test_a_double_click_leaves_the_panel_open(page):
    cell(page, 1, 0).dblclick()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.mouse.click(5, 5)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_arabic_reads_from_the_right(page):
    expect(cell(page, 3, 2).locator("p")).to_have_css("direction", "rtl")
    cell(page, 3, 2).click()
    expect(page.locator(".turn span")).to_have_css("direction", "rtl")


def test_a_long_cell_is_whole_in_the_panel(score):
    long = "word " * 100 + "end"
    page = score(run(result(FAILING, note=long)), flags=["--column", "Note=$.note"])
    expect(cell(page, 0, -1)).not_to_contain_text("end")
    cell(page, 0, -1).click()
    expect(page.locator("#details dd")).to_have_text(long)


def test_a_test_without_an_utterance_goes_by_its_id(score):
    check = {"type": "evaluator.string_assertion", "id": "topic", "is_pass": False, "score": 0}
    page = score({"tests": [{"id": "greeting", "status": "failed", "evaluations": [check], "outputs": []}]})
    expect(cell(page, 0, 2)).to_have_text("greeting (no utterance)")


def test_a_check_opens_its_details_and_a_script_stays_text(page):
    cell(page, 1, 5).click()
    expect(page.locator(".not-run")).to_have_text("✕ B (did not run)")
    expect(page.locator(".check").first).to_contain_text("Agentforce Builder")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#details")).to_contain_text(SCRIPT)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_the_keyboard_opens_steps_and_returns(page):
    page.get_by_role("button", name="Download").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", *["ArrowRight"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel-title")).to_have_text("Suite, case 2: Topic")
    expect(page.locator("#panel-place")).to_have_text("2 of 5")
    for key in ("ArrowDown", "ArrowDown", "ArrowLeft", "Escape"):
        page.keyboard.press(key)
    expect(cell(page, 2, 4)).to_be_focused()


def test_filters_and_sorting_reach_past_the_rows_on_show(score):
    page = score(run(*MANY))
    page.get_by_role("button", name="Verdict").click()
    expect_rows(page, [599, *range(99)])
    page.get_by_role("button", name="Show 500 more").click()
    expect_rows(page, [599, *range(599)])
    page.fill("[name=text]", "question 598")
    expect_rows(page, [598])


def test_printing_has_every_row_of_the_filter_and_every_column(score):
    flags = [f"--column=Own {number}=$.inputs.utterance" for number in range(9)]
    page = score(run(*MANY), flags=flags)
    page.select_option("[name=verdict]", "pass")
    page.set_viewport_size({"width": 960, "height": 700})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    tables = page.locator("table:visible")
    assert tables.evaluate_all("tables => tables.map(table => table.tBodies[0].rows.length)") == [599] * 2
    expect(page.locator("th:visible", has_text="Own")).to_have_count(9)
    expect(page.locator("#shown")).to_contain_text("599 of 600 · Verdict: pass")
    assert page.evaluate("document.documentElement.scrollWidth") == 960


def test_printing_breaks_no_heading_inside_a_word_and_no_verdict(score):
    names = ["coherence", "completeness", "conciseness", "factuality", "a_very_long_name_of_the_teams_own_scorer"]
    checks = [FAILING, row(RESPONSE, 4, "PASS", "Says when"), row(LATENCY, 12000), *(row(n, 4, "PASS") for n in names)]
    flags = ["--threshold", f"{LATENCY}=5000", "--column", "Asked=$.inputs.utterance"]
    page = score(*[run(result(*checks, utterance="Is it free? " * 30), runId=name) for name in "AB"], flags=flags)
    page.set_viewport_size({"width": 960, "height": 700})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    wrapped = """all => all.filter(each => {
        const words = document.createRange();
        words.selectNodeContents(each);
        return words.getBoundingClientRect().height > 20;
    }).map(each => each.textContent)"""
    assert page.locator("#printed :is(th, .badge)").evaluate_all(wrapped) == [names[-1]]
    assert page.evaluate("document.documentElement.scrollWidth") == 960


def test_without_scripts_the_worst_cases_show(cli, chromium, tmp_path):
    cli("score", write("run.json", run(*MANY)), "-o", "r.html", exits=1)
    with chromium.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        expect(page.locator("tbody tr:visible")).to_have_count(200)
        expect(page.locator("tbody tr").first).to_contain_text("Returns")
        expect(page.locator("#plain")).to_contain_text("only the worst 200 cases")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, check_accessibility, scheme):
    page.emulate_media(color_scheme=scheme)
    cell(page, 1, 0).click()
    page.get_by_text("JSON: add").click()
    page.get_by_role("button", name="+ Column utterance").click()
    check_accessibility(page)
    page.keyboard.press("Escape")
    check_accessibility(page)


def test_firefox_filters_steps_and_adds_a_column(cli, open_in_firefox, check_accessibility):
    cli("score", write("run.json", run(*CASES)), "-o", "r.html", exits=1)
    driver = open_in_firefox("r.html")
    driver.implicitly_wait(5)
    check_accessibility(driver)
    driver.find_element("name", "text").send_keys("returns")
    driver.find_element("css selector", "#grid td").click()
    driver.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
    assert driver.find_element("id", "panel-title").text == "Suite, case 3"
    driver.find_element("tag name", "summary").click()
    driver.find_element("css selector", "[aria-label='+ Column testNumber']").click()
    driver.find_element("id", "panel-close").click()
    assert [each.text for each in driver.find_elements("css selector", "#grid td:last-child")] == ["2", "3", "4"]
    driver.implicitly_wait(0)
