import pytest

from aieval_meta.matching.near import NearTexts

OLD = ["Is the canoe free on Saturday?", "When does the shop close?", "テントを借りたいです", "Refund please"]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("is the CANOE free on saturday", 0),
        ("Is the canoe free on Sunday?", 0),
        ("When does the lake shop close?", 1),
        ("テントを借りたいですが", 2),
        ("Refnud please", 3),
        ("Water please", None),
        ("Is the shop open on Monday?", None),
        ("Something else", None),
        ("?", None),
    ],
)
def test_the_nearest_text(text, place):
    assert NearTexts(OLD).nearest(text) == place


def test_a_rare_word_finds_its_text_among_many_alike():
    texts = NearTexts([f"Where is my order {number} now" for number in range(500)])
    assert texts.nearest("Where is my order 480 right now") == 480


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("a b c d elephant", "a b c d zzzzzzzz", 0),  # four words of five
        ("a b c elephant", "a b c zzzzzzzz", None),
        ("a bcd", "a bcx", 0),  # four letters of five
        ("a bc", "a bx", None),
        ("please refund orders", "please refnud ordres", 0),  # two slips
        ("please refund orders today", "please refnud ordres todya", None),
    ],
)
def test_where_near_ends(old, new, place):
    assert NearTexts([old]).nearest(new) == place
