"""From scored runs to the gate, by what the team tolerates: known failures, retries, repeats and must-pass cases."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from aieval_meta.history.known_failures import KnownFailures
from aieval_meta.history.repeats import reduce_repeats
from aieval_meta.history.retries import join_retries
from aieval_meta.model.policy import Policy
from aieval_meta.model.verdicts import Scorecard, ScoredRun
from aieval_meta.scoring.gate import make_scorecard
from aieval_meta.scoring.must_pass import apply_must_pass, no_project
from aieval_meta.scoring.selectors import ProjectCases
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.words import listed


class Gating(NamedTuple):
    policy: Policy
    known: KnownFailures | None
    update_known: bool
    project: Callable[[], ProjectCases] = no_project  # where a must-pass selector of the settings is looked for
    other_runs: Sequence[ScoredRun] = ()  # those of which no case was selected

    def decide(
        self, runs: list[ScoredRun], warnings: Sequence[str], not_covered: Sequence[str]
    ) -> tuple[Scorecard, KnownFailures | None]:
        """The gate, and the known failures if --update-known has left them to be saved."""
        card = self._decide(runs, warnings, not_covered)
        if self.known is None or not self.update_known:
            return card, None
        if len(runners := sorted({run.run.runner.title for run in runs if run.cases})) > 1:
            raise AievalError(
                f"The runs are of different runners ({listed(runners)}), and a case may fail under only one. "
                "Give --update-known the runs of one runner."
            )
        # A failed gate can hide an unfinished run, and errors that would keep it from passing.
        if card.gate != "inconclusive" and not any(run.unfinished for run in runs):
            warnings = [*warnings, *self.known.update(card, runs)]
            updated = self._decide(runs, warnings, not_covered)
            if updated.gate != "inconclusive" or not updated.counts["error"]:
                return updated, self.known
        cause = "the gate is inconclusive"
        if card.gate != "inconclusive" or card.counts["error"] or any(run.unfinished for run in runs):
            cause = "some results are missing or errored"
        refusal = f"{display(self.known.file.path)} is not updated, because {cause}."
        return card._replace(warnings=[*card.warnings, refusal]), None

    def _decide(self, runs: list[ScoredRun], warnings: Sequence[str], not_covered: Sequence[str]) -> Scorecard:
        if self.known:
            runs, known_warnings, _ = self.known.mark(runs)
            warnings = [*warnings, *known_warnings]
        runs = join_retries(runs, self.policy.must_pass)
        if self.policy.pass_if:
            runs = reduce_repeats(runs, self.policy.pass_if)
        return apply_must_pass(make_scorecard(runs, self.policy, warnings, not_covered), self.project, self.other_runs)


def team_gating(policy: Policy, update_known: bool) -> Gating:
    if policy.known:
        return Gating(policy, KnownFailures(Path(policy.known), may_be_new=update_known), update_known)
    if update_known:
        raise AievalError("--update-known needs the file's name. Add --known known-failures.toml.")
    return Gating(policy, None, update_known)
