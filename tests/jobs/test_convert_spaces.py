"""Spaces in a value survive a conversion to XML, which is read back without its indentation."""

import json

import pytest
from builders import texts, write

SPEC = """name: Spaces
subjectType: AGENT
subjectName: Trail_Agent
testCases:
  - utterance: Hello
    expectedTopic: Bookings
    contextVariables:
      - name: Note
        value: {}
"""


@pytest.mark.parametrize(
    "value",
    [" ", "\n    ", " " * 5000, " \r\n x", " & ", " é ", "  <b> </b>  "],
    ids=lambda value: value[:9].encode().hex(),
)
def test_spaces_are_neither_lost_nor_named_as_a_loss(cli, value):
    write("spec.yaml", SPEC.format(json.dumps(value)))
    cli("convert", "spec.yaml", "Tests.xml")
    assert texts("Tests.xml", "variableValue") == [value]
