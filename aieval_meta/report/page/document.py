"""One HTML file that loads nothing, made from a page's template, styles, scripts and data."""

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Iterator
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from aieval_meta.report import phrases
from aieval_meta.support.words import count, percent, shorten

# Each kind has its own symbol and word, so colour is never needed to tell them apart.
BADGES = {
    "pass": ("✓", "pass"),
    "fail": ("✕", "fail"),
    "error": ("!", "error"),
    "skipped": ("–", "skipped"),
    "known": ("✕", "known failure"),
    "measured": ("", ""),
    "vacuous": ("○", phrases.CHECKS_NOTHING),
    "missing": ("?", "missing"),
}
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_IMPORT = re.compile(r'^import (?:(?P<names>\{[\w\s,]+\}) from )?"(?P<path>[\w./]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|function|async function) (\w+))", re.MULTILINE)


def page_parts(page: str, data: object, **values: object) -> Iterator[str]:
    """Render a page piece by piece, so that a large one need not be held in memory.

    templates/PAGE.html gets `values`, scripts/PAGE/main.js gets `data`, and styles/PAGE.css follows shared.css.
    """
    style = "\n".join(_read(f"styles/{name}.css") for name in ("shared", page))
    script = joined_scripts(f"{page}/main.js", lambda path: _read(f"scripts/{path}"))
    environment = Environment(
        loader=FunctionLoader(lambda name: _read(f"templates/{name}")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(badges=BADGES, count=count, percent=percent, phrases=phrases, shorten=shorten)
    environment.filters["script_json"] = _script_json
    return environment.get_template(f"{page}.html").generate(
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
        data=data,
        **values,
    )


def joined_scripts(main: str, read: Callable[[str], str]) -> str:
    """Join a script and all that it imports into one, in which each file is a function that returns its exports.

    A file runs once, after its imports. Only these forms are understood: `import { a, b } from "./x.js";`,
    `import "./x.js";`, `export const` and `export function`. `make check` refuses files that import each other.
    """
    functions: dict[str, str] = {}

    def add(path: str) -> None:
        def replace_import(found: re.Match[str]) -> str:
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), found["path"]))
            if imported not in functions:
                add(imported)
            if not found["names"]:
                return ""
            return f'const {found["names"]} = modules["{imported}"];'

        source = _IMPORT.sub(replace_import, read(path))
        exports = ", ".join(_EXPORT.findall(source))
        body = _EXPORT.sub("", source)
        if unknown := re.search(r"^(import|export)\b.*", body, re.MULTILINE):
            raise ValueError(f"{path}: this form cannot be joined: {unknown[0]}")
        functions[path] = f'modules["{path}"] = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();'

    add(main)
    return "\n".join(['"use strict";', "const modules = {};", *functions.values()])


def _script_json(value: object) -> Markup:
    """Encode JSON without a literal <, so that no text can close the script element that holds it."""
    return Markup(_COMPACT.encode(value).replace("<", "\\u003c"))


def _read(path: str) -> str:
    return files("aieval_meta.report.page").joinpath(path).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode("utf-8")).digest()).decode("ascii")
