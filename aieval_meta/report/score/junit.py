"""A scorecard as JUnit XML: a testsuite for each run, and a testcase for each case."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from aieval_meta.formats.xml.writing import escape
from aieval_meta.model.verdicts import Scorecard, ScoredCase, ScoredRun
from aieval_meta.report import phrases
from aieval_meta.report.tested import tested_lines
from aieval_meta.scoring.selection import selection_line
from aieval_meta.support.text import protect

_TAGS = {"fail": "failure", "error": "error", "skipped": "skipped", "known": "skipped"}


def score_junit(card: Scorecard) -> bytes:
    properties = [
        "    <properties>",
        f"      <property{_attributes(name='gate', value=card.gate)}/>",
        f"      <property{_attributes(name='policy', value=phrases.policy_line(card.policy))}/>",
    ]
    if selected := selection_line(card.runs):
        properties.append(f"      <property{_attributes(name='selection', value=selected)}/>")
    gate_test = _test_for_the_gate(card)
    lines = []
    total_counts = Counter[str]()
    total_time = 0.0
    names = _TestNames(card.runs)
    for run in card.runs:
        names.start(run)
        counts = Counter[str](phrases.shown_counts(run.cases))
        cases = [_case(run, case, names.unique(phrases.case_name(case))) for case in run.cases]
        # Neither of these has a red case of its own, but the report must not look like a pass.
        if run.unfinished:
            cases.append(_run_error(run, names.unique("The run finished"), " ".join(run.unfinished)))
            counts["error"] += 1
        elif gate_test:
            cases.append(_run_error(run, names.unique(gate_test), card.reason))
            counts["error"] += 1
        time = _seconds(run.run.start_time, run.run.end_time)
        lines.append(f"  <testsuite{_attributes(name=run.suite, **_figures(counts, time))}>")
        lines += properties
        for tested in tested_lines([run]):
            lines.append(f"      <property{_attributes(name='tested', value=tested)}/>")
        if run.repeats:
            lines.append(f"      <property{_attributes(name='runs', value=str(len(run.repeats)))}/>")
        for repeat in run.repeats or [run]:
            if saved := phrases.saved_line(repeat, card.policy):
                lines.append(f"      <property{_attributes(name='saved', value=saved)}/>")
        lines.append("    </properties>")
        lines += cases
        lines.append("  </testsuite>")
        total_counts += counts
        total_time += time
    figures = _figures(total_counts, total_time)
    del figures["skipped"]  # Jenkins's schema has it only on a testsuite
    opening = f"<testsuites{_attributes(name='aieval-meta', **figures)}>"
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', opening, *lines, "</testsuites>", ""]).encode("utf-8")


class _TestNames:
    """Gives each test of a suite its own name, since GitLab shows only the first of a name."""

    def __init__(self, runs: Sequence[ScoredRun]) -> None:
        self._runs = Counter(_value(run.suite) for run in runs)
        self._started = Counter[str]()
        self._uses = Counter[tuple[str, str]]()
        self._suite = ""

    def start(self, run: ScoredRun) -> None:
        self._suite = _value(run.suite)
        self._started[self._suite] += 1

    def unique(self, name: str) -> str:
        name = " ".join(name.split())
        if self._runs[self._suite] > 1:
            name += f" (run {self._started[self._suite]})"
        self._uses[self._suite, name] += 1
        while (uses := self._uses[self._suite, name]) > 1:
            name += f" ({uses})"
            self._uses[self._suite, name] += 1
        return name


def _test_for_the_gate(card: Scorecard) -> str | None:
    """Return the name of one more test, where the gate is not passed and nothing else would be red."""
    if card.gate == "passed" or any(run.unfinished for run in card.runs):
        return None
    counts = phrases.shown_counts(card.cases())
    if counts["fail"] or counts["error"]:
        return None
    if counts["pass"]:
        return "The gate passed"
    return "Something was judged"


def _run_error(run: ScoredRun, name: str, message: str) -> str:
    attributes = _attributes(name=name, classname=run.suite, time="0")
    return f"    <testcase{attributes}><error{_attributes(message=message)}/></testcase>"


def _figures(counts: Counter[str], time: float) -> dict[str, str]:
    return {
        "tests": str(counts.total()),
        "failures": str(counts["fail"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"] + counts["known"]),
        "time": f"{time:.3f}",
    }


def _case(run: ScoredRun, case: ScoredCase, name: str) -> str:
    time = _seconds(case.result.start_time, case.result.end_time)
    attributes = f' name="{_value(name)}" classname="{_value(run.suite)}" time="{time:.3f}"'
    text = _details(case)
    if text:
        text = escape(protect(text))
    if case.shown_as in _TAGS:
        tag = _TAGS[case.shown_as]
        message = case.reason
        if case.shown_as == "known":
            message = phrases.known_line(case)
        child = f"<{tag}{_attributes(message=message)}>{text}</{tag}>"
    elif text:
        child = f"<system-out>{text}</system-out>"
    else:
        child = ""
    children = "".join(f"      {each}\n" for each in (_case_properties(case), child) if each)
    if not children:
        return f"    <testcase{attributes}/>"
    return f"    <testcase{attributes}>\n{children}    </testcase>"


def _case_properties(case: ScoredCase) -> str:
    properties = "".join(f"<property{_attributes(name='tag', value=tag)}/>" for tag in case.tags)
    if case.flaky:
        properties += f"<property{_attributes(name='flaky', value='true')}/>"
    return properties and f"<properties>{properties}</properties>"


def _details(case: ScoredCase) -> str:
    lines = phrases.case_notes(case)
    if fault := phrases.case_fault(case):
        lines.append(fault)
    for check in phrases.checks_to_show(case):
        lines.append(phrases.check_line(check))
        for label, text in phrases.check_details(check, case):
            lines.append(f"  {label}: {text}")
    for check in phrases.passed_by_own_judge(case):
        lines.append(phrases.check_line(check))
    return "\n".join(lines)


def _attributes(**values: str) -> str:
    attributes = ""
    for name, value in values.items():
        attributes += f' {name}="{_value(value)}"'
    return attributes


@lru_cache(maxsize=64)  # every case repeats the name of its suite
def _value(text: str) -> str:
    one_line = " ".join(text.split())
    return escape(protect(one_line))


def _seconds(start: str | None, end: str | None) -> float:
    """Return the time from start to end, or 0 where either is missing or unreadable."""
    if not start or not end:
        return 0
    try:
        duration = datetime.fromisoformat(end) - datetime.fromisoformat(start)
    except (ValueError, TypeError):
        return 0
    return max(duration.total_seconds(), 0)
