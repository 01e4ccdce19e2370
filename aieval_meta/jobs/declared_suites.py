"""Reads the definitions given with --definition, and finds each run's own among them."""

from functools import cached_property
from pathlib import Path

from aieval_meta.formats.definitions.declared import DeclaredSuite
from aieval_meta.formats.definitions.loading import find_definitions, read_definition_bytes, read_documents
from aieval_meta.formats.definitions.table.labels import read_labels
from aieval_meta.formats.forms import form_by_name
from aieval_meta.formats.tables.sheet import ColumnMap
from aieval_meta.matching.suites import QuestionIndex, key_of_run, questions_of
from aieval_meta.model.definition import stem_of, type_by_file_name
from aieval_meta.model.results import Run
from aieval_meta.project.discovery import Projects
from aieval_meta.project.sfdx import PROJECT_FILE
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, find_upward, walk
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
_SAME_SUITE = 0.5  # the share of their utterances that two files have in common


class DeclaredSuites:
    def __init__(self, path: Path, encoding: str | None, column_map: ColumnMap | None = None) -> None:
        self.name = display(path)
        self._path = path
        self._encoding = encoding
        self._column_map = column_map
        self._read: dict[Path, list[DeclaredSuite]] = {}
        self._faults: dict[Path, str] = {}
        self.projects = Projects(True)
        self.files = [path]
        if path.is_dir():
            deployed = [file for file in find_definitions(path) if not self.projects.skips(file)]
            self.files = [*deployed, *_test_tables(path, encoding, column_map)]

    def about_ignored(self) -> list[str]:
        ignored = self.projects.ignored
        if not ignored:
            return []
        return [f"{count(len(ignored), 'file')} ignored by .forceignore: {listed(map(display, ignored), 3)}."]

    def readable(self) -> tuple[list[DeclaredSuite], list[str]]:
        """The suites that can be read whole, and what is wrong with the others."""
        return self._all, list(self._faults.values())

    def suite_of(self, run: Run) -> DeclaredSuite | None:
        """None for a run that names no suite and has no case to go by; it has not finished in any case."""
        if not self._path.is_dir() and len(only := self._sound(self._path)) == 1:
            return only[0]
        if named := self._named(run.suite):
            return self._most_alike(run, named, by_name=True)
        if not run.test_cases:
            return None
        return self._most_alike(run, self._all, by_name=False)

    def is_only_alike(self, run: Run, suite: DeclaredSuite) -> bool:
        """Whether a folder gave this metadata for a run of another name. A spec or a table may have any name."""
        if not run.suite or not self._path.is_dir() or not type_by_file_name(suite.path):
            return False
        return not self._named(run.suite)

    def without_a_run(self, joined: list[DeclaredSuite]) -> list[str]:
        """The names of the other suites. A spec or table that metadata was made from is no suite of its own."""
        ran = {suite.api_name.casefold() for suite in joined}
        metadata = [path for path in self.files if type_by_file_name(path.name)]
        names = [stem_of(path.name) for path in metadata]
        sources = [path for path in self.files if not type_by_file_name(path.name)]
        in_metadata = []
        if sources:
            for path in metadata:
                in_metadata += [questions_of(suite.definition) for suite in self._suites_in(path)]
        index = QuestionIndex(in_metadata)
        for path in sources:
            if not self._suites_in(path):
                names.append(stem_of(path.name))
            for suite in self._suites_in(path):
                questions = questions_of(suite.definition)
                if not any(share >= _SAME_SUITE for share in index.likenesses(questions).values()):
                    names.append(suite.api_name)
        return [name for name in dict.fromkeys(names) if name.casefold() not in ran]

    def _named(self, name: str | None) -> list[DeclaredSuite]:
        """By the file's name, a sheet's title, or else the suite's label."""
        if not name:
            return []
        name = name.casefold()
        named = []
        for path in self._files_by_stem.get(name, ()):
            named += self._sound(path)
        if named:
            return named
        named = [suite for suite in self._all if suite.api_name.casefold() == name]
        return named or [suite for suite in self._all if (suite.definition.name or "").strip().casefold() == name]

    def _most_alike(self, run: Run, suites: list[DeclaredSuite], by_name: bool) -> DeclaredSuite:
        if by_name and len(suites) == 1:
            return suites[0]
        asked = key_of_run(run).questions
        if by_name:
            shares = _index_of(suites).likenesses(asked)
        else:
            shares = self._index_of_all.likenesses(asked)
        top = max(shares.values(), default=0)
        best = suites
        if top:
            best = [suites[number] for number in sorted(shares) if shares[number] == top]
        nearest = max(map(_nearness_to_org, best), default=0)
        best = [suite for suite in best if _nearness_to_org(suite) == nearest]
        subject = f"{run.source}: its suite"
        if run.suite:
            subject = f"{run.source}: the suite {run.suite}"
        nothing_to_go_by = asked == {""} and not run.suite and not self._faults
        if not best or not (by_name or top or nothing_to_go_by):
            raise AievalError(
                " ".join([f"{subject} is not in {self.name}.", *self._faults.values(), *self.about_ignored()])
            )
        if len(best) > 1:
            raise AievalError(
                f"{subject} could be any of {listed(each.path for each in best)}. Name its file with --definition."
            )
        return best[0]

    @cached_property
    def _files_by_stem(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for path in self.files:
            files.setdefault(stem_of(path.name).casefold(), []).append(path)
        return files

    @cached_property
    def _index_of_all(self) -> QuestionIndex:
        return _index_of(self._all)

    @cached_property
    def _all(self) -> list[DeclaredSuite]:
        return [suite for path in self.files for suite in self._suites_in(path)]

    def _sound(self, path: Path) -> list[DeclaredSuite]:
        suites = self._suites_in(path)
        if path in self._faults:
            raise AievalError(f"{self._faults[path]} Fix what `aieval-meta validate` finds there.")
        return suites

    def _suites_in(self, path: Path) -> list[DeclaredSuite]:
        if path not in self._read:
            self._read[path] = self._read_suites(path)
        return self._read[path]

    def _read_suites(self, path: Path) -> list[DeclaredSuite]:
        documents = read_documents(path, read_definition_bytes(path), self._encoding, self._column_map)
        suites = []
        for document in documents:
            for fault in document.faults:
                if fault.rule in _UNSAFE and fault.severity != "warning":
                    self._faults[path] = f"{display(path)}:{fault.place.cell or fault.place.line}: {fault.message}"
                    if "--map" in fault.hint:
                        self._faults[path] += f" {fault.hint}"
                    return []
            if document.definition:
                # A sheet from outside goes with the project here.
                if document.columns and (index := self.projects.index_for(path) or self.projects.index_for(Path())):
                    read_labels(document, index.possible_agents(document.definition))
                api_name = document.api_name or stem_of(path.name)
                suites.append(DeclaredSuite(display(path), api_name, document.definition, document))
        return suites


def project_root(folder: Path) -> Path:
    """The SFDX project that holds the folder, or else the folder itself."""
    root = folder
    if project_file := find_upward(PROJECT_FILE, folder):
        root = project_file.parent
    if root == Path.cwd():
        return Path()
    return root


def _index_of(suites: list[DeclaredSuite]) -> QuestionIndex:
    return QuestionIndex([questions_of(suite.definition) for suite in suites])


def _nearness_to_org(suite: DeclaredSuite) -> int:
    """Among equals the metadata wins, because it is what ran. A spec is nearer to it than a table."""
    if type_by_file_name(suite.path):
        return 2
    if suite.document.scorers_with_a_column is None:
        return 1
    return 0


def _test_tables(folder: Path, encoding: str | None, column_map: ColumnMap | None = None) -> list[Path]:
    tables = [path for path in walk(folder) if form_by_name(path) in ("delimited", "workbook")]
    if not tables:
        return []
    from aieval_meta.formats.table_kinds import is_test_table

    return [path for path in tables if is_test_table(path, read_definition_bytes(path), encoding, column_map)]
