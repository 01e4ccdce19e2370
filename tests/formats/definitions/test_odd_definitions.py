"""Definitions with an odd value, encoding or size give one clear finding."""

import openpyxl
from builders import (
    SUITE,
    case,
    comparison,
    rules,
    suite,
    write,
)


def test_a_fix_does_not_double_a_misspelt_flag(report):
    write(SUITE, suite(case(comparison("string", "equals", "$.generatedData.topic", "A").replace(">true<", ">True<"))))
    assert rules(report("validate", "--fix", exits=1)) == ["invalid-value"]


def test_a_declared_encoding_that_is_none(report):
    assert rules(report("validate", write(SUITE, '<?xml version="1.0" encoding="idna"?><a/>'), exits=1)) == [
        "xml-syntax"
    ]


def test_the_limit_on_cells_is_for_the_whole_workbook(cli):
    book = openpyxl.Workbook()
    for _ in range(3):
        book.create_sheet()["XFD200"] = "x"
    book.save("t.xlsx")
    assert "5,000,000 cells" in cli("validate", "t.xlsx", exits=1).stdout
