"""A trend as text and as Markdown."""

from collections.abc import Iterator

from aieval_meta.history.trend import Trend
from aieval_meta.report.markdown import document, table, text
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.report.trend import wording

_MOST_RUNS = 100  # in Markdown


def trend_text(trend: Trend, colour: bool = False) -> str:
    lines = [f"{wording.headline(trend)}.", "", *aligned(wording.run_table(trend))]
    if means := wording.mean_table(trend):
        lines += ["", *aligned(means)]
    lines += ["", *map(safe, wording.remarks(trend))]
    sections = wording.sections(trend)
    for section in sections:
        lines += ["", paint(section.heading, "heading", colour)]
        for case in section.cases:
            lines += [safe(f"  {wording.case_name(case)}"), f"    {wording.strip(case, trend)}"]
            lines += [f"    {safe(line)}" for line in wording.lines_in(section, case, trend)]
    if sections:
        lines += ["", paint(wording.LEGEND, "faint", colour)]
    return "\n".join([*lines, ""])


def trend_markdown(trend: Trend) -> str:
    return document(_blocks(trend), "--format json has every run and case.")


def _blocks(trend: Trend) -> Iterator[str]:
    yield f"## {wording.headline(trend)}"
    if len(trend.runs) > _MOST_RUNS:
        yield f"The tables show the latest {_MOST_RUNS} runs."
    for rows in (wording.run_table(trend), wording.mean_table(trend)):
        if rows:
            yield table(list(map(text, rows[0])), rows[1:][-_MOST_RUNS:], _MOST_RUNS)
    for remark in wording.remarks(trend):
        yield text(remark, 1000)
    sections = wording.sections(trend)
    if sections:
        yield wording.LEGEND
    for section in sections:
        yield f"### {section.heading}"
        for case in section.cases:
            lines = [text(wording.case_name(case)), "", f"- `{wording.strip(case, trend)}`"]
            lines += [f"- {text(line, 500)}" for line in wording.lines_in(section, case, trend)]
            yield "\n".join(lines)
