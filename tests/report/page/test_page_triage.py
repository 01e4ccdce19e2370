"""A case in the results page's panel, the columns added there, and what is copied or downloaded."""

import csv
import io
import json
import shlex
import tomllib

import pytest
from builders import FAILING, PASSING, RESPONSE, SUITE, TOPIC, case, read, result, row, run, suite, tags, texts, write
from builders import expect as expectation
from live_runs import IN_REPAIRS, saved_live_run
from playwright.sync_api import expect

ODD = 'it\'s "$HOME" `x` 100%! \\ é😀\n\x1b\x7f=[[failure]]'


def calls(*actions):
    functions = [{"function": {"name": name, "input": given, "output": {"ok": True}}} for name, given in actions]
    return {"invokedActions": json.dumps([functions]), "outcome": "It is booked."}


@pytest.fixture
def open_case(cli, open_page):
    def visit(given, *flags, name="run.json"):
        cli("score", write(name, given), "-o", "r.html", *flags, exits=1)
        page = open_page("r.html")
        page.locator("#grid td").first.click()
        return page

    return visit


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    content = download.value.path().read_bytes().decode("utf-8")
    assert content.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(content[1:], newline="")))


def test_the_panel_has_the_whole_case_with_failures_first(open_case):
    inputs = f"<contextVariable>{tags(variableName='Shop', variableValue='Lake')}</contextVariable>"
    inputs += f"<conversationHistory>{tags(role='user', message='Good morning', index=0)}</conversationHistory>"
    write(SUITE, suite(case(expectation(TOPIC, "Bookings"), expectation(RESPONSE, "Says when"), inputs=inputs)))
    poor = row(RESPONSE, 0, "FAILURE", "Says when", "It is booked.", metricExplainability="No date")
    page = open_case(run(result(PASSING, poor, generatedData=calls(("Book", {"days": 27})))), "--definition", SUITE)
    expect(page.locator(".check h4")).to_contain_text(["Response", "Topic", "Book"])
    for text in ("ShopLake", "Good morning", "agentIt is booked.", "Says when", "No date", "days27", "oktrue"):
        expect(page.locator("#details")).to_contain_text(text)


def test_an_actions_input_goes_by_the_actions_name(open_case):
    first = result(FAILING, generatedData=calls(("Find", {"id": 9}), ("Book", {"days": 2})))
    second = result(FAILING, generatedData=calls(("Book", {"days": 5}), ("Find", {"days": 7})))
    page = open_case(run(first, second))
    page.get_by_role("button", name="+ Column Book days").click()
    expect(page.locator("#grid td:last-child")).to_have_text(["2", "5"])
    page.get_by_role("button", name="− Column Book days").click()
    expect(page.locator("#grid thead")).not_to_contain_text("days")


def test_the_flag_of_every_field_gives_the_cells_of_its_column(open_case, report):
    given = {"n": 1.0, "id": 2**70, "none": None, "list": [1, {"2": "b", "1": "é"}], ODD: "odd", "and": 1, "": 2}
    first = result(FAILING, generatedData=calls((ODD, given), ("Book", {"days": 2})), **{"odd key": 1})
    other = {"n": "text", "list": {"0": "zero"}, "id": 1e-7}
    second = result(PASSING, generatedData=calls(("Book", {"days": 3}), (ODD, other), ("Book", {"days": 4})))
    page = open_case(run(first, second, result(PASSING)))
    page.get_by_text("JSON: add").click()
    page.locator("details .field button").first.wait_for()
    page.locator("details .field button").evaluate_all("all => all.forEach(b => b.textContent[0] == '+' && b.click())")
    page.keyboard.press("Escape")
    flags = page.locator("#added pre").all_text_contents()
    assert len(flags) > 30
    for flag in flags:
        assert not set(flag[10:-1].replace("=$.", "").replace("=$ ", "")) & set('"$`%!\n')
    cases = report("score", "run.json", *shlex.split(" ".join(flags)), exits=1)["runs"][0]["cases"]
    for each, cells in zip(cases, downloaded(page), strict=True):
        assert len(each["columns"]) == len(flags)
        assert each["columns"] == {name: cells[name] for name in each["columns"]}


def test_download_is_the_filtered_grid_and_runs_no_formula(open_case):
    said = ["=1+1", " @SUM(A1)", '-2, "or"\nso', "Café"]
    page = open_case(run(*(result(FAILING, utterance=text) for text in said), result(PASSING)))
    page.keyboard.press("Escape")
    page.select_option("[name=verdict]", "fail")
    rows = downloaded(page)
    assert [each["Utterance"].replace("' ", "'") for each in rows] == ["'=1+1", "'@SUM(A1)", "'" + said[2], "Café"]
    assert rows[3] == {"#": "4", "Verdict": "fail", "Utterance": "Café", "Topic": "fail"}


def test_the_accept_command_works_as_copied(open_case, cli):
    write(SUITE, suite(case(expectation(TOPIC, "Returns"))))
    page = open_case(run(result(FAILING)), "--definition", SUITE, name="Jo's run (1).json")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_title("Copy the command").click()
    expect(page.get_by_title("Copy the command")).to_have_text("Copied")
    cli(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])
    assert texts(SUITE, "expectedValue") == ["Bookings"]


def test_the_run_command_names_the_suite_and_the_case(open_case):
    write(SUITE, suite(case(expectation(TOPIC, "Returns"))))
    page = open_case(run(result(FAILING)), "--definition", SUITE)
    command = f'aieval-meta run {SUITE} --only "utterance=Is the canoe free?" --target-org ALIAS'
    expect(page.locator(".snippet pre").first).to_have_text(command)


def test_the_accept_command_names_what_it_cannot_fix(open_case):
    write("Suite.csv", "Utterance,Expected Topic,Expected Response\nIs the canoe free?,Returns,Says when\n")
    page = open_case(run(result(FAILING, row(RESPONSE, 0, "FAILURE", "Says when"))), "--definition", "Suite.csv")
    expect(page.locator("#details .warning")).to_have_text("It does not change these failing checks: Response.")
    expect(page.locator("#details")).to_contain_text("change the case yourself, at Suite.csv:A2.")


def test_a_check_gives_its_line_without_repeating_the_file(open_case):
    write(SUITE, suite(case(expectation(TOPIC, "Returns"))))
    page = open_case(run(result(FAILING)), "--definition", SUITE)
    expect(page.locator("#details")).to_contain_text(f"Defined at {SUITE}:3")
    expect(page.locator(".check")).to_contain_text("Defined at line 4")


def test_a_path_that_a_shell_would_act_on_is_left_out(open_case):
    page = open_case(run(result(FAILING)), name="$(x).json")
    expect(page.locator(".snippet pre").nth(1)).to_have_text("aieval-meta accept RESULTS --definition SUITE --case 1")


def test_the_known_failure_entry_excuses_its_case_alone(open_case, report):
    alike = [{"utterance": ODD, "contextVariables": {"Shop": value}} for value in (ODD, "Lake")]
    page = open_case(run(*(result(FAILING, inputs=inputs) for inputs in alike)))
    write("known.toml", page.locator(".snippet pre").last.text_content())
    assert tomllib.loads(read("known.toml"))["failure"][0]["utterance"] == ODD
    cases = report("score", "run.json", "--known", "known.toml", exits=1)["runs"][0]["cases"]
    assert ["known" in each for each in cases] == [True, False]


def test_each_failed_comparison_gets_an_entry_with_its_label(open_case, cli):
    rows = [row("numeric_comparison", int(label == "c"), None, "5", "7", metricLabel=label) for label in "abc"]
    page = open_case(run(result(*rows), result(PASSING, utterance="Hi")))
    write("known.toml", page.locator(".snippet pre").last.text_content())
    assert [entry["label"] for entry in tomllib.loads(read("known.toml"))["failure"]] == ["a", "b"]
    cli("score", "run.json", "--known", "known.toml")


def test_no_entry_is_offered_for_cases_that_cannot_be_told_apart(open_case):
    page = open_case(run(result(FAILING), result(FAILING)))
    expect(page.locator("#details")).to_contain_text("No known-failure entry can tell")


def test_a_live_case_shows_each_turn(cli, open_page):
    cli("score", saved_live_run(IN_REPAIRS, forbidden_actions=("Find_Customer",)), "-o", "r.html", exits=1)
    page = open_page("r.html")
    page.locator("#grid td").first.click()
    expect(page.locator("#details .turn span")).to_have_text(
        ["I left a bike", "Which one?", "Is it ready?", "It is ready &amp; clean."]
    )
    for text in ("Topic: Greeting · Actions: Find_Customer", "Topic: Repairs · Actions: Get_Status · Adherence: HIGH"):
        expect(page.locator("#details")).to_contain_text(text)
