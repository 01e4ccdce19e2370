"""Every rule, a module for each part of a suite."""

from aieval_meta.lint.rule import Rule
from aieval_meta.lint.rules import (
    cases,
    comparisons,
    expectations,
    local_checks,
    names,
    specs,
    structure,
    studio,
    suite,
)

GROUPS = {
    title: [each for each in vars(module).values() if isinstance(each, Rule)]
    for title, module in {
        "Files": structure,
        "YAML specs": specs,
        "The suite": suite,
        "Cases and inputs": cases,
        "Expectations and scorers": expectations,
        "Studio suites": studio,
        "Comparisons": comparisons,
        "Local checks": local_checks,
        "Names in the project": names,
    }.items()
}
RULES = {each.id: each for group in GROUPS.values() for each in group}
