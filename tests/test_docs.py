import re
import shlex
import subprocess

import pytest
from builders import ROOT, read, write

from aieval_meta.report.manual import rules_page, scorers_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", read(page))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_commands_print_what_the_page_shows(example, cli, page):
    """A line of three dots stands for any lines."""
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, *shown = step.splitlines()
        code = re.search(r"# exits (\d)", command)
        printed = cli(*shlex.split(command, comments=True)[1:], exits=int(code[1]) if code else 0).output
        pattern = "".join("(?:.*\n)*" if line == "..." else f"{re.escape(line)}\n" for line in shown)
        assert re.fullmatch(pattern, printed), printed


def test_the_librarys_example_runs(example):
    code = "".join(blocks(ROOT / "docs" / "library.md", "python"))
    names = {}
    exec(code, names)
    assert names["failed"] == [3, 4]


def test_the_example_definitions_are_sound(example, report):
    page = ROOT / "docs" / "definitions.md"
    for text in blocks(page, "yaml") + blocks(page, "xml"):
        assert report("validate", "-", stdin=text)["findings"] == []


def test_the_settings_examples_are_accepted(example, cli):
    write("aieval-meta.toml", "".join(block for page in PAGES for block in blocks(page, "toml")))
    assert "minimum pass rate 95%" in cli("score", "results/main/run-1.json").stdout


def test_generated_pages_and_quoted_files_are_current():
    assert (read(ROOT / "docs" / "rules.md"), read(ROOT / "docs" / "scorers.md")) == (rules_page(), scorers_page())
    assert read(ROOT / "fixtures" / "trail-shop" / "team.xsd") in read(ROOT / "docs" / "validate.md")


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)[^)]*\)", read(page))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert {page.name for page in PAGES[1:]} <= {link.rpartition("/")[2] for page, link in links if page == PAGES[0]}


@pytest.mark.parametrize("command", [[], ["validate"], ["score"], ["convert"], ["compare"], ["coverage"], ["explain"]])
def test_every_help_has_an_example(cli, command):
    assert re.search(r"Examples?:\n +aieval-meta ", cli(*command, "--help").stdout)


def test_the_workflows_pass_actionlint(tool):
    pull_request, nightly = [text for text in blocks(ROOT / "docs" / "ci.md", "yaml") if "\njobs:\n" in text]
    workflows = [write("pull-request.yml", pull_request), write("nightly.yml", nightly)]
    done = subprocess.run([tool("actionlint"), *workflows], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, "")
