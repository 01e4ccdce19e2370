"""Names the comments of a source, which no conversion carries over."""

from aieval_meta.formats.definitions.document import Document
from aieval_meta.formats.definitions.xml import XmlSource
from aieval_meta.formats.xml.silences import is_for_case, silences
from aieval_meta.support.words import count, listed, quoted


def comment_notes(document: Document, label: str) -> list[str]:
    if not document.has_comments or document.definition is None:
        return []
    source = document.source
    notes = []
    if isinstance(source, XmlSource):
        positions = source.file.positions
        silencing = [each for each in silences(source.file) if each.rules]
        places = {each.place for each in silencing}
        comments = []
        for comment in positions.comments:
            place = positions.place_between(comment.start, comment.end)
            if place not in places and not is_for_case(comment.text):
                comments.append((place.line, comment.text))
        lines_by_rule: dict[str, list[str]] = {}
        for silence in silencing:
            for rule in silence.rules:
                lines_by_rule.setdefault(rule, []).append(f"line {silence.place.line}")
        for rule, lines in lines_by_rule.items():
            notes.append(
                f"{label}: the comment that silences {rule} ({listed(lines)}) is not carried over, so `validate` may "
                "report that rule again. Add the comment to the new XML, or the rule to `ignore` in aieval-meta.toml."
            )
    else:
        from aieval_meta.formats.definitions.yaml.reading import YamlSource  # loads PyYAML

        assert isinstance(source, YamlSource)
        comments = source.file.comments()
    if comments:
        named = listed(f"line {line} {quoted(text)}" for line, text in comments)
        notes.append(f"{label}: {count(len(comments), 'comment')} not carried over: {named}.")
    return notes
