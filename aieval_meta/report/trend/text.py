"""A trend for the terminal."""

from aieval_meta.history.trend import Trend
from aieval_meta.report.terminal import aligned, paint, safe
from aieval_meta.report.trend import wording


def trend_text(trend: Trend, colour: bool = False) -> str:
    lines = [f"{wording.headline(trend)}.", "", *aligned(wording.run_table(trend))]
    if means := wording.mean_table(trend):
        lines += ["", *aligned(means)]
    lines += ["", *map(safe, wording.remarks(trend))]
    sections = wording.sections(trend)
    for heading, cases in sections:
        lines += ["", paint(heading, "heading", colour)]
        for case in cases:
            lines += [safe(f"  {wording.case_name(case)}"), f"    {wording.strip(case, trend)}"]
            lines += [f"    {safe(line)}" for line in wording.story(case, trend)]
    if sections:
        lines += ["", paint(wording.LEGEND, "faint", colour)]
    return "\n".join([*lines, ""])
