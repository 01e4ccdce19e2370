"""One set of cases, written as each shape of result and each form of definition.

Saved records and result tables are the product's own formats, so it writes those. The rest is written by hand.
"""

import csv
import html
import io
import json
from typing import NamedTuple

from builders import ACTIONS, RESPONSE, STUDIO_SUITE, SUITE, TOPIC, case, comparison, expect, row, suite, tags, write

import aieval_meta

COMPARISON = "string_comparison"
METRICS = ("coherence", "completeness")
REPLY = "It's free & ready."


class Asked(NamedTuple):
    """A check, and how the platform judged it. A comparison asks whether the topic equals `expected`."""

    scorer: str
    expected: str | tuple | None = None
    score: float = 1
    errored: bool = False
    label: str | None = None

    @property
    def passed(self):
        if self.scorer in (TOPIC, ACTIONS, COMPARISON):
            return self.score == 1 and not self.errored
        return self.score >= 3 and not self.errored


class Sample(NamedTuple):
    """A case, and what the agent did in it."""

    number: int
    utterance: str | None
    checks: tuple = ()
    shop: str | None = None  # a context variable
    earlier: str | None = None  # what the user said before
    prompt: str | None = None  # a prompt template's input
    topic: str = "Bookings"
    actions: tuple = ()
    errored: bool = False

    def expected(self, scorer):
        return next((check.expected for check in self.checks if check.scorer == scorer), None)

    def actual(self, check):
        return {TOPIC: self.topic, COMPARISON: self.topic, ACTIONS: self.actions, RESPONSE: REPLY}.get(check.scorer)

    @property
    def history(self):
        if self.earlier is None:
            return []
        return [{"role": "user", "message": self.earlier}, {"role": "agent", "message": "Sure?", "topic": "Bookings"}]

    @property
    def calls(self):
        return [[{"function": {"name": name, "input": {}, "output": {}}} for name in self.actions]]


def _text(value):
    if isinstance(value, tuple):
        return str(list(value))
    return value


def _escaped(value):
    return value and html.escape(_text(value)).replace("&#x27;", "&#39;")


def _table(name, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for each in rows for key in each)))
    writer.writeheader()
    writer.writerows(rows)
    return write(name, text.getvalue())


def _api_case(sample, raw):
    rows = []
    for check in sample.checks:
        name = {TOPIC: "topic_assertion", ACTIONS: "actions_assertion", RESPONSE: "output_validation"}.get(check.scorer)
        name = name or check.scorer
        values = [check.expected, sample.actual(check)]
        if raw:
            values = [_escaped(_text(value)) for value in values]
        else:
            values = [_text(value) or "" for value in values]
        each = row(name, check.score, "PASS" if check.passed else "FAILURE", *values, metricLabel=check.label or name)
        if check.errored:
            each |= {"status": "ERROR", "score": 0, "errorMessage": "The evaluator timed out."}
        if not raw:
            each["metricExplainability"] = ""
        rows.append(each)
    inputs, calls = {"utterance": sample.utterance}, json.dumps(sample.calls)
    if raw:
        inputs = {"utterance": _escaped(sample.utterance), "conversationHistory": sample.history}
        calls = _escaped(calls)
        if sample.shop:
            inputs["contextVariables"] = {"Shop": sample.shop}
    generated = {"topic": sample.topic, "actionsSequence": _escaped(_text(sample.actions)), "invokedActions": calls}
    return {
        "testNumber": sample.number,
        "status": "ERROR" if sample.errored else "COMPLETED",
        "inputs": inputs,
        "generatedData": generated | {"outcome": _escaped(REPLY)},
        "testResults": rows,
    }


def _api_run(samples, raw):
    return {"status": "COMPLETED", "subjectName": "Suite", "testCases": [_api_case(each, raw) for each in samples]}


def raw_json(samples):
    return write("raw.json", _api_run(samples, raw=True))


def sf_json(samples):
    return write("sf.json", {"status": 0, "result": _api_run(samples, raw=False), "warnings": []})


def _studio_scorer(sample, check):
    def unquoted(value):
        return f"[{', '.join(value)}]" if isinstance(value, tuple) else value

    response = {"status": "Pass" if check.passed else "Fail", "score": check.score, "computeStatus": "COMPLETED"}
    response |= {"expected": check.expected, "actual": sample.actual(check)}
    if check.scorer in (TOPIC, ACTIONS):
        response = {"expectedValue": unquoted(check.expected), "actualValue": unquoted(sample.actual(check))}
    if check.errored or sample.errored:
        response |= {"computeStatus": "ERROR"}
    titles = {TOPIC: "Subagent Evaluation", ACTIONS: "Action Evaluation", RESPONSE: "Response Evaluation"}
    title = titles.get(check.scorer, check.scorer.replace("_", " ").title())
    return {"scorerName": title, "scorerResponse": json.dumps(response)}


def studio_json(samples):
    cases = []
    for sample in samples:
        each = {"testNumber": sample.number}
        each["subjectResponse"] = json.dumps({"userInput": sample.utterance, "value": {"fullResponse": REPLY}})
        if sample.prompt:
            each["subjectResponse"] = json.dumps({"text": REPLY})
            each["inputs"] = [{"name": "Input:Account", "value": sample.prompt}]
        cases.append(each | {"testScorerResults": [_studio_scorer(sample, check) for check in sample.checks]})
    return write("studio.json", {"status": "SUCCESS", "testCases": cases})


def run_eval_sends(check):
    return check.scorer not in METRICS and bool(check.expected)


def run_eval_json(samples):
    types = {TOPIC: "planner_topic_assertion", ACTIONS: "planner_actions_assertion", COMPARISON: "string_assertion"}
    tests = []
    for sample in samples:
        evaluations = [
            {
                "type": f"evaluator.{types.get(check.scorer, check.scorer)}",
                "id": f"check_{place}",
                "compute_status": "ERROR" if check.errored else "COMPLETED",
                "score": check.score,
                "is_pass": check.passed,
                "expected_value": check.expected,
                "actual_value": sample.actual(check),
            }
            for place, check in enumerate(filter(run_eval_sends, sample.checks))
        ]
        state = {"userUtterance": sample.utterance, "topic": sample.topic, "agentResponse": REPLY}
        response = {"planner_response": {"lastExecution": state | {"invokedActions": sample.calls}}}
        tests.append({
            "id": f"Suite_case_{sample.number - 1}",
            "outputs": [{"type": "agent.get_state", "id": "gs", "response": response}],
            "evaluation_results": evaluations,
            "errors": [{"error_message": "The session ended."}] if sample.errored else [],
        })  # fmt: skip
    return write("run-eval.json", "Translating the spec.\n" + json.dumps({"results": tests}))


def download_csv(samples):
    rows = []
    for sample in samples:
        cells = {
            "Utterance": sample.utterance.replace('"', "'"),
            "Run Status": "Error" if sample.errored else "Completed",
            "Conversation History": json.dumps(sample.history),
            "Actual Subagent": sample.topic,
            "Actual Action": _text(sample.actions),
            "Actual Outcome": REPLY,
            "Subagent Test Result Status": "",
        }
        for check in sample.checks:
            if check.scorer in METRICS:
                status, score = (f"{check.scorer.title()} Evaluation {end}" for end in ("Status", "Score"))
                word = "Pass" if check.passed else "Fail"
            else:
                title = {TOPIC: "Subagent", ACTIONS: "Action", RESPONSE: "Outcome"}[check.scorer]
                status, score = f"{title} Test Result Status", f"{title} Test Score"
                cells[f"Expected {title.replace('Outcome', 'Response')}"] = _text(check.expected)
                if check.expected == () and sample.actions:
                    check = check._replace(score=0)  # this runner fails [] when an action ran
                word = "SUCCESS" if check.passed else "FAILED"
            cells |= {status: "ERROR" if check.errored else word, score: check.score}
        rows.append(cells)
    return _table("download.csv", rows)


def saved(results, name, **options):
    """The run as records (.xml, or a folder/) or as a result table (.csv, .xlsx)."""
    aieval_meta.score(results, outputs=[name], **options)
    return name


def xml_definition(samples, studio=False):
    cases = []
    for sample in samples:
        checks = []
        for check in sample.checks:
            if check.scorer == COMPARISON:
                checks.append(comparison("string", "equals", "$.generatedData.topic", check.expected, check.label))
            else:
                checks.append(expect(check.scorer, _text(check.expected), tag="scorer" if studio else "expectation"))
        inputs = ""
        if sample.shop:
            inputs += f"<contextVariable>{tags(variableName='Shop', variableValue=sample.shop)}</contextVariable>"
        for index, turn in enumerate(sample.history):
            inputs += f"<conversationHistory>{tags(index=index, **turn)}</conversationHistory>"
        if sample.prompt:
            inputs += f"<promptInput>{tags(referenceName='Input:Account', value=sample.prompt)}</promptInput>"
        cases.append(case(*checks, utterance=sample.utterance, number=sample.number, inputs=inputs))
    if studio:
        subject_type = "PROMPT" if samples[0].prompt else "AGENT"
        return write(STUDIO_SUITE, suite(*cases, root="AiTestingDefinition", subjectType=subject_type))
    return write(SUITE, suite(*cases))


def _spec_inputs(sample):
    if sample.prompt:
        return {"promptInput": [{"referenceName": "Input:Account", "value": sample.prompt}]}
    inputs = {"utterance": sample.utterance, "conversationHistory": sample.history or None}
    if sample.shop:
        inputs["contextVariables"] = [{"name": "Shop", "value": sample.shop}]
    return inputs


def _spec_comparison(check):
    values = {"operator": "equals", "actual": "$.generatedData.topic", "expected": check.expected}
    parameters = [{"name": name, "value": value, "isReference": name == "actual"} for name, value in values.items()]
    return _given({"label": check.label, "name": COMPARISON, "parameters": parameters})


def _given(fields):
    return {key: value for key, value in fields.items() if value is not None and value != []}


def yaml_definition(samples, studio=False):
    subject_type = "PROMPT" if samples[0].prompt else "AGENT"
    lines = ["name: Suite", f"subjectType: {subject_type}", "subjectName: Trail_Agent", "testCases:"]
    for sample in samples:
        if studio:
            scorers = [_given({"name": check.scorer, "expected": _text(check.expected)}) for check in sample.checks]
            fields = {"inputs": [_given(_spec_inputs(sample))], "scorers": scorers}
        else:
            fields = _spec_inputs(sample) | {
                "expectedTopic": sample.expected(TOPIC),
                "expectedActions": sample.expected(ACTIONS),
                "expectedOutcome": sample.expected(RESPONSE),
                "metrics": [check.scorer for check in sample.checks if check.scorer in METRICS],
                "customEvaluations": [_spec_comparison(each) for each in sample.checks if each.scorer == COMPARISON],
            }
        lines.append(f"  - {json.dumps(_given(fields))}")
    return write("Suite.yaml", "\n".join(lines) + "\n")


def upload_table(samples):
    """It has no place for metrics or comparisons."""
    rows = [
        {
            "Utterance": sample.utterance,
            "Expected Topic": sample.expected(TOPIC),
            "Expected Actions": _text(sample.expected(ACTIONS)),
            "Expected Response": sample.expected(RESPONSE),
            "Conversation History": json.dumps(sample.history) if sample.history else "",
            "Context Variable Shop": sample.shop,
        }
        for sample in samples
    ]
    return _table("Suite.csv", rows)
