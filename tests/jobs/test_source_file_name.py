"""A source's file name does not reach the suite that is made from it, so it need not be an API name."""

from pathlib import Path

import pytest
from builders import SUITE, TOPIC, case, expect, suite, texts, write

COPY = "Suite (1).aiEvaluationDefinition-meta.xml"
XML = suite(case(expect(TOPIC, "Bookings")))


@pytest.mark.parametrize("destination", [SUITE, "new.csv", "new.yaml"])
def test_convert_only_warns(cli, destination):
    assert "warning: The file name" in cli("convert", write(COPY, XML), destination).stderr
    cli("validate", destination)
    cli("validate", COPY, exits=1)


def test_a_file_in_a_folder_gets_an_api_name(cli):
    cli("convert", write(COPY, XML), "out/", "--to", "xml")
    assert [path.name for path in Path("out").iterdir()] == ["Suite_1.aiEvaluationDefinition-meta.xml"]


def test_merge_takes_it(cli):
    cli("merge", write(COPY, XML), write(SUITE, suite(case(expect(TOPIC, "Returns")))))
    assert texts(SUITE, "expectedValue") == ["Bookings"]
