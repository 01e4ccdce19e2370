"""Times the results page: writing it, opening it in Chromium and filtering it. python benchmarks/page.py [CASES]"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from inputs import write_results
from playwright.sync_api import sync_playwright
from timing import paired

CLI = Path(sys.executable).with_name("aieval-meta")
MOST_COST, MOST_SECONDS_TO_OPEN, MOST_SECONDS_TO_FILTER = 2, 2, 0.2
FILTERS = [("text", "c"), ("text", "cafe tent"), ("text", ""), ("verdict", "fail"), ("verdict", "")]
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
FILTER = f"""async ([name, value]) => {{
    const start = performance.now();
    const field = document.querySelector(`#filters [name=${{name}}]`);
    field.value = value;
    field.dispatchEvent(new Event(name === "text" ? "input" : "change"));
    await {PAINTED};
    return (performance.now() - start) / 1000;
}}"""


def in_browser(path):
    """The seconds until the rows are painted, and those of the slowest filter."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate(PAINTED)
        opening = time.perf_counter() - start
        assert page.locator("#grid tbody tr").count()
        page.wait_for_timeout(1000)  # a reader's first look
        return opening, max(page.evaluate(FILTER, each) for each in FILTERS)


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as scratch:
        score = [CLI, "score", write_results(Path(scratch, "run.json"), size)]
        cost, alone = paired([*score, "-o", "page.html"], score, 3, scratch)
        path = Path(scratch, "page.html")
        opening, filtering = in_browser(path)
        print(f"page of {size:,} cases, {path.stat().st_size / 1e6:.1f} MB: {cost}; score alone: {alone}")
    print(f"it opens in {opening:.2f} s; the slowest filter takes {filtering:.2f} s")
    ratio = max(cost.seconds / alone.seconds, cost.mebibytes / alone.mebibytes)
    if ratio >= MOST_COST or opening >= MOST_SECONDS_TO_OPEN or filtering >= MOST_SECONDS_TO_FILTER:
        sys.exit(f"Missed: {MOST_COST}x, {MOST_SECONDS_TO_OPEN} s to open, {MOST_SECONDS_TO_FILTER} s to filter.")
