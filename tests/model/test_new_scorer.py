"""A new scorer is one entry in the catalogue, and no other line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from builders import (
    ROOT,
    STUDIO_SUITE,
    SUITE,
    case,
    checks_of,
    expect,
    meaning,
    read,
    result,
    row,
    run,
    suite,
    texts,
    write,
)

ENTRY = """SCORERS = (
    Scorer(
        "tone_match", "Tone", "rating", passes="4 or more", meaning="Whether the tone fits.", advice="Name the tone.",
        threshold=4, needs_value=True, in_evaluation="documented", testing_subjects=("AGENT",),
    ),
"""


def command(*arguments, exits=0):
    """`-m` finds the copy in the working folder first."""
    done = subprocess.run([sys.executable, "-m", "aieval_meta", *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout


def test_one_entry_is_enough(cli):
    for folder in ("aieval_meta", "schemas"):
        shutil.copytree(ROOT / folder, folder)
    catalogue = Path("aieval_meta/model/scorers.py")
    write(catalogue, read(catalogue).replace("\nSCORERS = (\n", f"\n{ENTRY}"))
    write(SUITE, suite(case(expect("tone_match", "Warm"), number=1)))
    cli("validate", SUITE, exits=1)  # without the entry

    assert json.loads(command("validate", SUITE, "--format", "json"))["findings"] == []
    assert "Whether the tone fits." in command("explain", "tone_match")
    assert "Expected Tone" in command("explain", "columns")

    command("convert", SUITE, "t.csv")
    assert "Expected Tone" in read("t.csv")
    command("convert", "t.csv", f"back/{SUITE}")
    assert meaning(f"back/{SUITE}") == meaning(SUITE)
    command("convert", "t.csv", STUDIO_SUITE)
    assert texts(STUDIO_SUITE, "expectedValue") == ["Warm"]

    write(
        "r.json",
        run(result(row("tone_match", 4, expected="Warm")), result(row("Tone", 3, expected="Warm"), utterance="Hi")),
    )
    command("convert", "r.json", "r.csv")
    for results in ("r.json", "r.csv"):
        checks = checks_of(json.loads(command("score", results, "--format", "json", exits=1)))
        assert [(each["scorer"], each["verdict"]) for each in checks] == [
            ("tone_match", "pass"),
            ("tone_match", "fail"),
        ]
