"""The edit engine: makes changes to a suite in its XML or YAML file, and leaves all other text as it is."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, Protocol

from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.intended import intended_suite
from aieval_meta.formats.definitions.loading import read_documents
from aieval_meta.formats.definitions.xml import XmlSource
from aieval_meta.formats.definitions.xml.editing import XmlEditor
from aieval_meta.formats.diffs import TextEdit, unified_diff
from aieval_meta.formats.forms import form_of
from aieval_meta.formats.splices import EditError, Splice, apply_splices
from aieval_meta.model.changes import Change, SaveAsUtf8
from aieval_meta.model.definition import Definition, Node
from aieval_meta.model.findings import Place
from aieval_meta.support.files import display


class Editor(Protocol):
    text: str

    def splices(self, old: Definition, new: Definition, changes: Sequence[Change]) -> list[Splice]: ...

    def comparable(self, definition: Definition) -> Definition:
        """Return the suite without what the format leaves to position or writes in only one way."""

    def encode(self, text: str) -> bytes: ...


class SuiteFile(NamedTuple):
    """A suite with the bytes that it was read from. To save edits, give both contents to `write_edits`."""

    path: Path
    data: bytes
    document: Document
    encoding: str | None = None  # as the user named it
    edits: tuple[TextEdit, ...] = ()  # since it was read

    @classmethod
    def read(cls, path: Path, data: bytes, encoding: str | None = None) -> "SuiteFile":
        return cls(path, data, read_documents(path, data, encoding)[0], encoding)

    def edited(self, changes: Sequence[Change]) -> "SuiteFile":
        """Makes all the changes, or raises EditError. The result has been read back, and is what they ask for."""
        try:
            return self._edited(changes)
        except EditError as error:
            raise EditError(error.place, error.message, error.hint, display(self.path)) from None

    def diff(self, edited: "SuiteFile") -> str:
        if edited.data == self.data:
            return ""
        edits = edited.edits[len(self.edits) :]
        return unified_diff(display(self.path), self._editor().text, edited._editor().text, edits)

    def _editor(self) -> Editor:
        source = self.document.source
        if isinstance(source, XmlSource):
            return XmlEditor(source)
        if form_of(self.path, self.data) != "yaml":
            raise EditError(Place(), "A table cannot be edited in place.", "Convert it to XML or YAML first.")
        from aieval_meta.formats.definitions.yaml.editing import YamlEditor  # loads PyYAML

        return YamlEditor(source, self.data)

    def _edited(self, changes: Sequence[Change]) -> "SuiteFile":
        old = self.document.definition
        if old is None:
            fault = self.document.faults[0]
            raise EditError(fault.place, fault.message, fault.hint)
        editor = self._editor()
        intended = intended_suite(old, changes, self.document.source)
        splices = editor.splices(old, intended, changes)
        result = self
        if any(isinstance(change, SaveAsUtf8) for change in changes):
            result = self.read(self.path, apply_splices(editor.text, splices).encode("utf-8"), "utf-8")
        elif splices:
            result = self.read(self.path, _spliced_bytes(editor, splices, self.data), self.encoding)
            result = result._replace(edits=(*self.edits, TextEdit(editor.text, splices)))
        self._check_result(result.document, editor, intended, changes)
        return result

    def _check_result(self, result: Document, editor: Editor, intended: Definition, changes: Sequence[Change]) -> None:
        source = self.document.source
        hint = "Make this change by hand."
        suspect: Node = intended
        if changes:
            suspect = changes[0].node
        difference = None
        if result.definition:
            difference = _first_difference(editor.comparable(intended), editor.comparable(result.definition), intended)
        if difference:
            suspect = difference[0]
        known = Counter(fault.rule for fault in self.document.faults)
        new_rules = Counter(fault.rule for fault in result.faults) - known
        old_messages = {fault.message for fault in self.document.faults}
        new_faults = [fault for fault in result.faults if fault.rule in new_rules]
        if new_faults:
            fault = min(new_faults, key=lambda each: each.message in old_messages)
            raise EditError(source.place(suspect, ""), f"The change would break the file: {fault.message}", hint)
        if difference:
            field = difference[1].replace("_", " ")
            message = f"This file cannot hold the change here: the {field} would read back differently."
            raise EditError(source.place(suspect, ""), message, hint)


def _spliced_bytes(editor: Editor, splices: list[Splice], original: bytes) -> bytes:
    try:
        if editor.encode(editor.text) == original:
            return editor.encode(apply_splices(editor.text, splices))
    except UnicodeError:
        pass
    place = Place(editor.text.count("\n", 0, splices[0].start) + 1)
    raise EditError(place, "The file's encoding cannot hold the edited text.", "Save the file as UTF-8.")


def _first_difference(intended: Node, found: Node, owner: Node) -> tuple[Node, str] | None:
    """Find the field that differs, and the nearest node around it that is already in the file."""
    if intended == found:
        return None
    if intended.origin is not None:
        owner = intended
    for (field, wanted), (_, got) in zip(intended.content(), found.content(), strict=True):
        if wanted == got:
            continue
        if isinstance(wanted, list):
            for one, other in zip_longest(wanted, got):
                if one is not None and other is not None and one != other:
                    return _first_difference(one, other, owner)
        return owner, field
    return None
