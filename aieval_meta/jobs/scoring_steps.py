"""The steps of scoring, in order: find the definitions, ask the judge, give verdicts, decide the gate.

Reading definitions and calling a judge need libraries that are slow to import, so each loads when it is asked for.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.results.reading import Results
from aieval_meta.jobs.settings.values import Settings
from aieval_meta.model.joined import JoinedCase, without_definition
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.declared import score_joined_run
from aieval_meta.scoring.gate import make_scorecard
from aieval_meta.scoring.joining import join_run, join_warnings
from aieval_meta.scoring.policy import ScorersSeen
from aieval_meta.support.words import count, listed

if TYPE_CHECKING:
    from aieval_meta.jobs.declared_suites import DeclaredSuites
    from aieval_meta.judge.session import Judge


class ScoringSteps:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._suites: DeclaredSuites | None = None
        self._judge: Judge | None = None

    def check_against(self, definition: Path, encoding: str | None) -> None:
        from aieval_meta.jobs.declared_suites import DeclaredSuites

        self._suites = DeclaredSuites(definition, encoding)

    def ask_judge(self, team: Settings) -> None:
        from aieval_meta.jobs.judging import team_judge

        self._judge = team_judge(team, self._policy.rescore)

    @property
    def definition_files(self) -> list[Path]:
        return self._suites.files if self._suites else []

    def score(self, results: Results) -> Scorecard:
        policy, runs, warnings = self._policy, results.runs, list(results.warnings)
        suites = [self._suites.suite_of(run) if self._suites else None for run in runs]
        if self._judge:
            joined_runs = [(run, _own_cases(run, suite)) for run, suite in zip(runs, suites, strict=True)]
            runs, judge_warnings = self._judge.judge_runs(joined_runs)
            warnings += judge_warnings
        scored = []
        for run, suite in zip(runs, suites, strict=True):
            if suite is None:
                scored.append(score_run(run, policy))
                continue
            joined = join_run(run, suite)
            warnings += join_warnings(joined, policy.rescore)
            scored.append(score_joined_run(run, joined, policy))
        not_covered = []
        if self._suites:
            not_covered = self._suites.without_a_run([suite for suite in suites if suite])
            if not_covered:
                warnings.append(
                    f"{self._suites.name} has {count(len(not_covered), 'suite')} with no run here, which the gate does "
                    f"not cover: {listed(not_covered)}."
                )
        warnings += ScorersSeen(scored, policy).warnings()
        return make_scorecard(scored, policy, list(dict.fromkeys(warnings)), not_covered)


def _own_cases(run: Run, suite: DeclaredSuite | None) -> list[JoinedCase]:
    if suite is None:
        return list(map(without_definition, run.test_cases))
    return [case for case in join_run(run, suite).cases if case.recorded]
