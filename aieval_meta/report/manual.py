"""The manuals of rules, scorers and table columns, for `explain`, SARIF and the docs."""

from textwrap import fill, indent

from aieval_meta.formats.definitions.columns import EXPECTED
from aieval_meta.formats.definitions.yaml.schema import spec_schema
from aieval_meta.lint.rule import Rule
from aieval_meta.lint.rules import GROUPS, RULES
from aieval_meta.model.definition import EVALUATION, TESTING
from aieval_meta.model.scorers import BY_NAME, SCALES, Scorer, scorer_name
from aieval_meta.report.terminal import aligned
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import suggest

_WIDTH = 100
_GENERATED = "`make docs` writes this page from the code. `aieval-meta explain NAME` shows the same text."
EVIDENCE = (
    "Evidence: [doc] Salesforce's documentation, [code] its code or WSDL, [seen] files from real orgs, "
    "[reported] practitioners' notes. What has no tag follows from the format or the source itself. Nothing was "
    "tried on an org."
)
_OTHER_COLUMNS = {
    "Metrics": "scorers without a value, with commas: coherence, conciseness",
    "Forbidden Actions": "actions that must not run, with commas or one on a line; * is any action",
    "Response Contains": "texts that the reply must have, one on a line; regex: starts a pattern",
    "Response Excludes": "texts that the reply must not have, likewise",
    "Tags": "names for choosing cases, with commas or one on a line; your own ID column is a tag too",
    "Conversation History": 'lines of User: Hi and Agent (Topic): Hello, or [{"role": "user", "message": "Hi"}]',
    "Context Variable NAME": "the variable's value",
    "Prompt Input NAME": "the value of a prompt template's input",
    "Expected Response 2": "a second check of the same kind",
    "Expected Topic Label": "a check's label",
    "Comparison 1 Type": "string or numeric; also Comparison 1 Label, Actual, Operator and Expected",
    "Scorer Type SCORER": "that scorer's scorerType in a Studio suite: OOTB, Standard or Custom",
    "Other Expectations": '[{"name": "my_scorer", "value": "Yes", "label": "Mine"}]',
    "Other Inputs": '[{"utterance": "Hi", "variables": [{"name": "Shop", "value": "7"}]}]',
    "Test Number": "the case's number, which also gives the order",
    "Position In Suite": "the order, where the numbers do not give it",
    "Suite Name": "the suite's label; also Suite Description, Suite Full Name and Suite API Name",
    "Subject Name": "the agent's API name; also Subject Type and Subject Version",
    "Untested In Agent": "what a row of coverage --draft is for; the row is skipped until it has an utterance",
    "Definition Type": f"{EVALUATION} or {TESTING}",
    "Row Memory": "what the row held when it was exported, for merge; leave it as it is, and blank in a new row",
}


def explain(name: str | None) -> str:
    if name is None:
        return _index()
    if name.strip().lower() == "columns":
        return _columns_text()
    if name.strip().lower() == "schema":
        return spec_schema()
    rule = RULES.get(name.strip().lower().replace("_", "-"))
    if rule and name not in BY_NAME:  # instruction-following is a rule, and instruction_following a scorer
        return f"{rule_text(rule)}\n\n{fill(EVIDENCE, _WIDTH)}\n"
    if scorer := BY_NAME.get(scorer_name(name)):
        return _scorer_text(scorer)
    hint = suggest(name, [*RULES, *BY_NAME, "columns", "schema"], "`aieval-meta explain` lists them.")
    raise AievalError(f"There is no rule or scorer {name}. {hint}")


def _index() -> str:
    lines = []
    for title, rules in GROUPS.items():
        lines += [f"Rules: {title.lower()}", *aligned([(rule.id, rule.severity, rule.summary) for rule in rules]), ""]
    lines += ["Scorers", *aligned([(scorer.name, f"passes: {scorer.passes}") for scorer in BY_NAME.values()])]
    lines += ["", "`aieval-meta explain NAME` tells more about one of them."]
    lines += ["`aieval-meta explain columns` lists the columns of a test table."]
    lines += ["`aieval-meta explain schema` prints the JSON Schema of a YAML spec.", ""]
    return "\n".join(lines)


def _columns_text() -> str:
    rows = [("Utterance", "what the user says")]
    rows += [(header, f"the expected value of {scorer}") for scorer, header in EXPECTED.items()]
    rows += _OTHER_COLUMNS.items()
    heading = "The columns of a test table. A row is a case, and a blank cell means no expectation."
    return "\n".join([heading, "", *aligned(rows), ""])


def _standing(rule: Rule) -> str:
    if rule.fixable:
        return f"{rule.severity}, fixable"
    return rule.severity


def _bad_heading(rule: Rule) -> str:
    if rule.example.setting:
        return f"Bad, {rule.example.setting}:"
    return "Bad:"


def rule_text(rule: Rule) -> str:
    _, bad, good = rule.example
    examples = f"{_bad_heading(rule)}\n{indent(bad, '    ')}\n\nGood:\n{indent(good, '    ')}"
    return f"{rule.id} ({_standing(rule)})\n\n{rule.summary}\n\n{fill(rule.reason, _WIDTH)}\n\n{examples}"


def rule_markdown(rule: Rule) -> str:
    _, bad, good = rule.example
    prose = f"**{_standing(rule).capitalize()}.** {rule.summary} {rule.reason}".replace("$", "\\$")
    return f"{prose}\n\n{_bad_heading(rule)}\n\n```\n{bad}\n```\n\nGood:\n\n```\n{good}\n```"


def _used_in(scorer: Scorer) -> str:
    if scorer.kind == "local":
        return "a spec, a table, a comment in XML, or [[checks]] in the settings. No org receives it"
    types: list[str] = []
    if scorer.in_evaluation == "documented":
        types.append(EVALUATION)
    elif scorer.in_evaluation == "enum":
        types.append(f"{EVALUATION} (undocumented)")
    if scorer.testing_subjects:
        types.append(f"{TESTING} ({', '.join(scorer.testing_subjects)})")
    return "; ".join(types)


def _scorer_facts(scorer: Scorer) -> dict[str, str]:
    threshold = f"passes on {scorer.passes}"
    if scorer.kind == "latency":
        threshold = scorer.passes
    return {
        "Also called": ", ".join((scorer.title, *scorer.aliases, *scorer.shown_as)),
        "Used in": _used_in(scorer),
        "Scale": SCALES[scorer.kind],
        "Threshold": threshold,
        "Meaning": scorer.meaning,
        "After a failure": scorer.advice,
    }


def _scorer_text(scorer: Scorer) -> str:
    facts = _scorer_facts(scorer).items()
    lines = (
        fill(text, _WIDTH, initial_indent=f"{label}:".ljust(17), subsequent_indent=" " * 17) for label, text in facts
    )
    return "\n".join([scorer.name, "", *lines, ""])


def rules_page() -> str:
    parts = ["# Rules", _GENERATED, EVIDENCE]
    for title, rules in GROUPS.items():
        parts += [f"## {title}", *(f"### {rule.id}\n\n{rule_markdown(rule)}" for rule in rules)]
    return "\n\n".join(parts) + "\n"


def scorers_page() -> str:
    parts = ["# Scorers", _GENERATED, "[Scoring](scoring.md) says how a scale is chosen and a verdict reached."]
    for scorer in BY_NAME.values():
        parts += [f"## {scorer.name}", "\n".join(f"- {label}: {text}" for label, text in _scorer_facts(scorer).items())]
    return "\n\n".join(parts) + "\n"
