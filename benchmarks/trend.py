"""Prints the figures of docs/trend.md: python benchmarks/trend.py [RUNS]"""

import json
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from inputs import case_result
from timing import paired

CLI = Path(sys.executable).with_name("aieval-meta")
MOST_TIME, MOST_MEBIBYTES = 1.5, 300


def write_nights(folder, nights):
    """Each night, another twentieth of the cases has a poor reply."""
    rng = random.Random(1)
    cases = [case_result(number) for number in range(1, 1001)]
    for night in range(nights):
        for case in cases:
            poor = rng.random() < 0.05
            case["testResults"][3] |= {"score": 1 if poor else 4, "result": "FAILURE" if poor else "PASS"}
        start = datetime(2026, 9, 1, tzinfo=UTC) + timedelta(days=night)
        run = {"runId": f"night{night}", "subjectName": "Bench", "status": "COMPLETED", "startTime": start.isoformat()}
        (folder / f"{night}.json").write_text(json.dumps(run | {"testCases": cases}), encoding="utf-8")


if __name__ == "__main__":
    nights = int(sys.argv[1]) if sys.argv[1:] else 90
    with tempfile.TemporaryDirectory() as scratch:
        write_nights(Path(scratch), nights)
        cost, one = paired([CLI, "trend", scratch], [CLI, "score", "0.json"], 1, scratch)
    ratio = cost.seconds / (nights * one.seconds)
    holds = ratio <= MOST_TIME and cost.mebibytes < MOST_MEBIBYTES
    print(f"trend of {nights} runs: {cost}; score of one: {one}; {ratio:.2f}x the time of scoring each")
    sys.exit(0 if holds else f"Missed: at most {MOST_TIME}x, in under {MOST_MEBIBYTES} MiB.")
