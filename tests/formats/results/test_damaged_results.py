"""Whatever might have been a result and was not read keeps the gate from passing, and is named."""

import json
import os

import pytest
from builders import FAILING, PASSING, read, result, run, write
from click.testing import CliRunner

import aieval_meta
from aieval_meta.cli import main

GOOD, BAD = json.dumps(run(result(PASSING))), json.dumps(run(result(FAILING)))
HEADER = "Utterance,SessionUUID,Run Status,Expected Subagent,Actual Subagent,Subagent Test Result Status,Coherence"
PASSED, FAILED = "Hi,1,Completed,A,A,SUCCESS,Pass", "Bye,2,Completed,A,A,SUCCESS,Fail"


@pytest.mark.parametrize("between", ["", "\n", "\ufeff", "\n\ufeff", "\nRunning... done ", "\n\x1b[2K\x1b[1G50% "])
def test_a_second_run_is_found_whatever_stands_before_it(cli, between):
    cli("score", "-", stdin=(GOOD + between + BAD).encode(), exits=1)
    cli("score", "-", stdin=(between + GOOD + between + GOOD).encode())


@pytest.mark.parametrize(
    "text",
    [
        "Error (1): The test Rentals was not found.",
        " ›   Error: command agent:tst not found",
        "bash: sf: command not found",
        "'sf' is not recognized as an internal or external command",
        "request to the org failed, reason: getaddrinfo EAI_AGAIN",
        "Killed",
        "<html><body>Log in</body></html>",
        "[",
        'Cases": 3',
        "not ok 1 1.topic_sequence_match",
        f"{HEADER}\n{FAILED}",
    ],
)
@pytest.mark.parametrize("layout", ["{good}\n{text}\n", "{good}\n{text}\n\nDone.\n{good}", "Hello\n{text}\n.\n{good}"])
def test_an_error_beside_a_run_is_inconclusive(report, text, layout):
    scored = report("score", write("log.json", layout.format(good=GOOD, text=text)), exits=3)
    assert "log.json" in scored["reason"]
    assert text.strip()[:1] in scored["runs"][-1]["unfinished"][0]


@pytest.mark.parametrize(
    "text",
    [
        " ›   Warning: Could not find typescript, so a plugin failed to load.",
        "(node:71) [DEP0040] DeprecationWarning: invalid use of {punycode}",
        "Passing Test Cases: 1\nFailing Test Cases: 0\nElapsed Time: 3s",
        "1 passed, 0 failed, 0 errors",
        "[1/2] Polling... done",
    ],
)
def test_a_banner_or_progress_is_no_error(cli, text):
    cli("score", write("log.json", f"{text}\n{GOOD}\n{text}\n"))


@pytest.mark.parametrize(("first", "second"), [("utf-8", "utf-16"), ("utf-16", "utf-8")])
def test_joined_files_in_two_encodings_do_not_pass(first, second):
    joined = f"{GOOD}\n".encode(first) + f"{BAD * 3}\n".encode(second)
    assert CliRunner().invoke(main, ["score", "-"], input=joined).exit_code in (2, 3)


def test_an_envelope_passes_only_without_an_error(cli):
    sound = {"status": 1, "result": json.loads(GOOD), "warnings": ["Beta"]}
    cli("score", write("run.json", sound))
    for error in ({"message": "Timed out"}, {"name": "Timed out"}, {"error": {"text": "Timed out"}}):
        assert "Timed out" in cli("score", write("run.json", sound | error), exits=3).stdout


def test_the_envelope_of_a_rest_request_is_read(cli):
    cli("score", write("run.json", {"status": 0, "result": {"statusCode": 200, "body": json.loads(BAD)}}), exits=1)


@pytest.mark.parametrize("ending", ["", "\r\n"])
def test_a_download_that_is_cut_anywhere_does_not_pass(ending):
    whole = f"{HEADER}\r\n{PASSED}\r\n{FAILED}"
    write("results/good.json", GOOD)
    row_ends = {len(f"{HEADER}\r\n{PASSED}") + more for more in range(3)}  # a whole row is a whole download
    if ending:
        row_ends |= {whole.index(",Pass") + 1, len(whole) - len("Fail")}  # so is one with a blank last cell
    for length in sorted(set(range(1, len(whole))) - row_ends):
        write("results/cut.csv", whole[:length] + ending)
        try:
            gate = aieval_meta.score("results").gate
        except aieval_meta.AievalError:
            continue
        assert gate != "passed", whole[:length]


def test_a_short_row_in_the_middle_is_named(cli):
    write("cut.csv", f"{HEADER}\n{FAILED.removesuffix(',Fail')}\n{PASSED}\n")
    assert "middle of a row, at line 2" in cli("score", "cut.csv", exits=3).stdout
    cli("score", write("notes.csv", f"{HEADER},Notes\n{PASSED}\n{PASSED},Good\n"))


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("rentals.txt", "Error (1): The test Rentals was not found.\n", "utf-8"),
        ("rentals.log", "Starting\nsf :  ›   Error: No default environment found.\n", "utf-16"),
        ("rentals", "sh: 1: sf: not found\n", "utf-8"),
        ("rentals.out", "", "utf-8"),
        ("rentals.txt", f"{HEADER}\n{FAILED}\n".replace(",", "\t"), "utf-16"),
        ("rentals.tap", "1..1\nnot ok 1 1.topic_sequence_match\n", "utf-8"),
        ("rentals.json.part", BAD, "utf-8"),
        ("rentals.json", f'{{"data": {BAD}}}', "utf-8"),
        ("rentals.csv", "Utterance,SessionUUID,Run St", "utf-8"),
        ("rentals.zip", "PK", "utf-8"),
        ("rentals.html", "<html><title>Login | Salesforce</title></html>", "utf-8"),
    ],
)
def test_a_file_in_a_folder_that_may_have_been_a_result_is_inconclusive(cli, report, name, content, encoding):
    write("results/good.json", GOOD)
    write(f"results/{name}", content, encoding)
    assert f"results/{name}" in report("score", "results", exits=3)["reason"]
    cli("compare", "--baseline", "results/good.json", "--candidate", "results", exits=3)
    os.remove("results/good.json")
    assert name in cli("score", "results", exits=2).stderr


def test_what_is_plainly_something_else_is_left_out(cli):
    write("results/good.json", GOOD)
    write("bad.json", run(result(FAILING), errorMessage="Error: login failed"))
    reports = [f"results/report.{suffix}" for suffix in ("txt", "tap", "md", "html", "junit.xml", "json")]
    cli("score", "bad.json", *(word for report in reports for word in ("-o", report)), exits=1)
    write("results/README.txt", "Each night's results. On an error, ask the release team.\n")
    write("results/empty.log", "")
    write("results/tests.csv", "Utterance,Expected Topic,Owner\nHi,A,Sales")
    write("results/template.csv", "Utterance,Expected Topic\n")
    write("results/package.json", {"name": "shop", "private": True})
    assert "Error: login failed" in read("results/report.txt")
    cli("score", "results")


def test_other_json_does_not_take_a_run_beside_it_out_of_the_folder(cli):
    write("results/good.json", GOOD)
    write("results/both.json", f'{{"private": true}}\n{BAD}')
    assert "both.json" in cli("score", "results", exits=2).stderr


@pytest.mark.skipif(os.name == "nt", reason="links need extra rights on Windows")
def test_a_link_to_another_folder_is_followed(cli):
    write("results/night/good.json", GOOD)
    os.symlink("night", "results/latest")
    cli("score", "results")
    write("elsewhere/bad.json", BAD)
    os.symlink("../elsewhere", "results/more")
    assert "results/more/bad.json" in cli("score", "results", exits=1).stdout


def test_two_cases_with_one_number_draw_a_warning(report):
    write("run.json", run(result(PASSING), result(PASSING, utterance="Bye", testNumber=1)))
    assert "several cases have the number 1" in report("score", "run.json")["warnings"][0]


@pytest.mark.parametrize(("form", "shown"), [("text", "a\\x1b"), ("tap", "a\\x1b"), ("markdown", "\\[link\\]")])
def test_a_file_name_in_the_reason_stays_text(cli, form, shown):
    write("[link]a\x1b.json" if os.name != "nt" else "[link]a.json", run(status="NEW"))
    lines = cli("score", ".", "--format", form, exits=3).stdout.splitlines()
    reason = next(line for line in lines if "1 run did not finish" in line)
    assert "\x1b" not in reason
    assert shown in reason or os.name == "nt"
