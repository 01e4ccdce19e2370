"""One HTML file that loads nothing, from a template, styles, script modules and data."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from aieval_meta.model.results import Run
from aieval_meta.model.run_start import start_of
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


def render_page(template: str, *, scripts: Sequence[str], styles: Sequence[str], data: object, **values: object) -> str:
    """The template extends base.html, and gets `values`. The scripts get `data`.

    Names are those of files in templates/, scripts/ and styles/. dom.js and shared.css always come first.
    The scripts are joined in the order given, and share one scope.
    """
    return "".join(page_parts(template, scripts=scripts, styles=styles, data=data, **values))


def page_parts(
    template: str, *, scripts: Sequence[str], styles: Sequence[str], data: object, **values: object
) -> Iterator[str]:
    """The same page piece by piece, so that a large one need not be held in memory."""
    style = "\n".join(_read("styles", name) for name in ("shared.css", *styles))
    script = '"use strict";\n' + "\n".join(_read("scripts", name) for name in ("dom.js", *scripts))
    environment = Environment(
        loader=FunctionLoader(lambda name: _read("templates", name)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(badges=BADGES, count=count, percent=percent, phrases=phrases, shorten=shorten)
    environment.filters["script_json"] = script_json
    return environment.get_template(template).generate(
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
        data=data,
        **values,
    )


def script_json(value: object) -> Markup:
    """Without a literal <, no text can close the script element that holds the JSON."""
    return Markup(_COMPACT.encode(value).replace("<", "\\u003c"))


def _read(folder: str, name: str) -> str:
    return (files("aieval_meta.report.page") / folder / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode("utf-8")).digest()).decode("ascii")


def run_facts(run: Run) -> str:
    facts = [_date(run)]
    if run.run_id:
        facts.append(f"id {run.run_id}")
    if run.agent_version:
        facts.append(f"agent version {run.agent_version}")
    return " · ".join([*facts, run.source])


def _date(run: Run) -> str:
    start = start_of(run)
    if start.time is None:
        return run.start_time or "no date recorded"
    if start.lacks_zone:
        return f"{start.time:%Y-%m-%d %H:%M}"
    return f"{start.time:%Y-%m-%d %H:%M} UTC"
