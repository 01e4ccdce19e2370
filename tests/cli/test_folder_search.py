"""Which files a command finds in a folder: links, excluded folders and suites that cannot be read."""

import os
from pathlib import Path

import pytest
from builders import (
    GEAR_RENTAL,
    SUITE,
    TOPIC,
    case,
    expect,
    read,
    suite,
    write,
)

from aieval_meta.support.files import walk

links = pytest.mark.skipif(os.name == "nt", reason="links need extra rights on Windows")


@links
def test_a_linked_folder_is_searched_once():
    for name in ("top/z/own.txt", "shared/far.txt", "beside/other.txt"):
        write(name, "")
    for link, target in {
        "top/a": "z",
        "top/b": "../shared",
        "top/c": "../shared",
        "top/up": "..",
        "top/self": "self",
    }.items():
        os.symlink(target, link)
    os.symlink("../top", "shared/back")
    os.symlink(".", "shared/here")
    assert [path.as_posix() for path in walk(Path("top")) if path.suffix] == ["top/z/own.txt", "top/b/far.txt"]


@links
def test_a_suite_in_a_linked_folder_is_validated_unless_it_is_excluded(cli, monkeypatch):
    write(f"shared/{SUITE}", "<AiEvaluationDefinition")
    write(f"project/{SUITE}", suite(case(expect(TOPIC, "Hours"))))
    os.symlink("../shared", "project/linked")
    monkeypatch.chdir("project")
    assert f"linked/{SUITE}" in cli("validate", exits=1).stdout
    write("aieval-meta.toml", '[validate]\nexclude = ["linked/"]')
    cli("validate")


def test_exclude_holds_for_validate_alone(cli, report):
    write("sfdx-project.json", {})
    write("Trail_Agent.agent", 'config:\n  developer_name: Trail_Agent\n\ntopic Old:\n  description: "d"\n')
    write(f"drafts/{SUITE}", suite(case(expect(TOPIC, "Old"))))
    covered = report("coverage")
    write("aieval-meta.toml", '[validate]\nexclude = ["drafts/"]')
    assert report("coverage") == covered
    cli("rename", "topic", "Old", "New")
    assert "New" in read(f"drafts/{SUITE}")


@pytest.mark.parametrize("kept", [0, 500])
def test_rename_names_a_suite_that_was_cut_short(cli, example, kept):
    write("force-app/Cut.aiEvaluationDefinition-meta.xml", read(GEAR_RENTAL)[:kept])
    said = cli("rename", "topic", "Returns", "Refunds").stderr
    assert "Cut.aiEvaluationDefinition-meta.xml cannot be read, and was left as it is." in said
