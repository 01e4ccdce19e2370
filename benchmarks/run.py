"""Prints the tables of docs/performance.md: python benchmarks/run.py [floors] [merging] [peer] [scaling]"""

import compileall
import csv
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import write_alike, write_project, write_results, write_suite
from timing import paired

CLI = Path(sys.executable).with_name("aieval-meta")
PEER = "@salesforce/agents@2.3.1"
PEER_FOLDER = Path(__file__).parents[1] / "build" / "peer"
SUFFIX = ".aiEvaluationDefinition-meta.xml"
ROUNDS = 9


def heading(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def line(*cells, holds):
    print(f"| {' | '.join(map(str, cells))} | {'met' if holds else '**missed**'} |", flush=True)


def floors(folder):
    suite, results = write_suite(folder / f"Bench{SUFFIX}", 1000), write_results(folder / "large.json", 10_000)
    parse = [sys.executable, "-c", "import sys; from lxml import etree; etree.parse(sys.argv[1])", suite]
    load = [sys.executable, "-c", "import sys, json; json.load(open(sys.argv[1], encoding='utf-8'))", results]
    many, one = write_project(folder / "many", 40, 25), write_project(folder / "one", 1, 1000)
    jobs = [
        ("Validate 1,000 cases; bare lxml parse", [CLI, "validate", suite], parse, 3, None),
        ("Score 10,000 cases; bare `json.load`", [CLI, "score", results], load, 3, 2),
        ("The same with the JSON report", [CLI, "score", results, "--format", "json"], load, 5, 2),
        ("Validate 40 suites with their agent; one suite", [CLI, "validate", many], [CLI, "validate", one], 1.5, None),
    ]
    heading("Job; floor", "aieval-meta", "Floor", "Time", "Memory", "Target", "")
    for name, ours, floor, most_time, most_memory in jobs:
        cost, base = paired(ours, floor, ROUNDS, folder)
        time, memory = cost.seconds / base.seconds, cost.mebibytes / base.mebibytes
        target = f"{most_time}x time" + (f", {most_memory}x memory" if most_memory else "")
        holds = time <= most_time and memory <= (most_memory or memory)
        line(name, cost, base, f"{time:.1f}x", f"{memory:.1f}x", target, holds=holds)


def merging(folder):
    """With --diff, which shows the edit in place of saving it, so that each round has the same work."""
    suite = write_suite(folder / f"Bench{SUFFIX}", 1000)
    subprocess.run([CLI, "convert", suite, folder / "export.csv"], check=True, capture_output=True)
    with open(folder / "export.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    utterance, response, number = map(header.index, ("Utterance", "Expected Response", "Test Number"))
    jobs = {"No row edited": (0, response), "One row in ten edited": (100, response)}
    jobs |= {"Every row edited": (1000, response), "Every row new, and nearly an old one": (1000, utterance)}
    heading("1,000 rows into 1,000 cases", "`merge`", "`convert`", "Time", "At most 2x")
    for name, (edited, column) in jobs.items():
        table = [list(row) for row in rows]
        for row in table[:edited]:
            row[column] += " please"
            if column == utterance:
                row[number] = ""
        with open(folder / "edited.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *table])
        merge = [CLI, "merge", "edited.csv", suite, "--delete", "--diff"]
        cost, base = paired(merge, [CLI, "convert", "edited.csv", "out.xml", "--force"], ROUNDS, folder)
        time = cost.seconds / base.seconds
        line(name, cost, base, f"{time:.1f}x", holds=time <= 2)


def install_peer():
    """The peer's script, or None without Node 22."""
    if not (shutil.which("node") and shutil.which("npm")):
        return None
    if int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) < 22:
        return None
    PEER_FOLDER.mkdir(parents=True, exist_ok=True)
    if not (PEER_FOLDER / "node_modules").is_dir():
        subprocess.run(["npm", "install", "--silent", "--prefix", PEER_FOLDER, PEER], check=True)
    return shutil.copy(Path(__file__).with_name("peer.cjs"), PEER_FOLDER)


def peer(folder):
    script = install_peer()
    if script is None:
        print(f"\nThe runs beside {PEER} are skipped: they need Node 22 and npm on the PATH.")
        return
    suite, results = write_suite(folder / f"Bench{SUFFIX}", 1000), write_results(folder / "run.json", 1000)
    subprocess.run([CLI, "convert", suite, folder / "spec.yaml", "--force"], check=True, capture_output=True)
    jobs = [
        ("XML to YAML", ["convert", suite, "out.yaml", "--force"], ["yaml", suite, "peer.yaml"]),
        ("YAML to XML", ["convert", "spec.yaml", "out.xml", "--force"], ["xml", "spec.yaml", "peer.xml"]),
        ("Results to JUnit", ["score", results, "--format", "junit"], ["junit", results, "peer.junit.xml"]),
    ]
    heading("Job, 1,000 cases", "aieval-meta", "`@salesforce/agents`", "Speed", "Memory", "3x speed, half the memory")
    for name, ours, theirs in jobs:
        cost, base = paired([CLI, *ours], ["node", script, *theirs], ROUNDS, folder)
        speed, memory = base.seconds / cost.seconds, cost.mebibytes / base.mebibytes
        line(name, cost, base, f"{speed:.1f}x", f"{memory:.2f}x", holds=speed >= 3 and memory < 0.5)


def scaling_jobs(folder, size):
    """A suite holds at most 1,000 cases, so the suites here are a tenth the size of the runs."""
    folder.mkdir()
    suite, results = write_suite(folder / f"Bench{SUFFIX}", size // 10), write_results(folder / "run.json", size)
    matching = write_results(folder / "matching.json", size // 10)
    project = write_project(folder / "project", size // 250, 25)
    jobs = {"validate XML": ["validate", suite], "validate a project": ["validate", project]}
    jobs |= {"coverage": ["coverage", project], "score JSON": ["score", results]}
    for form in ("yaml", "csv", "xlsx"):
        copy = folder / f"suite.{form}"
        jobs[f"convert XML to {form}"] = ["convert", suite, copy, "--force"]
        jobs[f"convert {form} to XML"] = ["convert", copy, folder / "back.xml", "--force"]
        jobs[f"validate {form}"] = ["validate", copy]
    for name in (
        "report.json",
        "junit.xml",
        "run.tap",
        "run.md",
        "run.html",
        "run.xml",
        "records/",
        "run.csv",
        "run.xlsx",
    ):
        jobs[f"score -o {name}"] = ["score", results, "-o", f"{folder}/{name}"]
    jobs |= {f"score {name}": ["score", folder / name] for name in ("run.xml", "records/", "run.csv", "run.xlsx")}
    jobs["score --rescore"] = ["score", matching, "--definition", suite, "--rescore"]
    jobs["compare"] = ["compare", "--baseline", results, "--candidate", results]
    for told_apart_by in ("variables", "expectations", "nothing"):
        declared, old, new = write_alike(folder / told_apart_by, size // 10, told_apart_by)
        alike = f"one utterance, told apart by {told_apart_by}"
        jobs[f"score --rescore, {alike}"] = ["score", old, "--definition", declared, "--rescore"]
        jobs[f"compare, {alike}"] = ["compare", "--baseline", old, "--candidate", new]
    return jobs


def scaling(folder):
    small, large = scaling_jobs(folder / "small", 1000), scaling_jobs(folder / "large", 10_000)
    heading("Job", "Input", "Ten times the input", "Time", "Memory", "At most 12x")
    for name in small:
        base, cost = paired([CLI, *small[name]], [CLI, *large[name]], 3, folder)
        time, memory = cost.seconds / base.seconds, cost.mebibytes / base.mebibytes
        line(name, base, cost, f"{time:.1f}x", f"{memory:.1f}x", holds=max(time, memory) <= 12)


if __name__ == "__main__":
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    compileall.compile_dir(Path(__file__).parents[1] / "aieval_meta", quiet=1)  # as pip does on installing
    parts = {"floors": floors, "merging": merging, "peer": peer, "scaling": scaling}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
