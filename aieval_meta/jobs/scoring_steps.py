"""The steps of scoring, in order: find the definitions, ask the judge, give verdicts, decide the gate.

Definitions, the judge and known failures need modules that are slow to import, so each loads when it is asked for.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from aieval_meta.formats.results.reading import Results
from aieval_meta.jobs.settings.values import Settings
from aieval_meta.model.joined import JoinedCase, without_definition
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import Run
from aieval_meta.model.verdicts import Scorecard, ScoredRun
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.gate import make_scorecard
from aieval_meta.scoring.policy import ScorersSeen, pass_rate_hints

if TYPE_CHECKING:
    from aieval_meta.jobs.against_definition import AgainstDefinition
    from aieval_meta.judge.session import Judge


class ScoringSteps:
    def __init__(self, policy: Policy, update_known: bool) -> None:
        self._policy = policy
        self._decide: Callable[[list[ScoredRun], list[str], list[str]], Scorecard] = self._plain_gate
        if policy.known or policy.must_pass or policy.pass_if or update_known:
            from aieval_meta.jobs.gating import team_gating

            self._decide = team_gating(policy, update_known).decide
        self._definition: AgainstDefinition | None = None
        self._judge: Judge | None = None

    def check_against(self, definition: Path, encoding: str | None) -> None:
        from aieval_meta.jobs.against_definition import AgainstDefinition

        self._definition = AgainstDefinition(definition, encoding)

    def ask_judge(self, team: Settings) -> None:
        from aieval_meta.jobs.judging import team_judge

        self._judge = team_judge(team, self._policy.rescore)

    @property
    def input_files(self) -> list[Path]:
        files = []
        if self._definition:
            files += self._definition.suites.files
        if self._policy.known:
            files.append(Path(self._policy.known))
        return files

    def score(self, results: Results) -> Scorecard:
        policy, runs, warnings = self._policy, results.runs, list(results.warnings)
        if self._judge:
            runs, judge_warnings = self._judge.judge_runs([(run, self._own_cases(run)) for run in runs])
            warnings += judge_warnings
        if self._definition:
            scored, not_covered = self._definition.score(runs, policy, warnings)
        else:
            scored, not_covered = [score_run(run, policy) for run in runs], []
        warnings += ScorersSeen(scored, policy).warnings()
        warnings += pass_rate_hints(policy)
        return self._decide(scored, list(dict.fromkeys(warnings)), not_covered)

    def _plain_gate(self, runs: list[ScoredRun], warnings: list[str], not_covered: list[str]) -> Scorecard:
        return make_scorecard(runs, self._policy, warnings, not_covered)

    def _own_cases(self, run: Run) -> list[JoinedCase]:
        if self._definition:
            return self._definition.own_cases(run)
        return list(map(without_definition, run.test_cases))
