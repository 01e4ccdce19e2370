"""Saves the schemas that an editor needs."""

from pathlib import Path

from aieval_meta.formats.definitions.yaml.schema import spec_schema
from aieval_meta.formats.xml.structure import schema_path
from aieval_meta.model.definition import EVALUATION, TESTING
from aieval_meta.support.files import write_files


def save_schemas(folder: Path) -> list[Path]:
    """Write the JSON Schema of specs and the XSDs of suites, and return their paths."""
    contents = {folder / "test-spec.schema.json": spec_schema().encode("utf-8")}
    for xsd in map(schema_path, (EVALUATION, TESTING)):
        contents[folder / xsd.name] = xsd.read_bytes()
    write_files(contents)
    return list(contents)
