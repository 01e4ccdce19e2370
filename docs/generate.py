"""Writes the pages that come from the code. A test checks that they are current."""

from pathlib import Path

from aieval_meta.report.manual import rules_page, scorers_page

for name, text in {"rules.md": rules_page(), "scorers.md": scorers_page()}.items():
    Path(__file__).with_name(name).write_text(text, encoding="utf-8", newline="\n")
