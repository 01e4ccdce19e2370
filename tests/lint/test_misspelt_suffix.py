"""Where a misspelt suffix is an error, and that it never stops a conversion."""

import json

import pytest
from builders import SUITE, TOPIC, case, expect, meaning, suite, write

import aieval_meta

CONTENT = suite(case(expect(TOPIC, "Bookings")))
WRONG_NAMES = ["Suite.AiEvaluationDefinition-meta.xml", "Suite.aiEvaluationDefinitions-meta.xml"]


@pytest.fixture(autouse=True)
def project(in_empty_folder):
    write("shop/sfdx-project.json", json.dumps({"packageDirectories": [{"path": "app"}, {"path": "more\\app"}]}))


@pytest.mark.parametrize("name", WRONG_NAMES)
@pytest.mark.parametrize(
    ("folder", "chosen", "severity"),
    [
        ("shop/app/tests", True, "error"),
        ("shop/more/app", True, "error"),
        ("shop", True, "warning"),
        ("shop/app-old", True, "warning"),
        ("shop/app/../old", True, "warning"),
        ("shop/old", "shop", "warning"),
        ("shop/old", False, "error"),
        ("elsewhere", True, "error"),
        ("elsewhere", "shop", "error"),
    ],
)
def test_it_only_warns_in_a_project_outside_its_packages(name, folder, chosen, severity):
    write(f"{folder}/{name}", CONTENT)
    findings = aieval_meta.validate(folder, project=chosen).findings
    assert [each.severity for each in findings if each.rule == "misspelt-suffix"] == [severity]


@pytest.mark.parametrize("name", WRONG_NAMES)
@pytest.mark.parametrize("folder", ["shop/app", "shop/old", "elsewhere"])
def test_convert_gives_it_a_right_name(cli, name, folder):
    write(f"{folder}/{name}", CONTENT)
    write(SUITE, CONTENT)
    assert "misspelt-suffix" in cli("convert", f"{folder}/{name}", f"one/{SUITE}").output
    cli("convert", folder, "all/", "--to", "xml")
    assert meaning(f"one/{SUITE}") == meaning(f"all/{SUITE}") == meaning(SUITE)
