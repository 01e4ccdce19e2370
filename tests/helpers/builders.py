"""Small inputs for the tests, written without the product's own writers."""

import json
import xml.etree.ElementTree as ET
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "fixtures" / "trail-shop"
NAMESPACE = "http://soap.sforce.com/2006/04/metadata"
SUITE = "Suite.aiEvaluationDefinition-meta.xml"
STUDIO_SUITE = "Suite.aiTestingDefinition-meta.xml"
GEAR_RENTAL = "force-app/main/default/aiEvaluationDefinitions/Gear_Rental.aiEvaluationDefinition-meta.xml"
TOPIC, ACTIONS, RESPONSE = "topic_sequence_match", "action_sequence_match", "bot_response_rating"
LATENCY = "output_latency_milliseconds"


def write(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content)
    path.write_bytes(text.encode(encoding))
    return name


def read(name):
    return Path(name).read_bytes().decode("utf-8-sig")


def tags(**values):
    texts = {tag: escape(str(value), {"\r": "&#13;"}) for tag, value in values.items() if value is not None}
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in texts.items())


def expect(name, value=None, label=None, more="", tag="expectation"):
    return f"<{tag}>{tags(name=name, expectedValue=value, label=label)}{more}</{tag}>"


def comparison(kind, operator, actual, expected, label=None):
    values = {"operator": operator, "actual": actual, "expected": expected}
    parameters = (
        tags(name=name, value=value, isReference=str(value.startswith("$.")).lower()) for name, value in values.items()
    )
    return expect(
        f"{kind}_comparison", label=label, more="".join(f"<parameter>{each}</parameter>" for each in parameters)
    )


def case(*checks, utterance="Is the canoe free?", number=None, inputs=""):
    lines = [*checks, f"<inputs>{inputs}{tags(utterance=utterance)}</inputs>", tags(number=number)]
    return "<testCase>\n" + "".join(f"    {line}\n" for line in lines if line) + "</testCase>\n"


def suite(*cases, root="AiEvaluationDefinition", **fields):
    header = tags(**{"name": "Suite", "subjectName": "Trail_Agent", "subjectType": "AGENT"} | fields)
    return f'<{root} xmlns="{NAMESPACE}">\n{header}\n{"".join(cases)}</{root}>\n'


def meaning(name):
    """A definition without what a round trip may change: the order of unlike elements, and of expectations."""

    def content(element):
        children = [content(child) for child in element if child.text != "false" or "isReference" not in child.tag]
        tag = element.tag.rpartition("}")[2]
        ordered = [child for child in children if child[0] in ("testCase", "conversationHistory", "inputs")]
        rest = sorted((child for child in children if child not in ordered), key=repr)
        return (tag, ordered, rest) if children else (tag, element.text or "")

    return content(ET.parse(name).getroot())


def texts(name, tag):
    return [element.text for element in ET.parse(name).iter(f"{{{NAMESPACE}}}{tag}")]


def row(name, score=None, result=None, expected=None, actual=None, **more):
    fields = {"name": name, "score": score, "result": result, "expectedValue": expected, "actualValue": actual}
    return {"status": "COMPLETED"} | {key: value for key, value in fields.items() if value is not None} | more


def result(*rows, utterance="Is the canoe free?", **more):
    return {"status": "COMPLETED", "inputs": {"utterance": utterance}, "testResults": list(rows)} | more


def run(*cases, **more):
    numbered = [{"testNumber": number} | each for number, each in enumerate(cases, 1)]
    return {"status": "COMPLETED", "subjectName": "Suite", "testCases": numbered} | more


PASSING = row(TOPIC, 1, "PASS", "Bookings", "Bookings")
FAILING = row(TOPIC, 0, "FAILURE", "Returns", "Bookings")
ERRORED = row(TOPIC, 0, "FAILURE", "Returns", status="ERROR", errorMessage="Agent call failed")


def checks_of(report):
    return [check for each in report["runs"] for one in each["cases"] for check in one["checks"]]


def verdicts(report):
    return [check["verdict"] for check in checks_of(report)]


def rules(report):
    return [finding["rule"] for finding in report["findings"]]
