"""Finds definition files in a folder, and hands each to the reader of its form."""

import re
from collections.abc import Iterator
from pathlib import Path

from aieval_meta.formats.definitions.document import Document, refused
from aieval_meta.formats.definitions.xml import read_definition_xml
from aieval_meta.formats.forms import RECORD_ROOTS, ascii_start, form_by_name, form_of
from aieval_meta.formats.xml.parsing import XmlFile
from aieval_meta.model.definition import FILE_SUFFIXES, type_by_file_name
from aieval_meta.model.findings import Fault, Place
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, read_bytes, read_start, walk
from aieval_meta.support.limits import MAX_DEFINITION_BYTES, MAX_FILE_BYTES
from aieval_meta.support.text import UndecodableError, decode


def find_definitions(folder: Path, records: bool = False) -> Iterator[Path]:
    """Goes by markers, not by parsing, so that a broken test file is still found. Tables are never picked up."""
    roots: list[str] = list(FILE_SUFFIXES)
    if records:
        roots += RECORD_ROOTS
    root_tag = re.compile(rf"(?s)(?:<\?.*?\?>|<!--.*?-->|<![^>]*>|\s)*+<(?:\w+:)?(?:{'|'.join(roots)})[\s>]".encode())
    for path in walk(folder):
        form = form_by_name(path)
        if type_by_file_name(path.name):
            yield path
        elif form == "xml" and not path.name.endswith("-meta.xml") and path.is_file():
            if root_tag.match(ascii_start(read_start(path))):
                yield path
        elif form == "yaml" and path.is_file() and _is_spec(ascii_start(read_start(path))):
            yield path


def _is_spec(start: bytes) -> bool:
    """Other tools have a testCases key too, so it takes a second marker."""
    markers = (rb"^\W?test_?cases?\W?:", rb"^\W?subject(?:Type|Name)\W?:", rb"^[ -]+(?:utterance|scorers):")
    return sum(bool(re.search(marker, start, re.MULTILINE | re.IGNORECASE)) for marker in markers) > 1


def read_definition_bytes(path: Path) -> bytes:
    """Plain .xml and tables may hold results, which can be far larger than a suite."""
    if type_by_file_name(path.name) or form_by_name(path) == "yaml":
        return read_bytes(path, MAX_DEFINITION_BYTES)
    return read_bytes(path, MAX_FILE_BYTES)


def read_documents(path: Path, data: bytes, encoding: str | None = None) -> list[Document]:
    """One for each suite. Only a workbook holds more than one."""
    form = form_of(path, data)
    if form == "xml":
        return [read_definition_xml(XmlFile(data), type_by_file_name(path.name))]
    if form == "json":
        raise AievalError(
            f"{display(path)} is JSON, which is not a format for test definitions. For results, use `score`."
        )
    try:
        if form == "yaml":
            from aieval_meta.formats.definitions.yaml_reading import read_spec  # loads PyYAML

            return [read_spec(decode(data, "The file", encoding))]
        from aieval_meta.formats.definitions.table_reading import read_tables

        return read_tables(data, form == "workbook", encoding)
    except UndecodableError as fault:
        if form == "yaml":
            return [refused(Fault("yaml-syntax", Place(), fault.message, fault.hint))]
        return [refused(Fault("table-syntax", Place(), fault.message, fault.hint))]
