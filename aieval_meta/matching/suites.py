"""Which suite a run is of. Studio's results and downloads have no suite name, so they go by what their cases ask."""

import os
from collections import Counter
from collections.abc import Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple

from aieval_meta.matching.keys import CaseKey, key_of_declared, key_of_result, question_of
from aieval_meta.model.definition import Definition
from aieval_meta.model.results import CaseResult, Run
from aieval_meta.model.verdicts import ScoredRun

Questions = frozenset[Hashable]


class SuiteKey(NamedTuple):
    name: str | None
    questions: Questions
    agents: frozenset[str] = frozenset()  # those that answered, where the run says


def key_of_run(run: Run) -> SuiteKey:
    questions = {_question(key_of_result(case._replace(test_results=()), run.runner)) for case in run.test_cases}
    return SuiteKey(run.suite, frozenset(questions), frozenset(run.agents))


def questions_of(definition: Definition) -> Questions:
    return frozenset(_question(key_of_declared(case, None)) for case in definition.cases)


def _question(key: CaseKey) -> Hashable:
    """Empty where a run records nothing."""
    return question_of(key.inputs) or key.test_id or ""


class QuestionIndex:
    """Finds the suites that are like a run, without a look at those that share no question with it."""

    def __init__(self, suites: Sequence[Questions]) -> None:
        self._sizes = list(map(len, suites))
        self._asked_in: dict[Hashable, list[int]] = {}
        for number, questions in enumerate(suites):
            for question in questions:
                self._asked_in.setdefault(question, []).append(number)

    def likenesses(self, questions: Questions) -> dict[int, float]:
        """By the suite's place: its share of all their questions that both ask. Left out where that is 0."""
        in_common: Counter[int] = Counter()
        for question in questions:
            in_common.update(self._asked_in.get(question, ()))
        size = len(questions)
        return {number: common / (size + self._sizes[number] - common) for number, common in in_common.items()}


def suite_numbers(runs: Sequence[ScoredRun]) -> list[int | None]:
    """As `group_runs`, with the suite's name from the definition where the run lacks it."""
    if len(runs) == 1:
        return [0]
    keys = []
    for run in runs:
        key = key_of_run(run.run)
        if run.suite_is_known:
            key = key._replace(name=run.suite)
        keys.append(key)
    return group_runs(keys)


def group_runs(runs: Sequence[SuiteKey]) -> list[int | None]:
    """A suite number for each run. None for a run with neither a name nor cases, which may be of any suite."""
    suites = _Suites()
    numbers: dict[int, int] = {}
    for place, run in enumerate(runs):
        if run.name:
            numbers[place] = suites.add(run)
    for place, run in enumerate(runs):
        if not run.name and run.questions:
            numbers[place] = suites.add(run)
    return [numbers.get(place) for place in range(len(runs))]


def group_sides(before: Sequence[SuiteKey], after: Sequence[SuiteKey]) -> list[int | None]:
    """As `group_runs`, for a comparison. Agents may differ between its sides, so they count only within one."""
    runs = [*before, *after]
    with_agents = group_runs(runs)
    without_agents = group_runs([run._replace(agents=frozenset()) for run in runs])
    for side in (slice(len(before)), slice(len(before), None)):
        pairs = set(zip(without_agents[side], with_agents[side], strict=True))
        if len(pairs) > len(set(without_agents[side])):
            return with_agents
    return without_agents


def is_same_run(one: Run, other: Run) -> bool:
    """Return True for one run that was given twice: as the same file, a copy, or in another stored form."""
    facts = [(one.suite, other.suite), (one.agents, other.agents), (one.agent_version, other.agent_version)]
    if any(mine and theirs and mine != theirs for mine, theirs in facts):
        return False
    if one.run_id and other.run_id:
        return one.run_id == other.run_id and _have_same_results(one, other)
    if one.start_time != other.start_time:
        return False
    # Two runs of a steady agent can have equal results, so those alone do not show a copy.
    could_be_copy = _has_time_or_session(one) or os.path.realpath(one.source) == os.path.realpath(other.source)
    return could_be_copy and _have_same_results(one, other)


def _have_same_results(one: Run, other: Run) -> bool:
    """Compare the fingerprints, and what they leave out because not every shape records it."""
    if len(one.test_cases) != len(other.test_cases) or one.fingerprint != other.fingerprint:
        return False
    by_number = attrgetter("test_number")
    for mine, theirs in zip(
        sorted(one.test_cases, key=by_number), sorted(other.test_cases, key=by_number), strict=True
    ):
        inputs = zip(key_of_result(mine, one.runner).inputs, key_of_result(theirs, other.runner).inputs, strict=True)
        if any(a is not None and b is not None and a != b for a, b in inputs):
            return False
        if _platform_verdicts(mine) != _platform_verdicts(theirs):
            return False
    return True


def _platform_verdicts(case: CaseResult) -> Hashable:
    rows = frozenset((row.scorer, row.platform_verdict, row.errored) for row in case.test_results if not row.added_by)
    return case.errored, rows


def _has_time_or_session(run: Run) -> bool:
    return bool(run.start_time) or any(case.start_time or case.generated_data.session_id for case in run.test_cases)


class _Suites:
    def __init__(self) -> None:
        self._by_name: dict[str, int] = {}
        self._without_name: dict[SuiteKey, int] = {}
        self._agents: list[set[str]] = []
        self._questions: list[set[Hashable]] = []
        self._asked_in: dict[Hashable, list[int]] = {}

    def add(self, run: SuiteKey) -> int:
        if run.name:
            number = self._by_name.setdefault(run.name.casefold(), len(self._questions))
        elif run in self._without_name:
            number = self._without_name[run]
        else:
            number = self._without_name[run] = self._most_alike(run.questions, run.agents)
        if number == len(self._questions):
            self._questions.append(set())
            self._agents.append(set())
        self._agents[number] |= run.agents
        for question in run.questions - self._questions[number]:
            self._questions[number].add(question)
            self._asked_in.setdefault(question, []).append(number)
        return number

    def _most_alike(self, questions: Questions, agents: frozenset[str]) -> int:
        """The one suite that shares half of its questions, or of the run's. Otherwise, a new suite."""
        in_common: Counter[int] = Counter()
        for question in questions:
            in_common.update(self._asked_in.get(question, ()))
        shares = {}
        for number, common in in_common.items():
            if agents and self._agents[number] and agents.isdisjoint(self._agents[number]):
                continue  # a suite tests one agent, and teams ask several agents the same questions
            size = len(self._questions[number])
            if 2 * common >= min(len(questions), size):
                shares[number] = common / (len(questions) + size - common)
        top = max(shares.values(), default=None)
        best = [number for number, share in shares.items() if share == top]
        if len(best) == 1:
            return best[0]
        return len(self._questions)
