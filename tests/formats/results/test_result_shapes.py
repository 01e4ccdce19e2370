import csv
import html
import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from builders import (
    ACTIONS,
    FAILING,
    LATENCY,
    PASSING,
    RESPONSE,
    TOPIC,
    checks_of,
    read,
    result,
    row,
    run,
    verdicts,
    write,
)

SOUND = run(result(PASSING))
ENVELOPE = json.dumps({"status": 1, "result": SOUND, "warnings": []}, indent=2)
DOWNLOADED = {
    "Utterance": "Is it in?", "Run Status": "Completed", "Expected Subagent": "A", "Actual Subagent": "B",
    "Subagent Test Result Status": "FAILED", "Subagent Test Score": "0", "Expected Response": "Says when",
    "Actual Outcome": "Yes.\\nFriday.", "Outcome Test Result Status": "SUCCESS", "Outcome Test Score": "4",
    "Coherence Evaluation Status": "Pass", "Coherence Evaluation Score": "0,8",
    "Output Latency Milliseconds": "4,570", "Owner": "me",
}  # fmt: skip
DOWNLOAD = [list(DOWNLOADED), list(DOWNLOADED.values())]


def write_table(name, rows, separator=","):
    with open(name, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ENVELOPE, "utf-8"),
        (ENVELOPE, "utf-16"),
        (f"[warn] An update is available.\n{ENVELOPE}\nDone.", "utf-8-sig"),
    ],
)
def test_saved_output_of_sf(report, text, encoding):
    assert verdicts(report("score", write("any.txt", text, encoding))) == ["pass"]
    assert verdicts(report("score", "-", stdin=text.encode(encoding))) == ["pass"]


def test_a_second_run_in_the_stream_counts(report):
    assert verdicts(report("score", "-", stdin=json.dumps(SOUND) + json.dumps(run(result(FAILING))), exits=1)) == [
        "pass",
        "fail",
    ]


def test_text_is_decoded_exactly_once(report):
    plain, escaped = "It's ?a=1&copy=2 &amp; \\", "It&#39;s ?a=1&amp;copy=2 &amp;amp; &#92;"
    raw = result(row(RESPONSE, 5, "PASS", "x", escaped), utterance=escaped)
    from_sf = result(row(RESPONSE, 5, "PASS", "x", plain, metricExplainability=""), utterance=plain)
    for each in (raw, from_sf):
        (case,) = report("score", write("run.json", run(each)))["runs"][0]["cases"]
        assert (case["utterance"], case["checks"][0]["actual"]) == (plain, plain)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ({"name": "NoOrg", "message": "No default org.", "status": 1}, "No default org."),
        ([{"errorCode": "INVALID_SESSION_ID", "message": "Expired."}], "INVALID_SESSION_ID"),
        ("<!DOCTYPE html><html><body>Log in", "HTML"),
        ("", "empty"),
        ({}, "not the results"),
        (ENVELOPE[:90], "cut short"),
        ({"status": "COMPLETED", "testCases": [1]}, "testCases"),
        ('<testsuites><testsuite name="1"/></testsuites>', "--json"),
        ("TAP version 13\n1..1\nok 1", "--json"),
    ],
)
def test_what_is_no_result_is_exit_2_even_beside_a_good_run(cli, content, said):
    write("results/good.json", SOUND)
    write("results/test-result-4KB.json", content)
    assert said in cli("score", "results", exits=2).stderr


def test_a_folder_leaves_out_other_files_but_an_empty_one_is_refused(cli):
    write("results/good.json", SOUND)
    write("results/package.json", {"name": "x"})
    assert "package.json is left out" in cli("score", "results").stderr
    Path("none").mkdir()
    assert "No results found in none" in cli("score", "results", "none", exits=2).stderr


def test_a_wait_that_ran_out_is_inconclusive(cli):
    write("run.json", {"status": 0, "result": {"status": "IN_PROGRESS", "runId": "4KB1"}})
    assert "IN_PROGRESS" in cli("score", "run.json", exits=3).stdout


def studio(escape=False, **summary):
    def packed(value):
        return json.dumps(value).replace('"', "&quot;") if escape else json.dumps(value)

    scorers = {
        "Subagent Evaluation": {"actualValue": "A", "expectedValue": "A"},
        "Action Evaluation": {"actualValue": "[X, Y]", "expectedValue": "[Y]"},
        "Response Evaluation": {"status": "Pass", "score": 4.0, "computeStatus": "COMPLETED", "expected": "Greets"},
        "Latency": {"latencyMs": 900},
    }
    case = {"testNumber": 1, "subjectResponse": packed({"userInput": "Hi", "value": {"fullResponse": "Hello"}})}
    case["testScorerResults"] = [{"scorerName": name, "scorerResponse": packed(each)} for name, each in scorers.items()]
    return write("studio.json", {"status": "SUCCESS", "summary": summary, "testCases": [case]})


@pytest.mark.parametrize("escape", [False, True])
def test_studio(report, escape):
    checks = checks_of(report("score", studio(escape)))
    assert [(check["scorer"], check["verdict"]) for check in checks] == [
        (TOPIC, "pass"),
        (ACTIONS, "pass"),
        (RESPONSE, "pass"),
        (LATENCY, "measured"),
    ]


def test_studio_is_held_against_its_own_summary(cli):
    assert "summary says 0%" in cli("score", studio(topicPassPercent=0)).stderr
    assert "1 of its 2 cases" in cli("score", studio(totalNumberOfTestCases=2), exits=3).stdout


def test_run_eval(cli, report):
    state = {"planner_response": {"lastExecution": {"userUtterance": "Hi", "topic": "A"}}}
    evaluation = {
        "type": "evaluator.planner_topic_assertion",
        "compute_status": "COMPLETED",
        "score": 1,
        "is_pass": True,
        "expected_value": "A",
    }
    test = {"id": "t", "outputs": [{"type": "agent.get_state", "response": state}]}
    raw = test | {"evaluation_results": [evaluation], "errors": []}
    (case,) = report("score", write("e.json", {"results": [raw]}))["runs"][0]["cases"]
    assert (case["utterance"], case["checks"][0]["scorer"]) == ("Hi", TOPIC)
    cli(
        "score",
        write("e.json", {"results": [raw | {"errors": [{"error_message": "Boom"}]}]}),
        "--min-pass-rate",
        0,
        exits=3,
    )
    for status, errors in (("failed", 0), ("passed", 1)):
        tests = [test | {"status": status, "evaluations": [evaluation]}]
        cli("score", write("e.json", {"status": 0, "result": {"tests": tests, "summary": {"errors": errors}}}), exits=3)


@pytest.mark.parametrize("form", ["2026", "2025 saved again", "workbook"])
def test_downloads(report, form):
    if form == "workbook":
        book = openpyxl.Workbook()
        book.active.append(DOWNLOAD[0])
        book.active.append([{"0,8": 0.8, "4,570": 4570}.get(cell, cell) for cell in DOWNLOAD[1]])
        book.save(name := "d.xlsx")
    elif form == "2026":
        name = write_table("d.csv", DOWNLOAD)
    else:
        name = write_table(
            "d.csv", [[cell.replace("Subagent", "Topic") for cell in cells[::-1]] for cells in DOWNLOAD], ";"
        )
    scored = report("score", name, exits=1)
    assert [(check["verdict"], check["score"]) for check in checks_of(scored)] == [
        ("fail", 0),
        ("pass", 4),
        ("pass", 0.8),
        ("measured", 4570),
    ]
    assert checks_of(scored)[1]["actual"] == "Yes.\nFriday."
    assert "Owner" in scored["warnings"][0]


def test_the_newer_grid_and_prompt_scorers(cli, report):
    header = [
        "Utterance",
        "Agent Response",
        "Response Evaluation",
        "Subagent Evaluation",
        "Actual Subagent",
        "Response Match",
        "Tone Evaluation",
    ]
    write_table("d.csv", [header, ["Hi", "Hello", "Pass", "Pass", "A", "4", "Fail"]])
    assert verdicts(report("score", "d.csv", exits=1)) == ["pass", "pass", "pass", "fail"]
    write_table("d.csv", [["Utterance", "Outcome Test Score", "Subagent Test Reslt Status"], ["Hi", "5", "FAILED"]])
    assert "Did you mean Subagent Test Result Status?" in cli("score", "d.csv", exits=2).stderr


def test_records_made_by_hand_read_as_one_run(report):
    for name, body in {
        "a": "<name>coherence</name><score>4</score>",
        "b": "<result>LOW</result><name>instruction_adherence</name>",
    }.items():
        write(
            f"records/{name}.xml", f"<AiEvalTestCaseCritRslt>{body}<testNumber>2</testNumber></AiEvalTestCaseCritRslt>"
        )
    (case,) = report("score", "records", exits=1)["runs"][0]["cases"]
    assert (case["number"], [check["verdict"] for check in case["checks"]]) == (2, ["pass", "fail"])


@pytest.mark.parametrize("lost", [["2-topic_sequence_match.xml"], ["2-topic_sequence_match.xml", "manifest.xml"]])
def test_deleting_a_record_does_not_turn_a_run_green(cli, lost):
    cli("score", write("run.json", run(result(PASSING), result(FAILING))), "-o", "records/", exits=1)
    for name in lost:
        Path("records", name).unlink()
    cli("score", "records", exits=3)


def test_a_record_folder_never_mixes_runs(cli):
    cli("score", write("old.json", run(result(PASSING), result(FAILING))), "-o", "records/", exits=1)
    cli("score", write("new.json", SOUND), "-o", "records/")
    assert sorted(path.name for path in Path("records").iterdir()) == ["1-topic_sequence_match.xml", "manifest.xml"]
    write("records/mine.xml", "<AiEvalTestCaseCritRslt><name>x</name></AiEvalTestCaseCritRslt>")
    assert "mine.xml" in cli("score", "new.json", "-o", "records/", exits=2).stderr


def test_the_stored_verdict_is_worked_out_afresh(cli):
    cli("score", write("run.json", run(result(FAILING))), "-o", "run.xml", exits=1)
    cli("score", write("run.xml", read("run.xml").replace("<verdict>fail<", "<verdict>pass<")), exits=1)
    assert (
        "Upgrade" in cli("score", write("run.xml", read("run.xml").replace("Version>3<", "Version>4<")), exits=2).stderr
    )


@pytest.mark.parametrize("cut", ["row", "run", "columns"])
def test_deleting_from_a_grid_does_not_turn_a_run_green(cli, cut):
    failing = result(PASSING, row("coherence", 2))
    runs = [SOUND, run(failing)] if cut == "run" else [run(result(PASSING), failing)]
    cli("score", write("runs.json", runs), "-o", "grid.csv", exits=1)
    cli("score", "grid.csv", exits=1)
    rows = list(csv.reader(read("grid.csv").splitlines()))
    kept = [index for index, name in enumerate(rows[0]) if not name.startswith("Coherence")]
    cli(
        "score",
        write_table(
            "grid.csv", [[cells[index] for index in kept] for cells in rows] if cut == "columns" else rows[:-1]
        ),
        exits=3,
    )


def test_several_runs_in_a_folder_are_replaced_and_missed_as_one(cli):
    write("two.json", [SOUND, run(result(FAILING), subjectName="Other")])
    cli("score", "two.json", "-o", "records/", exits=1)
    cli("score", "records/Suite")
    shutil.rmtree("records/Other")
    assert "folder is missing" in cli("score", "records", exits=3).stdout
    cli("score", write("one.json", SOUND), "-o", "records/")
    assert sorted(path.as_posix() for path in Path("records").rglob("*.xml")) == [
        "records/1-topic_sequence_match.xml",
        "records/manifest.xml",
    ]


def test_a_total_under_a_download_is_no_pass_and_is_named(cli):
    write("d.csv", "Utterance,Run Status,Outcome Test Score\nWhere,Completed,5\nAverage,,5\n")
    assert "Run Status is blank in B3" in cli("score", "d.csv", exits=3).stderr


def test_a_download_that_was_sorted_with_its_header_or_cut_short_is_no_pass(cli):
    header, passing = "Utterance,Run Status,Expected Topic,Actual Topic,Outcome Test Score\n", "Where,Completed,A,A,5\n"
    assert (
        "above the header" in cli("score", write("d.csv", f"Cancel,Completed,A,B,0\n{header}{passing}"), exits=2).stderr
    )
    cli("score", write("d.csv", f"{header}{passing}Why,Completed,A,A"), exits=3)
    cli("score", write("d.csv", header + passing.strip()))


@pytest.mark.parametrize(
    "response", [{"error": "timeout"}, {"computeStatus": "ERROR", "reasoning": "timeout"}, {}, "oops"]
)
def test_a_studio_scorer_that_crashed_is_an_error(report, response):
    raw = json.loads(read(studio()))
    raw["testCases"][0]["testScorerResults"][2]["scorerResponse"] = json.dumps(response)
    assert verdicts(report("score", write("studio.json", raw), exits=3))[2] == "error"


def as_sf_run_saves_it(**more):
    """The command writes COMPLETED over the run's own status."""
    return json.loads(read(studio())) | {"status": "COMPLETED", "runId": "3A21"} | more


def test_a_studio_run_that_sf_calls_completed_is_not_taken_at_its_word(cli):
    cli("score", write("run.json", as_sf_run_saves_it()))
    cli("score", write("run.json", as_sf_run_saves_it(runStatus="Completed")))
    (whole,) = as_sf_run_saves_it()["testCases"]
    cut = whole | {"testNumber": 2, "testScorerResults": whole["testScorerResults"][:1]}
    for signs, said in [
        ({"runStatus": "Failed"}, "runStatus is Failed"),
        ({"errorRepresentation": {"errorMessage": "Out of credits"}}, "Out of credits"),
        ({"testCases": [whole, cut]}, "lack scorers"),
    ]:
        assert said in cli("score", write("run.json", as_sf_run_saves_it(**signs)), "-o", "run.xml", exits=3).stdout
        cli("score", "run.xml", exits=3)


def test_a_prompt_templates_inputs_and_reply_are_kept(cli, report):
    raw = json.loads(read(studio()))
    raw["testCases"][0] |= {"inputs": [{"name": "Tent", "value": "007"}], "subjectResponse": '{"text": "Sleeps two."}'}
    cli("score", write("run.json", raw), "-o", "run.xml")
    assert '{"name": "Tent", "value": "007"}' in html.unescape(read("run.xml"))
    assert "<outcome>Sleeps two.</outcome>" in read("run.xml")


def test_run_eval_with_deeper_lists_and_an_evaluation_without_a_type(report):
    actions = {"type": "evaluator.planner_actions_assertion", "score": 0, "is_pass": False, "expected_value": ["A"]}
    evaluations = [actions | {"actual_value": [[[{"function": {"name": "A"}}]]]}, {"id": "tone", "is_pass": True}]
    write("e.json", {"results": [{"id": "t", "evaluation_results": evaluations}]})
    ran, tone = checks_of(report("score", "e.json"))
    assert (ran["actual"], tone["scorer"], tone["verdict"]) == ("['A']", "tone", "pass")
    assert (ran["verdict"], ran["platform_verdict"]) == ("pass", "fail")


@pytest.mark.parametrize("name", ["b.txt", "b.LOG", "b"])
def test_a_folder_finds_json_saved_as_text(cli, name):
    write("results/a.json", SOUND)
    write("results/notes.txt", "Run nightly.")
    write("results/report.html", "<html>")
    write(f"results/{name}", run(result(FAILING)))
    assert "Left out by file type: results/notes.txt. " in cli("score", "results", exits=1).stderr


def test_a_run_that_counts_twice_is_named(cli):
    write("results/test-result-4KB1.json", SOUND)
    write("results/saved.json", {"status": 0, "result": SOUND | {"runId": "4KB1"}})
    assert "counts once" in cli("score", "results").stderr


def test_named_records_are_said_to_be_part_of_a_run(cli):
    cli("score", write("run.json", run(result(PASSING), result(FAILING))), "-o", "records/", exits=1)
    assert "Only the named records" in cli("score", "records/1-topic_sequence_match.xml").stderr


def test_a_grid_row_pasted_over_another_does_not_turn_a_run_green(cli):
    cli("score", write("run.json", run(result(PASSING), result(FAILING))), "-o", "grid.csv", exits=1)
    header, passing, _ = csv.reader(read("grid.csv").splitlines())
    assert "twice" in cli("score", write_table("grid.csv", [header, passing, passing]), exits=3).stdout


def test_own_columns_of_one_name_are_both_kept(cli):
    cli("score", write("d.csv", "Utterance,Outcome Test Score,Note,Note\nHi,5,first,second\n"), "-o", "run.xml")
    assert '{"Note": "first", "Note (column 4)": "second"}' in html.unescape(read("run.xml"))
