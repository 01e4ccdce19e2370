"""A finding marks the text that it is about, in every format."""

import json
from typing import get_type_hints

from builders import SUITE, case, expect, suite, write

from aieval_meta.jobs.validate import Validation, validate
from aieval_meta.model.findings import Finding

SPEC = "name: é🙂\r\nsubjectType: AGENT\r\nsubjectName: A\r\ntestCases:\r\n  - utterance: Hi\r\n"


def ends(finding):
    return [finding[key] for key in ("line", "column", "end_line", "end_column")]


def test_an_xml_element_is_marked_in_every_format(cli, report):
    write(SUITE, suite(case(expect("coherance"))))
    assert ends(report("validate", exits=1)["findings"][0]) == [4, 18, 4, 40]
    assert f"| {' ' * 13}{'^' * 22}\n" in cli("validate", exits=1).stdout
    assert "line=4,col=18,endLine=4,endColumn=40," in cli("validate", "--format", "github", exits=1).stdout
    (result,) = json.loads(cli("validate", "--format", "sarif", exits=1).stdout)["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 4, "startColumn": 18, "endLine": 4, "endColumn": 40}


def test_a_yaml_block_ends_before_the_comments_after_it(report):
    write("s.yaml", SPEC + "    expectedOutcome:\r\n      - a\r\n      - bc\r\n\r\n# next\r\n")
    assert ends(report("validate", "s.yaml", exits=1)["findings"][0]) == [7, 7, 8, 11]


def test_a_cell_has_no_end():
    (finding, *_) = validate(write("t.csv", "Utterance,Expected Actions\nHi,[A\n")).findings
    assert (finding.cell, finding.end_line, finding.end_column) == ("B2", None, None)


def test_the_librarys_types_resolve():
    assert get_type_hints(validate)["return"] is Validation
    assert get_type_hints(Validation)["findings"] == list[Finding]
    assert get_type_hints(Finding)["end_line"] == int | None
