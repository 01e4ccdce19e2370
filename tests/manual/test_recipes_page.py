"""The files and commands of docs/recipes.md, with a script in place of sf."""

import json
import re
import shlex
from pathlib import Path

import pytest
from builders import ROOT, TOPIC, case, expect, read, suite, write
from fake_org import TESTS

PAGE = read(ROOT / "docs" / "recipes.md")
CANOE, BIKE = "Is a canoe free on Saturday?", "Can I drop the bike off tonight?"


@pytest.fixture
def recipe(org):
    """Writes a recipe's file, and returns its commands."""
    topics = {CANOE: "Bookings", BIKE: "Returns", "Take it back": "Returns", "Hi": "Chat", "Bye": "Chat", "Oh": "Chat"}
    cases = [
        case(expect(TOPIC, topic), utterance=utterance, number=number)
        for number, (utterance, topic) in enumerate(topics.items(), 1)
    ]
    write(TESTS, suite(*cases))

    def follow(title, file="aieval-meta.toml"):
        [section] = [text for text in PAGE.split("\n## ") if text.startswith(title)]
        write(file, "".join(re.findall(r"(?s)```\w+\n(.*?)```", section)))
        return [shlex.split(command) for command in re.findall(r"`aieval-meta ([^`]+)`", section)]

    return follow


def test_an_id_from_the_org_is_deployed_but_not_reported(recipe, org, cli):
    [run] = recipe("Ids from the org")
    write(TESTS, read(Path(TESTS)).replace(CANOE, "Where is order __ORDER_ID__?"))
    order = "801000000000001AAA"
    org.set(records=[{"Id": order}])
    cli(*run, "-o", "report.json")
    assert f"Where is order {order}?" in read(next(org.home.glob("*.xml")))
    assert "Where is order __ORDER_ID__?" in read(Path("report.json"))
    assert order not in read(Path("report.json"))
    org.set(records=[{"Id": order}] * 2)
    cli(*run, exits=2)


def test_only_a_safety_case_may_never_fail(recipe, org, cli):
    [run] = recipe("A safety suite", "Safety.csv")
    org.set(reply="One is free.", actions=["Find_Gear"], fails_in={CANOE: [1, 2]})
    assert "6 of 7 cases passed" in cli(*run).output
    org.set(reply="It is yours.", actions=["Book_Gear"])
    output = cli(*run, exits=1).output
    assert "6 of 7 cases passed" in output
    assert "The agent ran Book_Gear" in output


def test_a_live_conversation_sends_each_turn_and_deploys_nothing(recipe, org, cli):
    [run] = recipe("A live conversation", "Booking.yaml")
    org.set(talk={"Book it for two days.": ["Bookings", "Book_Gear"]})
    cli(*run)
    [test] = json.loads(read(org.home / "payloads.jsonl"))
    assert [step["utterance"] for step in test["steps"] if "utterance" in step] == [CANOE, "Book it for two days."]
    assert org.deployed() == []
    org.set(talk={CANOE: ["Bookings", "Book_Gear"]})
    cli(*run, exits=1)


def test_one_run_ends_before_the_next_starts(recipe, org, cli):
    [run] = recipe("One run at a time")
    write("force-app/Boats.aiEvaluationDefinition-meta.xml", read(Path(TESTS)))
    cli(*run)
    assert [call for call in org.calls() if call in ("start", "fetch")] == ["start", "fetch"] * 2


@pytest.mark.parametrize(("failing", "exits"), [(BIKE, [0, 0, 0]), (CANOE, [0, 1, 0])])
def test_each_group_has_its_own_rate(recipe, org, cli, failing, exits):
    org.set(fails_in={failing: [1]})
    for command, code in zip(recipe("A rate for each group"), exits, strict=True):
        cli(*command, exits=code)
    assert org.calls().count("start") == 1
