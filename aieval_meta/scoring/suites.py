"""Reads the definitions given with --definition, and finds each run's own among them."""

from pathlib import Path

from aieval_meta.formats.definitions.loading import find_definitions, read_definition_bytes, read_documents
from aieval_meta.model.definition import stem_of, type_by_file_name
from aieval_meta.model.results import Run
from aieval_meta.scoring.joining import DeclaredSuite, spaced
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.words import count, listed

# A suite that has one of these may have lost a check in the reading.
_UNSAFE = (
    "xml-syntax",
    "yaml-syntax",
    "table-syntax",
    "unknown-element",
    "doubled-element",
    "missing-element",
    "invalid-value",
    "unreadable-action-list",
    "doctype",
    "wrong-root",
)


class Suites:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        self.files = list(find_definitions(path)) if path.is_dir() else [path]
        self._read: dict[Path, list[DeclaredSuite]] = {}
        self._faults: dict[Path, str] = {}

    def suite_of(self, run: Run) -> DeclaredSuite | None:
        """None for a run that names no suite and has no case to go by; it has not finished in any case."""
        if not self._path.is_dir() and len(only := self._sound(self._path)) == 1:
            return only[0]
        name = (run.suite or "").casefold()
        for path in (path for path in self.files if stem_of(path.name).casefold() == name):
            self._sound(path)
        suites = [suite for path in self.files for suite in self._suites_in(path)]
        candidates = [suite for suite in suites if suite.api_name.casefold() == name]
        candidates = candidates or [
            suite for suite in suites if name and spaced(suite.definition.name).casefold() == name
        ]
        if not candidates and not run.test_cases:
            return None
        return self._best(run, candidates or suites, by_name=bool(candidates))

    def without_a_run(self, joined: list[DeclaredSuite]) -> list[str]:
        """Warns of the folder's other suites. Where it has metadata, its specs are taken to be sources of that."""
        metadata = [path for path in self.files if type_by_file_name(path.name)]
        ran = {suite.path for suite in joined}
        others = [stem_of(path.name) for path in metadata or self.files if display(path) not in ran]
        if not others:
            return []
        return [
            f"{display(self._path)} has {count(len(others), 'suite')} with no run here, which the gate does not "
            f"cover: {listed(others)}."
        ]

    def _best(self, run: Run, suites: list[DeclaredSuite], by_name: bool) -> DeclaredSuite:
        """The one whose utterances are most like the run's. The metadata beats a spec, because it is what ran."""
        asked = {spaced(case.inputs.utterance) for case in run.test_cases}

        def rank(suite: DeclaredSuite) -> tuple[float, bool]:
            declared = {spaced(inputs.utterance) for case in suite.definition.cases for inputs in case.inputs}
            return len(asked & declared) / max(len(asked | declared), 1), type_by_file_name(suite.path) is not None

        ranks = list(map(rank, suites))
        top = max(ranks, default=(0.0, False))
        best = [suite for suite, each in zip(suites, ranks, strict=True) if each == top]
        subject = f"{run.source}: {f'the suite {run.suite}' if run.suite else 'its suite'}"
        nothing_to_go_by = asked == {""} and not run.suite and not self._faults
        if not best or not (by_name or top[0] or nothing_to_go_by):
            raise AievalError(" ".join([f"{subject} is not in {display(self._path)}.", *self._faults.values()]))
        if len(best) > 1:
            raise AievalError(
                f"{subject} could be any of {listed(each.path for each in best)}. Name its file with --definition."
            )
        return best[0]

    def _sound(self, path: Path) -> list[DeclaredSuite]:
        suites = self._suites_in(path)
        if path in self._faults:
            raise AievalError(f"{self._faults[path]} Mend what `aieval-meta validate` finds there.")
        return suites

    def _suites_in(self, path: Path) -> list[DeclaredSuite]:
        if path not in self._read:
            documents = read_documents(path, read_definition_bytes(path), self._encoding)
            faults = [
                fault
                for each in documents
                for fault in each.faults
                if fault.rule in _UNSAFE and fault.severity != "warning"
            ]
            if faults:
                self._faults[path] = (
                    f"{display(path)}:{faults[0].place.cell or faults[0].place.line}: {faults[0].message}"
                )
            self._read[path] = [
                DeclaredSuite(display(path), each.api_name or stem_of(path.name), each.definition, each)
                for each in documents
                if each.definition and not faults
            ]
        return self._read[path]
