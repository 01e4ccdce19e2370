import re

from hypothesis import given
from hypothesis import strategies as st

from aieval_meta.formats.diffs import TextEdit, unified_diff
from aieval_meta.formats.splices import Splice, apply_splices

TEXT = st.text("ab\n", max_size=60)


def patched(text, diff):
    old, new, position = text.splitlines(keepends=True), [], 0
    for line in diff.replace("\n\\ No newline at end of file\n", "\0").replace("\n", "\n\0").split("\0")[2:-1]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            new += old[position:start]
            position = start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            new.append(line[1:])
    return "".join(new + old[position:])


@given(TEXT, st.data())
def test_a_diff_leads_from_the_old_text_to_the_new(old, data):
    text, edits = old, []
    for _ in range(data.draw(st.integers(1, 3))):
        cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=6, max_size=6)))
        edits.append(TextEdit(text, [Splice(cuts[at], cuts[at + 1], data.draw(TEXT)[:5]) for at in (0, 2, 4)]))
        text = apply_splices(*edits[-1])
    assert patched(old, unified_diff("f", old, text, edits)) == text
    assert patched(old, unified_diff("f", old, text, [])) == text


def test_only_changed_lines_show_among_many_alike():
    old = "same\n" * 3000
    edit = TextEdit(old, [Splice(start, start + 4, "one\ntwo") for start in range(0, len(old), 50)])
    diff = unified_diff("f", old, apply_splices(*edit), [edit])
    assert (diff.count("\n-same"), diff.count("\n+same"), diff.count("\n+two")) == (300, 0, 300)
