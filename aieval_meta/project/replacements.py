"""The `replacements` of sfdx-project.json: strings that sf rewrites in a file before it deploys it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from aieval_meta.model.definition import Definition, Node
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, read_bytes

# What JavaScript's String.replace expands in the new text.
_REFERENCE = re.compile(r"\$(?:[$&`']|[0-9]{1,2}|<\w+>)")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9A-Fa-f]+);)")
_AnyNode = TypeVar("_AnyNode", bound=Node)


class Replacement(NamedTuple):
    placeholder: str  # as the project spells it
    pattern: re.Pattern[str]
    filename: str | None
    glob: str | None
    variable: str | None  # of the environment; None if the value is in `value_file`
    value_file: Path | None
    allow_unset: bool
    conditions: list[tuple[str, str]]
    is_text: bool = False  # in a spec or a sheet, where & and < are no markup
    in_settings: bool = False  # one of [values]: plain text, from `variable` or else from a query

    def is_for(self, path: Path) -> bool:
        """`path` is absolute. sf compares only its end."""
        name = path.as_posix()
        if self.filename is not None and name.endswith(self.filename):
            return True
        if self.glob is None:
            return False
        from wcmatch import glob  # few projects need it

        flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.FORCEUNIX
        return glob.globmatch(name.lstrip("/"), f"**/{self.glob}", flags=flags)

    def applies(self, environment: Mapping[str, str]) -> bool:
        return all(environment.get(name) == value for name, value in self.conditions)

    def value(self, environment: Mapping[str, str]) -> str:
        """Return the value as XML spells it. One that was escaped for the XML copy means the same in its spec."""
        if self.in_settings:
            return escaped(self._value_of_settings(environment))
        value = self._given_value(environment)
        if self.is_text:
            return _BARE_AMPERSAND.sub("&amp;", value).replace("<", "&lt;").replace(">", "&gt;")
        return value

    def _value_of_settings(self, environment: Mapping[str, str]) -> str:
        if self.variable is None:
            raise AievalError(f"Only the org has the value of {self.placeholder}.")
        value = environment.get(self.variable, "")
        if not value.strip():  # CI gives a secret that is missing as an empty text
            raise AievalError(
                f"[values] takes {self.placeholder} from the environment variable {self.variable}, which is not set "
                "or is empty. Set it."
            )
        return value

    def _given_value(self, environment: Mapping[str, str]) -> str:
        if self.value_file is not None:
            return self._value_in(self.value_file)
        if self.variable in environment or self.allow_unset:
            return environment.get(self.variable or "", "")
        raise AievalError(
            f"sfdx-project.json replaces {self.placeholder} with the environment variable {self.variable}, which is "
            "not set. Set it, or add allowUnsetEnvVariable to that replacement."
        )

    def _value_in(self, file: Path) -> str:
        start = f"sfdx-project.json replaces {self.placeholder} with the text of {display(file)}"
        try:
            text = read_bytes(file).decode("utf-8-sig", errors="replace").strip()
        except AievalError as fault:
            raise AievalError(f"{start}. {fault}") from None
        if not text:
            raise AievalError(f"{start}, which is empty. Write the value there.")
        return text

    def replace(self, text: str, value: str) -> str:
        if self.in_settings:
            return text.replace(self.placeholder, value)
        return self.pattern.sub(lambda found: _expand(value, found), text)

    def replace_or_mark(self, text: str, mark: str, environment: Mapping[str, str]) -> str:
        """A variable that is unset here may have been set for the deploy, even where the project allows it unset."""
        if any(environment.get(name, value) != value for name, value in self.conditions):
            return text
        if self.applies(environment) and (self.value_file or environment.get(self.variable or "")):
            with suppress(AievalError):
                return self.replace(text, self.value(environment))
        return self.pattern.sub(lambda found: re.sub(r"(?m)(?<=\S)(?=[ \t\r]*$)", mark, found[0]), text)


def escaped(value: str) -> str:
    """Return plain text as XML spells it."""
    return value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def replacement_for_value(placeholder: str, variable: str | None) -> Replacement:
    """Return one of the settings' [values] as a replacement. It counts for every suite."""
    return Replacement(
        placeholder=placeholder,
        pattern=re.compile(re.escape(placeholder)),
        filename=None,
        glob=None,
        variable=variable,
        value_file=None,
        allow_unset=False,
        conditions=[],
        in_settings=True,
    )


def refuse_named_twice(replacements: Sequence[Replacement]) -> None:
    """Raise if sfdx-project.json replaces a placeholder of [values], or a part of one."""
    of_project = [each for each in replacements if not each.in_settings]
    for name in (each.placeholder for each in replacements if each.in_settings):
        for other in of_project:
            if other.pattern.search(name) or name in other.placeholder:
                raise AievalError(
                    f"{name} is in [values] of the settings, and sfdx-project.json replaces {other.placeholder} too. "
                    "Remove or rename one of them."
                )


def apply_replacements(text: str, replacements: Iterable[Replacement], environment: Mapping[str, str]) -> str:
    """Return XML as sf would deploy it. Raises AievalError if a value is not set."""
    for replacement in replacements:
        if replacement.applies(environment):
            text = replacement.replace(text, replacement.value(environment))
    return text


def with_values(
    written: Definition, replacements: Iterable[Replacement], environment: Mapping[str, str]
) -> tuple[Definition, list[Replacement]]:
    """Return a spec or a sheet with its placeholders filled in, and the replacements that matched none of its texts.

    Those may still match the XML that it becomes, since a pattern can take in the tags around a value.
    """
    unused = []
    for replacement in replacements:
        if not replacement.applies(environment):
            continue
        filled = _filled(written, replacement, environment)
        if filled == written:
            unused.append(replacement._replace(is_text=False))
        written = filled
    return written, unused


def _filled(node: _AnyNode, replacement: Replacement, environment: Mapping[str, str]) -> _AnyNode:
    import html  # only `run` needs it

    changes: dict[str, Any] = {}
    for name, content in node.content():
        if isinstance(content, list):
            changes[name] = [_filled(child, replacement, environment) for child in content]
        elif isinstance(content, str) and name != "type" and replacement.pattern.search(content):
            changes[name] = replacement.replace(content, html.unescape(replacement.value(environment)))
    return replace(node, **changes)


def read_replacement(entry: Any, root: Path) -> Replacement:
    """Raises ValueError, with the reason, for an entry that cannot be applied."""
    if not isinstance(entry, dict):
        raise ValueError("it is not an object")
    texts = {key: value for key, value in entry.items() if isinstance(value, str) and value}
    for keys in (("filename", "glob"), ("stringToReplace", "regexToReplace"), ("replaceWithEnv", "replaceWithFile")):
        if not any(key in texts for key in keys):
            raise ValueError(f"it has no {' or '.join(keys)}")
    if "stringToReplace" in texts:
        placeholder = texts["stringToReplace"]
        pattern = re.compile(re.escape(placeholder))
    else:
        placeholder = texts["regexToReplace"]
        pattern = _compile_javascript(placeholder)
    value_file = None
    if "replaceWithEnv" not in texts:
        value_file = root / texts["replaceWithFile"]
    return Replacement(
        placeholder=placeholder,
        pattern=pattern,
        filename=texts.get("filename"),
        glob=texts.get("glob"),
        variable=texts.get("replaceWithEnv"),
        value_file=value_file,
        allow_unset=bool(entry.get("allowUnsetEnvVariable")),
        conditions=_conditions(entry.get("replaceWhenEnv") or []),
    )


def _conditions(entries: Any) -> list[tuple[str, str]]:
    conditions = []
    try:
        for entry in entries:
            value = str(entry["value"])
            if isinstance(entry["value"], bool):
                value = value.lower()
            conditions.append((str(entry["env"]), value))
    except (TypeError, KeyError):
        raise ValueError("its replaceWhenEnv is not a list of env and value") from None
    return conditions


def _compile_javascript(source: str) -> re.Pattern[str]:
    def in_python(token: re.Match[str]) -> str:
        if token["name"]:
            return f"(?P={token['name']})"
        return {"(?<": "(?P<", "[^]": r"[\s\S]", "$": r"\Z", ".": r"[^\r\n]"}.get(token[0], token[0])

    tokens = r"\\k<(?P<name>\w+)>|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|[$.]"
    try:
        return re.compile(re.sub(tokens, in_python, source), re.ASCII)
    except re.error as fault:
        raise ValueError(f"its regexToReplace cannot be read here ({fault.msg})") from None


def _expand(value: str, found: re.Match[str]) -> str:
    fixed = {"$": "$", "&": found[0], "`": found.string[: found.start()], "'": found.string[found.end() :]}

    def meaning(reference: re.Match[str]) -> str:
        key = reference[0][1:]
        if key in fixed:
            return fixed[key]
        if key.startswith("<") and found.re.groupindex:
            return found.groupdict().get(key[1:-1]) or ""
        for digits in (key, key[:1]):
            if digits.isdigit() and 1 <= int(digits) <= found.re.groups:
                return (found[int(digits)] or "") + key[len(digits) :]
        return reference[0]

    return _REFERENCE.sub(meaning, value)
