"""Suggests the --map for a table that has no Utterance column, or its own word for another."""

import re

from aieval_meta.formats.definitions.table_columns import parse_header

# The likeliest first.
_WORDS = ("utterance", "question", "query", "prompt", "says", "asks", "input", "message", "request", "phrase", "user")
_NOT_WHAT_IS_SAID = re.compile(r"(?i)\b(?:id|no|nr|number|type|expected|answer|response|reply|agent)\b|#")


def map_hint(rows: list[list[str]], header: int) -> str:
    """Names the column whose header sounds like an utterance, or else the first that holds sentences."""
    names = [" ".join(name.split()) for name in rows[header]]
    own = [index for index, name in enumerate(names) if _may_be_named(name)]
    likely = [index for index in own if not _NOT_WHAT_IS_SAID.search(names[index].replace("_", " "))]
    best = []
    for word in _WORDS:
        best += [index for index in likely if word in names[index].casefold()]
    for index in likely:
        if any(index < len(cells) and " " in cells[index].strip() for cells in rows[header + 1 : header + 20]):
            best.append(index)
    best += likely + own
    if not best:
        return 'If it has another header, add --map "YOUR HEADER=Utterance".'
    name = names[best[0]]
    return f'If "{name}" is what the user says, add --map "{name}=Utterance".'


def near_header_hint(header: str, meant: str) -> str:
    name = " ".join(header.split())
    mapping = ""
    if _may_be_named(name) and not meant.endswith(" NAME"):
        mapping = f' Write that, or add --map "{name}={meant}".'
    return f"Did you mean {meant}?{mapping} If the column is your own, give it a different name."


def _may_be_named(name: str) -> bool:
    """The hint is pasted into a shell, where quotes would not keep some characters as text."""
    return 0 < len(name) <= 80 and parse_header(name) is None and not re.search(r'["$`\\!%]', name)
