"""The manuals of rules and scorers, for `explain`, SARIF and the docs."""

from textwrap import fill, indent

from aieval_meta.lint.rule import Rule
from aieval_meta.lint.rules import GROUPS, RULES
from aieval_meta.model.scorers import BY_NAME, SCALES, SCORERS, Scorer, scorer_name
from aieval_meta.report.terminal import aligned
from aieval_meta.support.errors import AievalError
from aieval_meta.support.words import suggest

_WIDTH = 100
EVIDENCE = (
    "Evidence: [doc] Salesforce's documentation, [code] its code or WSDL, [seen] files from real orgs, "
    "[reported] practitioners' notes. Nothing was tried on an org."
)


def explain(name: str | None) -> str:
    if name is None:
        return _index()
    # instruction-following is a rule, and instruction_following a scorer.
    rule = None if name in BY_NAME else RULES.get(name.strip().lower().replace("_", "-"))
    if rule:
        return f"{rule_text(rule)}\n\n{fill(EVIDENCE, _WIDTH)}\n"
    if scorer := BY_NAME.get(scorer_name(name)):
        return _scorer_text(scorer)
    hint = suggest(name, [*RULES, *BY_NAME], "`aieval-meta explain` lists them.")
    raise AievalError(f"There is no rule or scorer {name}. {hint}")


def _index() -> str:
    lines = []
    for title, rules in GROUPS.items():
        lines += [f"Rules: {title.lower()}", *aligned([(rule.id, rule.severity, rule.summary) for rule in rules]), ""]
    lines += ["Scorers", *aligned([(scorer.name, f"passes: {scorer.passes}") for scorer in SCORERS])]
    return "\n".join([*lines, "", "`aieval-meta explain NAME` tells more about one of them.", ""])


def _standing(rule: Rule) -> str:
    return f"{rule.severity}, fixable" if rule.fixable else rule.severity


def _bad_heading(rule: Rule) -> str:
    return f"Bad, {rule.example.setting}:" if rule.example.setting else "Bad:"


def rule_text(rule: Rule) -> str:
    _, bad, good = rule.example
    examples = f"{_bad_heading(rule)}\n{indent(bad, '    ')}\n\nGood:\n{indent(good, '    ')}"
    return f"{rule.id} ({_standing(rule)})\n\n{rule.summary}\n\n{fill(rule.reason, _WIDTH)}\n\n{examples}"


def rule_markdown(rule: Rule) -> str:
    _, bad, good = rule.example
    prose = f"**{_standing(rule).capitalize()}.** {rule.summary} {rule.reason}".replace("$", "\\$")
    return f"{prose}\n\n{_bad_heading(rule)}\n\n```\n{bad}\n```\n\nGood:\n\n```\n{good}\n```"


def _scorer_text(scorer: Scorer) -> str:
    facts = {
        "Also called": ", ".join((scorer.title, *scorer.aliases, *scorer.shown_as)),
        "Scale": SCALES[scorer.kind],
        "Threshold": f"passes on {scorer.passes}" if scorer.kind != "latency" else scorer.passes,
        "Meaning": scorer.meaning,
        "After a failure": scorer.advice,
    }
    lines = (
        fill(text, _WIDTH, initial_indent=f"{label}:".ljust(17), subsequent_indent=" " * 17)
        for label, text in facts.items()
    )
    return "\n".join([scorer.name, "", *lines, ""])


def rules_page() -> str:
    parts = [
        "# Rules",
        "`make docs` writes this page from the rules' source. `aieval-meta explain RULE` shows the same "
        f"text.\n\n{EVIDENCE}",
    ]
    for title, rules in GROUPS.items():
        parts += [f"## {title}", *(f"### {rule.id}\n\n{rule_markdown(rule)}" for rule in rules)]
    return "\n\n".join(parts) + "\n"


def scorers_page() -> str:
    parts = [
        "# Scorers",
        "`make docs` writes this page from the scorer catalogue. `aieval-meta explain SCORER` shows the same "
        "text.\n[Scoring](scoring.md) says how a scale is chosen and a verdict reached.",
    ]
    for scorer in SCORERS:
        names = ", ".join((scorer.title, *(f"`{alias}`" for alias in scorer.aliases), *scorer.shown_as))
        facts = (
            f"- Also called: {names}\n- Scale: {SCALES[scorer.kind]}\n- Passes: {scorer.passes}\n- After a failure: "
            f"{scorer.advice}"
        )
        parts.append(f"## {scorer.name}\n\n{scorer.meaning}\n\n{facts}")
    return "\n\n".join(parts) + "\n"
