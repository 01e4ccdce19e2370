"""Makes what the agent did the expected topic and actions of some cases."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aieval_meta.editing.accepting import NOUNS, Acceptance
from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.forms import form_by_name
from aieval_meta.formats.results.reading import read_results
from aieval_meta.jobs.accept_cases import Attempt, attempts_at, of_their_own_suite, what_the_agent_did
from aieval_meta.jobs.against_definition import against_path
from aieval_meta.jobs.arguments import Paths, given_paths, load_settings
from aieval_meta.jobs.declared_suites import project_root
from aieval_meta.jobs.latest import given_or_latest
from aieval_meta.jobs.placeholder_checks import score_with_placeholders
from aieval_meta.jobs.placeholders import placeholder_values, replacements_of
from aieval_meta.jobs.suite_edits import EditedSuite, Edits, finish_edits, open_suite
from aieval_meta.lint.engine import Linter
from aieval_meta.model.scorers import RESPONSE, RESPONSE_MATCH
from aieval_meta.project.discovery import Projects
from aieval_meta.scoring.joining import join_run
from aieval_meta.settings.column_map import team_map
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import STANDARD_STREAM, StrPath, display
from aieval_meta.support.words import quoted

Chosen = dict[int, list[Attempt]]  # by the number that was asked for


def accept(
    results: Paths | None = None,
    *,
    definition: StrPath | None = None,
    cases: Iterable[int],
    diff: bool = False,
    encoding: str | None = None,
    column_map: Mapping[str, str] | None = None,
    settings: StrPath | None = None,
) -> Edits:
    """Makes what the agent did the expected topic and actions. `cases` are numbers as `score` shows them.

    Without `results` it takes the project's latest `run`, and without `definition` it edits the project's suites.
    """
    numbers = sorted(set(cases))
    if not numbers:
        raise AievalError("No case was given. Name one by the number that `aieval-meta score` shows.")
    path = project_root(Path()) if definition is None else Path(definition)
    if path == STANDARD_STREAM:
        raise AievalError("Standard input cannot be edited. Name the file with --definition.")
    if form_by_name(path) in ("delimited", "workbook"):
        raise _table_refusal(display(path))
    team = load_settings(settings)
    # Rescored, so that an expected response which was reworded since the run is not said to fail.
    policy = team.policy._replace(rescore=True)
    headers = team_map(team, column_map)
    read = read_results(given_paths(given_or_latest(results)), encoding, column_map=headers)
    against = against_path(path, encoding, headers)
    warnings = list(read.warnings)
    attempts = []
    for run in read.runs:
        warnings += [f"{run.source} is incomplete. {reason}" for reason in run.unfinished]
        if suite := against.suite_of(run, warnings):
            restored = against.restore(run, warnings)
            scored = score_with_placeholders(restored, join_run(restored, suite), policy)
            attempts += [Attempt(run, suite, case) for case in scored.cases]

    if not path.is_dir():
        attempts = of_their_own_suite(attempts)
    by_file: dict[str, Chosen] = {}
    for number in numbers:
        repeats = attempts_at(number, attempts)
        by_file.setdefault(repeats[0].suite.path, {})[number] = repeats
    projects = Projects(True)
    suites, lines = [], []
    for chosen in by_file.values():
        edited, acceptance = _accept_in_file(chosen, projects, encoding)
        suites.append(edited)
        lines += acceptance.lines
        warnings += acceptance.warnings
    linter = Linter(projects, team.ignore, encoding)
    return finish_edits(suites, linter, write=not diff, changes=lines, warnings=dict.fromkeys(warnings))


def _table_refusal(name: str) -> AievalError:
    return AievalError(
        f"{name} is a table, which cannot be edited in place. Give the suite's XML or YAML file as --definition, "
        "or change the cells by hand."
    )


def _accept_in_file(chosen: Chosen, projects: Projects, encoding: str | None) -> tuple[EditedSuite, Acceptance]:
    first = next(iter(chosen.values()))[0]
    if first.suite.document.scorers_with_a_column is not None:
        raise _table_refusal(first.suite.path)
    file = open_suite(Path(first.suite.path), encoding)
    written = file.document.definition
    if written is None or written != first.suite.document.definition:
        raise AievalError(f"{first.suite.path} changed while it was being read. Try again.")
    acceptance = Acceptance(written, placeholder_values(written, replacements_of(first.suite, projects), first.run))
    for number, repeats in chosen.items():
        position = repeats[0].position
        assert position is not None
        title = _title(number, repeats[0].suite, position)
        for observed in what_the_agent_did(number, repeats):
            acceptance.accept(title, written.cases[position], observed)
        acceptance.warnings += _still_failing(title, repeats)
    return EditedSuite(file, file.edited(acceptance.changes)), acceptance


def _title(number: int, suite: DeclaredSuite, position: int) -> str:
    own_number, case = list(suite.definition.numbered_cases())[position]
    title = f"Case {number}"
    if utterance := case.inputs[0].utterance:
        title += f" {quoted(utterance)}"
    if own_number != number:
        title += f" (case {own_number} in the definition)"
    return title


def _still_failing(title: str, repeats: list[Attempt]) -> list[str]:
    warnings = []
    for attempt in repeats:
        for check in attempt.case.checks:
            if check.verdict != "fail" or check.advisory or check.scorer in NOUNS:
                continue
            if check.scorer in (RESPONSE, RESPONSE_MATCH):
                warnings.append(f"{title}: the expected response still fails. If it is wrong, reword it by hand.")
            else:
                warnings.append(f"{title}: {check.title} still fails. Only the topic and actions are accepted.")
    return warnings
