"""Saves runs with their placeholders back in them, since a value may be a secret."""

from typing import NamedTuple

from aieval_meta.jobs.run.local_checks import with_reply_notes
from aieval_meta.model.org_run import OrgRun
from aieval_meta.org.run_folder import RunFolder
from aieval_meta.org.suite import SuiteToRun, without_values
from aieval_meta.suites.placeholders import with_placeholders


class FolderSaver(NamedTuple):
    """The `Saver` that runners get."""

    folder: RunFolder
    suites: list[SuiteToRun]

    def save(self, run: OrgRun, result: str | None) -> None:
        if result is not None:
            result = self.with_placeholders(run, result)
        self.save_as_it_is(run, result)

    def with_placeholders(self, run: OrgRun, result: str) -> str:
        suite = next(suite for suite in self.suites if suite.name == run.suite)
        restored = with_placeholders(result, suite.with_all_checks, suite.values)
        return with_reply_notes(restored, result, run, suite.declared, suite.values)

    def save_as_it_is(self, run: OrgRun, result: str | None) -> None:
        if run.trouble:
            run = run._replace(trouble=without_values(run.trouble, self.suites))
        self.folder.save(run, result)

    def result_of(self, run: OrgRun) -> str | None:
        return self.folder.result_of(run)
