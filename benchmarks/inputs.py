"""Seeded inputs for the benchmarks, shaped like real suites and results."""

import json
import random
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

EXAMPLE = Path(__file__).parents[1] / "fixtures" / "trail-shop"
TOPICS = {"Bookings": ["Find_Gear", "Book_Gear"], "Returns": ["Start_Return"], "Shop_Info": ["Get_Hours"]}
WORDS = "the a canoe tent stove is free on Saturday can I book return it's for two days and what does that cost café"
METRICS = ("coherence", "completeness", "output_latency_milliseconds")


def sentence(rng, length):
    return " ".join(rng.choices(WORDS.split(), k=length))


def plan(number):
    """The same case, for the definition and for its result."""
    rng = random.Random(number)
    topic = rng.choice(list(TOPICS))
    return rng, f"{sentence(rng, 12)} ({number})?", topic, TOPICS[topic], sentence(rng, 16)


def element(tag, content, depth):
    indent = "    " * depth
    if isinstance(content, str):
        text = escape(content, {"'": "&apos;"})
        return f"{indent}<{tag}>{text}</{tag}>\n"
    return f"{indent}<{tag}>\n{''.join(element(*child, depth + 1) for child in content)}{indent}</{tag}>\n"


def case_xml(number, seed):
    rng, utterance, topic, actions, expected = plan(seed)
    values = {"topic_sequence_match": topic, "action_sequence_match": str(actions), "bot_response_rating": expected}
    children = [("expectation", [("expectedValue", value), ("name", name)]) for name, value in values.items()]
    if seed % 10 == 0:
        path = f"$.generatedData.invokedActions[*][?(@.function.name == '{actions[0]}')].function.input.days"
        parameters = [("false", "operator", "equals"), ("true", "actual", path), ("false", "expected", "2")]
        tags = ("isReference", "name", "value")
        listed = [("parameter", list(zip(tags, each, strict=True))) for each in parameters]
        children.append(("expectation", [("label", "days"), ("name", "numeric_comparison"), *listed]))
    children += [("expectation", [("name", name)]) for name in METRICS]
    inputs = [("contextVariable", [("variableName", "ShopCode"), ("variableValue", "007")])] if seed % 3 == 0 else []
    if seed % 5 == 0:
        inputs.append(("conversationHistory", [("index", "0"), ("message", sentence(rng, 8)), ("role", "user")]))
        turn = [("index", "1"), ("message", sentence(rng, 14)), ("role", "agent"), ("topic", topic)]
        inputs.append(("conversationHistory", turn))
    return element("testCase", [*children, ("inputs", [*inputs, ("utterance", utterance)]), ("number", str(number))], 1)


def write_suite(path, size, first=1):
    return write_cases(path, [case_xml(number, first + number - 1) for number in range(1, size + 1)])


def write_cases(path, cases):
    header = {"name": "Bench", "subjectName": "Trail_Agent", "subjectType": "AGENT", "subjectVersion": "v1"}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<AiEvaluationDefinition xmlns="http://soap.sforce.com/2006/04/metadata">\n'
        + "".join(element(tag, text, 1) for tag, text in header.items())
        + "".join(cases)
        + "</AiEvaluationDefinition>\n",
        encoding="utf-8",
    )
    return path


def write_checked_suite(path, size):
    """The same suite with tags and local checks in each case. One case in two has the tag `even`."""
    cases = []
    for number in range(1, size + 1):
        comment = f"""<!-- aieval-meta:
            tags: [id-{number}, {"odd" if number % 2 else "even"}]
            forbiddenActions: [Start_Return]
            responseContains: [canoe]
            responseExcludes: ['regex:\\w+__c', 'booking {number}'] -->"""
        cases.append(case_xml(number, number).replace("<testCase>", f"<testCase>\n        {comment}"))
    return write_cases(path, cases)


def write_project(folder, suites, size):
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("results", "aiEvaluationDefinitions", "*.csv"))
    tests = folder / "force-app" / "main" / "default" / "aiEvaluationDefinitions"
    for index in range(suites):
        write_suite(tests / f"Suite_{index}.aiEvaluationDefinition-meta.xml", size, index * size + 1)
    return folder


def case_result(number):
    """As the API sends it, escaped. One case in ten fails."""
    rng, utterance, topic, actions, expected = plan(number)
    reply, fails = sentence(rng, 40), number % 10 == 3
    times = {"startTime": "2026-11-18T09:00:00Z", "endTime": "2026-11-18T09:00:04Z", "status": "COMPLETED"}
    calls = [[{"function": {"name": name, "input": {"days": 2}, "output": {"text": reply}}} for name in actions]]

    def escaped(text):
        return text.replace("'", "&#39;").replace('"', "&quot;")

    def row(name, score, passes, **texts):
        result = {} if passes is None else {"result": "PASS" if passes else "FAILURE"}
        fields = {"name": name, "metricLabel": name, "score": score, "errorCode": 0}
        return fields | result | times | {key: escaped(text) for key, text in texts.items()}

    actual = "Off_Topic" if fails else topic
    rows = [
        row("topic_assertion", int(not fails), not fails, expectedValue=topic, actualValue=actual),
        row("actions_assertion", 1, True, expectedValue=str(actions), actualValue=str(actions)),
        row("output_validation", 1 if fails else 4, not fails, expectedValue=expected, actualValue=reply),
        row("coherence", 4, True, metricExplainability=sentence(rng, 25)),
        row("completeness", 5, True, metricExplainability=sentence(rng, 25)),
        row("output_latency_milliseconds", rng.randrange(900, 9000), None),
    ]
    generated = {
        "topic": actual,
        "actionsSequence": str(actions),
        "outcome": reply,
        "invokedActions": json.dumps(calls),
    }
    return times | {
        "testNumber": number,
        "inputs": {"utterance": escaped(utterance)},
        "generatedData": {key: escaped(text) for key, text in generated.items()},
        "testResults": rows,
    }


def write_results(path, size):
    return write_run(path, [case_result(number) for number in range(1, size + 1)])


def write_small_results(path, size):
    """A topic check and nothing else, so that the work for each case shows."""
    cases = []
    for number in range(1, size + 1):
        case = case_result(number)
        cases.append(case | {"generatedData": {}, "testResults": case["testResults"][:1]})
    return write_run(path, cases)


def write_run(path, cases):
    run = {"status": "COMPLETED", "startTime": "2026-11-18T09:00:00Z", "endTime": "2026-11-18T09:20:00Z"}
    run |= {"subjectName": "Bench", "testCases": cases}
    path.write_text(json.dumps(run, ensure_ascii=False, indent=2), encoding="utf-8")
    return path


def write_session(folder, size):
    """As `sf agent preview` saves it, with a turn for each case of a suite of that size."""
    (folder / "traces").mkdir(parents=True)
    messages = []
    for number in range(1, size + 1):
        rng, utterance, topic, actions, _ = plan(number)
        reply, plan_id = sentence(rng, 40), f"plan-{number}"
        steps = [{"type": "UpdateTopicStep", "topic": topic}, {"type": "LLMStep", "prompt": sentence(rng, 400)}]
        for name in actions:
            steps.append({"type": "FunctionStep", "function": {"name": name, "input": {"days": 2}, "output": {}}})
        steps.append({"type": "PlannerResponseStep", "message": reply})
        trace = {"type": "PlanSuccessResponse", "planId": plan_id, "plan": steps}
        (folder / "traces" / f"{plan_id}.json").write_text(json.dumps(trace), encoding="utf-8")
        messages.append({"role": "user", "text": utterance})
        messages.append({"role": "agent", "text": reply, "raw": [{"planId": plan_id}]})
    (folder / "transcript.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in messages), encoding="utf-8")
    metadata = {"sessionId": "bench", "agentId": "Trail_Agent", "mockMode": "Live Test"}
    (folder / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")
    return folder


def write_alike(folder, size, told_apart_by):
    """A suite and two runs in which every case has one utterance. Their numbers differ, so that they tell nothing."""
    _, utterance, topic, actions, _ = plan(1)
    declared, results = [], []
    for number in range(1, size + 1):
        result, expected, inputs = case_result(1), "Says that it is free", [("utterance", utterance)]
        if told_apart_by == "expectations":
            expected += f" at shop {number}"
        if told_apart_by == "variables":
            inputs.insert(0, ("contextVariable", [("variableName", "ShopCode"), ("variableValue", str(number))]))
            result["inputs"]["contextVariables"] = {"ShopCode": str(number)}
        result["testResults"][2]["expectedValue"] = expected
        values = {"topic_sequence_match": topic, "action_sequence_match": str(actions), "bot_response_rating": expected}
        children = [("expectation", [("expectedValue", value), ("name", name)]) for name, value in values.items()]
        children += [("expectation", [("name", name)]) for name in METRICS]
        declared.append(element("testCase", [*children, ("inputs", inputs), ("number", str(number))], 1))
        results.append(result)
    paths = [write_cases(folder / "Bench.aiEvaluationDefinition-meta.xml", declared)]
    for name, first in (("old.json", size + 1), ("new.json", 2 * size + 1)):
        results.reverse()
        numbered = [result | {"testNumber": number} for number, result in enumerate(results, first)]
        paths.append(write_run(folder / name, numbered))
    return paths
