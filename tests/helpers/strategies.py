"""Hypothesis strategies for awkward texts, and for suites made of them."""

import json

from builders import (
    ACTIONS,
    RESPONSE,
    TOPIC,
    case,
    comparison,
    expect,
    suite,
    tags,
)
from hypothesis import strategies as st

AWKWARD = [
    "007", "+1415", "=1+1", "'=1", "'", "-", "@a", "1e3", "0x1F", "no", "null", "~", "2026-01-02", "a: b", " #c", "- d",
    '"', ",", ";", "\t", "\n", "\r\n", "\r", " ", "&amp;", "<b>", "]]>", "\\", "\\n", "(empty)", "(no value)", "sep=;",
    "é", "日本語", "🙂", "\u2028", "\x85", "\xa0", "\ufeff", "_x000D_", "[1]", "{", "Utterance",
]  # fmt: skip
text = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join)
words = text.filter(str.strip)
name = st.sampled_from(["Bookings", "Find_Gear", "ns__Act", "A1"])
variables = st.dictionaries(name, text, max_size=2).map(
    lambda pairs: "".join(
        f"<contextVariable>{tags(variableName=key, variableValue=value)}</contextVariable>"
        for key, value in pairs.items()
    )
)


def turn(index, message):
    role = ("user", "agent")[index % 2]
    return f"<conversationHistory>{tags(index=index, message=message, role=role)}</conversationHistory>"


history = st.lists(text, max_size=4).map(lambda said: "".join(map(turn, range(len(said) // 2 * 2), said)))


def comment(lists):
    lines = [f"{key}: {json.dumps(texts, ensure_ascii=False)}" for key, texts in lists.items()]
    body = "\n".join(lines).translate({ord(each): f"\\u{ord(each):04X}" for each in "-\x85\u2028\ufeff"})
    return f"<!-- aieval-meta:\n{body} -->" if lines else ""


wanted_texts = st.lists(words | st.just("a --> b"), min_size=1, max_size=2, unique=True)
case_comment = st.fixed_dictionaries(
    {},
    optional={
        "tags": wanted_texts,
        "forbiddenActions": st.lists(st.sampled_from(["Issue_Refund", "ns__Wipe"]), min_size=1, unique=True),
        "responseContains": wanted_texts,
        "responseExcludes": st.sampled_from([["secret"], [r"regex:\w{1,2}__c", "x -- y"]]),
    },
).map(comment)


def core(label):
    return [
        st.builds(expect, st.just(TOPIC), name | words, label),
        st.builds(expect, st.just(ACTIONS), st.lists(name, max_size=3).map(str), label),
        st.builds(expect, st.just(RESPONSE), words, label),
        st.builds(expect, st.just("coherence"), st.none(), label),
        st.builds(
            comparison, st.just("string"), st.just("equals"), st.just("$.generatedData.topic"), text, st.none() | text
        ),
    ]


@st.composite
def suites(draw, everything):
    """Without `everything`, only what a YAML spec has a place for."""
    size = draw(st.integers(1, 3))
    numbers = (
        draw(st.lists(st.none() | st.integers(0, 50), min_size=size, max_size=size, unique=True))
        if everything
        else range(1, size + 1)
    )
    cases = []
    for number in numbers:
        if everything:
            checks = draw(
                st.lists(
                    st.one_of(*core(st.none() | text), st.builds(expect, st.just(RESPONSE), st.none() | text)),
                    max_size=5,
                )
            )
        else:
            checks = [draw(each) for each in core(st.none()) if draw(st.booleans())]
        checks.append(draw(case_comment))
        cases.append(case(*checks, utterance=draw(words), number=number, inputs=draw(variables) + draw(history)))
    return suite(*cases, name=draw(words), subjectName=draw(words), description=draw(st.none() | words))
