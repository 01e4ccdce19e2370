"""Which case is which. Every example is also tried with its sides swapped and its cases reversed."""

import pytest
from builders import ACTIONS, RESPONSE, TOPIC

from aieval_meta.matching.cases import match_cases
from aieval_meta.matching.keys import CaseInputs, CaseKey

NORTH, SOUTH, EAST = (("Shop", "north"),), (("Shop", "south"),), (("Shop", "east"),)


def key(utterance="Hi", *, variables=None, history=None, prompt=None, number=None, id=None, **expected):
    scorers = {"topic": TOPIC, "actions": ACTIONS, "reply": RESPONSE}
    expectations = tuple((scorers.get(name, name), value) for name, value in expected.items())
    return CaseKey(CaseInputs(utterance, prompt, variables, history), expectations, number, id)


def groups(left, right):
    """Left cases are a, b, c and right cases A, B, C. "aB" is a pair, and "abAB" cannot be told apart."""
    matches = match_cases(list(left.values()), list(right.values()))
    found = [([one], [other]) for one, other in matches.pairs.items()] + matches.undecided
    names = [[list(left)[one] for one in ones] + [list(right)[other] for other in others] for ones, others in found]
    return sorted("".join(sorted(each, key=str.swapcase)) for each in names)


def topics(text):
    """For example, "X1 Y" is a case with number 1 that expects topic X, and one without a number that expects Y."""
    return [key(topic=word[0], number=int(word[1:] or 0) or None) for word in text.split()]


EXAMPLES = {
    "nothing on one side": ([key()], [], ""),
    "the utterance": ([key("One"), key("Two")], [key("Two"), key("Three"), key("One")], "aC bA"),
    "another utterance with the same number": (
        [key("One", number=1, topic="X")],
        [key("Two", number=1, topic="X")],
        "",
    ),
    "letter case counts": ([key("Hi")], [key("hi")], ""),
    "one candidate, whatever else changed": (topics("X1"), topics("Y2"), "aA"),
    "variables": ([key(variables=NORTH), key(variables=SOUTH)], [key(variables=SOUTH), key(variables=NORTH)], "aB bA"),
    "other variables": ([key(variables=NORTH)], [key(variables=SOUTH)], ""),
    "no variables, and some": ([key(variables=())], [key(variables=SOUTH)], ""),
    "variables that one side does not record": ([key(variables=NORTH)], [key()], "aA"),
    "history": ([key(history=("1",)), key(history=())], [key(history=()), key(history=("1",))], "aB bA"),
    "another history": ([key(history=("1",))], [key(history=("2",))], ""),
    "prompt inputs": ([key(None, prompt=NORTH, number=1)], [key(None, prompt=NORTH, number=2)], "aA"),
    "other prompt inputs": ([key(None, prompt=NORTH, number=1)], [key(None, prompt=SOUTH, number=1)], ""),
    "a case without variables does not blind the rest": (
        [key(variables=NORTH), key(variables=SOUTH), key(variables=EAST)],
        [key(), key(variables=SOUTH), key(variables=NORTH)],
        "aC bB cA",
    ),
    "cases that differ in a variable never meet": ([key(variables=NORTH), key()], [key(variables=SOUTH)], "bA"),
    "cases that record the same inputs meet first": (
        [key(variables=NORTH), key()],
        [key(variables=SOUTH), key()],
        "bB",
    ),
    "the same, with a history, for two utterances": (
        [key(history=("1",)), key(), key("Bye", history=("1",)), key("Bye")],
        [key(history=("2",)), key(), key("Bye", history=("2",)), key("Bye")],
        "bB dD",
    ),
    "cases that record different inputs are all candidates": (
        [key(variables=NORTH), key(history=("1",))],
        [key()],
        "abA",
    ),
    "an utterance goes before other inputs": (
        [key(variables=(), history=())],
        [key(None, variables=(), history=()), key()],
        "aB",
    ),
    "exact text first": ([key("a b"), key("a  b")], [key("a  b"), key("a b")], "aB bA"),
    "exact text before expectations": ([key("a b", topic="X")], [key("a  b", topic="X"), key("a b", topic="Y")], "aB"),
    "loose text for the rest": ([key("'a'"), key('"a"')], [key("“a”"), key("'a'")], "aB bA"),
    "loose text completes an uneven group": (
        [key('"a"', topic="X"), key('"a"', topic="Y")],
        [key('"a"'), key("'a'", topic="Y")],
        "aA bB",
    ),
    "an even group needs no loose text": ([key("a"), key("a"), key("a ")], [key("a"), key("a"), key(" a")], "abAB cC"),
    "nothing tells them apart": ([key(), key()], [key(), key()], "abAB"),
    "one of two": ([key(), key()], [key()], "abA"),
    "expectations": (topics("X Y"), topics("Y X"), "aB bA"),
    "expectations before numbers": (topics("X1 Y2"), topics("Y1 X2"), "aB bA"),
    "numbers among equal expectations": (topics("X1 Y2 X3 Y4"), topics("Y4 X3 Y2 X1"), "aD bC cB dA"),
    "numbers that a moved case has shifted": (topics("X1 X2 Y3 Y4"), topics("Y1 X2 X3 Y4"), "abBC cdAD"),
    "numbers that a new case has shifted": (topics("X1 X2"), [key("New", number=1), *topics("X2 X3")], "abBC"),
    "shifted numbers where expectations changed": (topics("X1 Y2"), topics("V2 W3"), "abAB"),
    "shifted ids": ([key(id="0"), key(id="1")], [key(id="1"), key(id="2")], "abAB"),
    "one of two alike has no result": (
        [*topics("X1 X2"), key("Bye", number=3)],
        [*topics("X1"), key("Bye", number=3)],
        "aA cB",
    ),
    "one of two alike was taken out, and the rest renumbered": (
        [*topics("X1 X2"), key("Bye", number=3)],
        [*topics("X1"), key("Bye", number=2)],
        "abA cB",
    ),
    "numbers before the shift still count": (
        [*topics("X1 X2"), key("Bye", number=3)],
        [*topics("X1 X2"), key("Bye", number=4)],
        "aA bB cC",
    ),
    "numbers against expectations settle nothing": (topics("X1 X2 Y3 Y4"), topics("Y1 X3"), "abcdAB"),
    "a number does not take a case from its like": (topics("X1 X2"), topics("Z1 X3"), "abAB"),
    "numbers where expectations changed": (topics("X1 Y2"), topics("V2 W1"), "aB bA"),
    "one of two alike was edited": (topics("X1 X2 Y3"), topics("X1 V2 W3"), "aA bB cC"),
    "one of two alike was edited, without numbers": (topics("X X"), topics("X Z"), "abAB"),
    "the last one left": (topics("X Y"), topics("Z X"), "aB bA"),
    "alike among themselves": (topics("X X Y Y"), topics("Y X Y X"), "abBD cdAC"),
    "numbers on one side": (topics("X1 X2"), topics("X X"), "abAB"),
    "other numbers": (topics("X1 X2"), topics("X3 X4"), "abAB"),
    "a number used twice": (topics("X1 X1 X2"), topics("X1 X3 X4"), "abcABC"),
    "ids before numbers": (
        [key(id="p", number=1), key(id="q", number=2)],
        [key(id="q", number=1), key(id="p", number=2)],
        "aB bA",
    ),
    "expectations that only together tell": (
        [key(topic=topic, reply=reply) for topic in "XY" for reply in "12"],
        [key(topic=topic, reply=reply, coherence=None) for reply in "12" for topic in "XY"],
        "aA bC cB dD",
    ),
    "one expectation that is left": (
        [key(topic="X", reply="1"), key(topic="Y", reply="2")],
        [key(topic="Y", reply="3"), key(topic="X", reply="4")],
        "aB bA",
    ),
    "one expectation before numbers": (
        [key(topic="X", reply="1", number=1), key(topic="Y", reply="2", number=2)],
        [key(topic="Y", reply="3", number=1), key(topic="Z", reply="4", number=2)],
        "aB bA",
    ),
    "expectations that point two ways": (
        [key(topic="X", reply="1"), key(topic="Z", reply="9")],
        [key(topic="X", reply="2"), key(topic="Y", reply="1")],
        "abAB",
    ),
    "action lists in any spelling": (
        [key(actions="['A', 'B']"), key(actions="['C', 'D']")],
        [key(actions='["C","D"]'), key(actions='["A","B"]')],
        "aB bA",
    ),
    "a metric counts by its name": (
        [key(coherence=None), key(completeness=None)],
        [key(completeness="5"), key(coherence="4")],
        "aB bA",
    ),
    "a blank expectation says nothing": ([key(topic=" "), key(topic="X")], [key(topic=None), key(topic="Y")], "abAB"),
    "no inputs: the number": ([key("One", number=1), key("Two", number=2)], [key(None, number=2)], "bA"),
    "no inputs: another number": ([key(number=1)], [key(None, number=2)], ""),
    "no inputs: another id": ([key(None, id="p")], [key(None, id="q")], ""),
    "no inputs and no number": ([key("One", number=1), key("Two", number=2)], [key(None)], "abA"),
    "variables alone show nothing": ([key(variables=NORTH, number=1)], [key(None, variables=NORTH, number=2)], ""),
}


@pytest.mark.parametrize(("left", "right", "expected"), EXAMPLES.values(), ids=EXAMPLES)
def test_the_same_case(left, right, expected):
    left, right = list(zip("abcd", left, strict=False)), list(zip("ABCD", right, strict=False))
    for one in (dict(left), dict(reversed(left))):
        for other in (dict(right), dict(reversed(right))):
            assert groups(one, other) == groups(other, one) == expected.split()
