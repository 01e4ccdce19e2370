"""Prints the figures on `trend` of docs/performance.md: python benchmarks/trend.py [RUNS]"""

import json
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

from inputs import case_result
from playwright.sync_api import sync_playwright
from timing import paired

CLI = Path(sys.executable).with_name("aieval-meta")
MOST_TIME, MOST_MEBIBYTES = 1.5, 300
PAGE_RUNS, MOST_MEGABYTES, MOST_SECONDS_TO_OPEN = 30, 20, 2


def prose(rng):
    """Makes texts from 5,000 words, some common and most rare. A few words over and over would pack too well."""
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, 5001)))
    return lambda fewest, most: " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(fewest, most)))


def write_nights(folder, nights):
    """Each night, every reply and reasoning is new, and another twentieth of the cases has a poor reply."""
    rng = random.Random(1)
    text = prose(rng)
    cases = [case_result(number) for number in range(1, 1001)]
    folder.mkdir()
    for night in range(nights):
        for case in cases:
            poor = rng.random() < 0.05
            _, _, response, coherence, completeness, latency = case["testResults"]
            case["generatedData"]["outcome"] = response["actualValue"] = text(20, 120)
            coherence |= {"score": 1 if poor else 4, "result": "FAILURE" if poor else "PASS"}
            coherence["metricExplainability"], completeness["metricExplainability"] = text(15, 50), text(15, 50)
            latency["score"] = rng.randrange(900, 9000)
        start = datetime(2026, 9, 1, tzinfo=UTC) + timedelta(days=night)
        run = {"runId": f"night{night}", "subjectName": "Bench", "status": "COMPLETED", "startTime": start.isoformat()}
        run |= {"agentVersion": f"v{night // 12 + 1}", "testCases": cases}
        (folder / f"{night}.json").write_text(json.dumps(run), encoding="utf-8")


def seconds_to_open(path):
    """The page, and then an attempt on it."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        cell = page.wait_for_selector("#grids td button")
        opened = time.perf_counter()
        cell.click()
        page.wait_for_selector("#attempt li")
        return opened - start, time.perf_counter() - opened


def history_holds(folder, nights):
    write_nights(folder / "all", nights)
    one, _ = paired([CLI, "score", "all/0.json"], [CLI, "--version"], 3, folder)
    plain, with_page = paired([CLI, "trend", "all"], [CLI, "trend", "all", "-o", "all.html"], 1, folder)
    ratio = plain.seconds / (nights * one.seconds)
    print(f"trend of {nights} runs: {plain}; score of one: {one}; {ratio:.2f}x the time of scoring each")
    print(f"with its page: {with_page}")
    return ratio <= MOST_TIME and max(plain.mebibytes, with_page.mebibytes) < MOST_MEBIBYTES


def page_holds(folder):
    write_nights(folder / "month", PAGE_RUNS)
    subprocess.run([CLI, "trend", "month", "-o", "month.html"], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    megabytes = (folder / "month.html").stat().st_size / 1e6
    page, attempt = seconds_to_open(folder / "month.html")
    print(f"page of {PAGE_RUNS} runs: {megabytes:.1f} MB; opens in {page:.2f} s, and an attempt in {attempt:.2f} s")
    return megabytes < MOST_MEGABYTES and page < MOST_SECONDS_TO_OPEN


if __name__ == "__main__":
    nights = int(sys.argv[1]) if sys.argv[1:] else 90
    with tempfile.TemporaryDirectory() as scratch:
        holds = [page_holds(Path(scratch)), history_holds(Path(scratch), nights)]
    if not all(holds):
        sys.exit(
            f"Missed: at most {MOST_TIME}x, in under {MOST_MEBIBYTES} MiB; "
            f"a page under {MOST_MEGABYTES} MB that opens in {MOST_SECONDS_TO_OPEN} s."
        )
