"""A scorecard as JUnit XML: a testsuite for each run, and a testcase for each case."""

from collections import Counter

from aieval_meta.formats.xml.writing import escape
from aieval_meta.model.verdicts import Scorecard, ScoredCase, ScoredRun
from aieval_meta.report import phrases
from aieval_meta.support.text import protect

_TAGS = {"fail": "failure", "error": "error", "skipped": "skipped"}


def score_junit(card: Scorecard) -> bytes:
    lines, totals, time = [], Counter[str](), 0.0
    # With nothing judged there is no red case, but the report must not look like a pass.
    unexplained = (
        card.gate != "passed" and not any(run.unfinished for run in card.runs) and card.counts.keys() == {"skipped"}
    )
    for run in card.runs:
        counts = Counter[str](run.counts)
        cases = [_case(run, case) for case in run.cases]
        if fault := " ".join(run.unfinished) or (unexplained and card.reason):
            name = "The run finished" if run.unfinished else "Something was judged"
            opening = f"<testcase{_attributes(name=name, classname=run.suite, time='0')}>"
            cases.append(f"    {opening}<error{_attributes(message=fault)}/></testcase>")
            counts["error"] += 1
        taken = phrases.seconds(run.run.start_time, run.run.end_time) or 0
        lines += [f"  <testsuite{_attributes(name=run.suite, **_figures(counts, taken))}>", "    <properties>"]
        facts = {"gate": card.gate, "policy": phrases.policy_line(card.policy)}
        lines += [f"      <property{_attributes(name=name, value=value)}/>" for name, value in facts.items()]
        lines += ["    </properties>", *cases, "  </testsuite>"]
        totals += counts
        time += taken
    figures = _figures(totals, time)
    del figures["skipped"]  # Jenkins's schema has it only on a testsuite
    opening = f"<testsuites{_attributes(name='aieval-meta', **figures)}>"
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', opening, *lines, "</testsuites>", ""]).encode("utf-8")


def _figures(counts: Counter[str], time: float) -> dict[str, str]:
    numbers = {
        "tests": counts.total(),
        "failures": counts["fail"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    return {name: str(number) for name, number in numbers.items()} | {"time": f"{time:.3f}"}


def _case(run: ScoredRun, case: ScoredCase) -> str:
    time = phrases.seconds(case.result.start_time, case.result.end_time) or 0
    opening = f"    <testcase{_attributes(name=phrases.case_name(case), classname=run.suite, time=f'{time:.3f}')}"
    fault, noted = phrases.case_fault(case), phrases.noteworthy(case)
    lines = [fault] if fault else []
    for check in noted:
        lines += [
            phrases.check_line(check),
            *(f"  {label}: {text}" for label, text in phrases.check_details(check, case)),
        ]
    lines += [phrases.check_line(check) for check in case.checks if check.judge and check.verdict == "pass"]
    text = escape(protect("\n".join(lines)))
    if tag := _TAGS.get(case.verdict):
        return f"{opening}>\n      <{tag}{_attributes(message=case.reason)}>{text}</{tag}>\n    </testcase>"
    return f"{opening}>\n      <system-out>{text}</system-out>\n    </testcase>" if text else f"{opening}/>"


def _attributes(**values: str) -> str:
    return "".join([f' {name}="{escape(protect(" ".join(value.split())))}"' for name, value in values.items()])
