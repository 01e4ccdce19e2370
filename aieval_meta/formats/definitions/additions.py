"""What a team adds to a case: its tags and local checks. Each is a tuple of texts."""

import re

from aieval_meta.model.definition import Case

# The field of `Case` for each key of a spec, or of a comment in XML.
ADDITION_KEYS = {
    "tags": "tags",
    "forbiddenActions": "forbidden_actions",
    "responseContains": "response_contains",
    "responseExcludes": "response_excludes",
}
ADDITIONS = tuple(ADDITION_KEYS.values())
NAME_FIELDS = ("tags", "forbidden_actions")


def additions_of(case: Case) -> dict[str, tuple[str, ...]]:
    """Return the fields that are not empty."""
    return {field: texts for field in ADDITIONS if (texts := getattr(case, field))}


def split_names(text: str) -> tuple[str, ...]:
    """Split names at line breaks, commas and semicolons. A pattern takes its whole line."""
    names = []
    for line in re.split(r"[\r\n]", text):
        if line.strip().startswith("regex:"):
            names.append(line)
        else:
            names += re.split("[,;]", line)
    return tuple(name.strip() for name in names if name.strip())


def joined(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Return the first texts, then those of the second that are new."""
    known = set(first)
    return (*first, *(text for text in second if text not in known))


def set_own_id(case: Case, written: str | None) -> None:
    """Make the id that a spec or sheet gives a case its first tag, unless it is a tag already."""
    own_id = (written or "").strip()
    if own_id and own_id not in case.tags:
        case.own_id = own_id
        case.tags = (own_id, *case.tags)


def listed_texts(case: Case, field: str) -> tuple[str, ...]:
    """Return a field's texts without the case's own id."""
    texts: tuple[str, ...] = getattr(case, field)
    if field == "tags":
        return tuple(tag for tag in texts if tag != case.own_id)
    return texts
