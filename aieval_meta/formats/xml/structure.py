"""Checks a tree against one of the XSDs in schemas/.

libxml2 accepts a sound file quickly but stops at the first fault, so a broken one goes to `structure_faults`.
"""

from functools import cache
from pathlib import Path

from lxml import etree

from aieval_meta.formats.xml.parsing import Element, XmlFile
from aieval_meta.model.findings import Fault


def schema_path(name: str) -> Path:
    """Return the path of an XSD. A wheel has the schemas inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[2]
    folder = package / "schemas"
    if not folder.is_dir():
        folder = package.parent / "schemas"
    return folder / f"{name}.xsd"


@cache
def _compiled(name: str) -> etree.XMLSchema:
    return etree.XMLSchema(etree.fromstring(schema_path(name).read_bytes()))


def is_sound(root: Element, schema: str) -> bool:
    return _compiled(schema).validate(root)


def check_structure(file: XmlFile, schema: str) -> list[Fault]:
    """Return the faults in a file's structure.

    Also renames misspelt and surplus elements in the tree, so that one slip is not reported twice.
    """
    assert file.root is not None
    if is_sound(file.root, schema):
        return []
    from aieval_meta.formats.xml.structure_faults import structure_faults  # loads xmlschema

    return structure_faults(file, schema_path(schema))
