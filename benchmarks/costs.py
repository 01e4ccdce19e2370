"""Counts what `run` asks of an org: the cases that it pays for, and its calls to sf."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

CLI = Path(sys.executable).with_name("aieval-meta")
NAMESPACE = 'xmlns="http://soap.sforce.com/2006/04/metadata"'
TOPICS = [f"Topic_{letter}" for letter in "ABCDEFGHIJ"]
CASES = [(f"Question {number} about {topic}", topic) for topic in TOPICS for number in range(10)]
ALWAYS = 1000  # failures in a row


def script(first_instruction):
    lines = ["config:", '    developer_name: "Bench"', "", "start_agent router:", '    description: "Routes"']
    lines += ["    reasoning:", "        actions:"]
    lines += [f"            go_to_{topic}: @utils.transition to @topic.{topic}" for topic in TOPICS]
    for topic in TOPICS:
        instruction = first_instruction if topic == TOPICS[0] else "Answer briefly."
        lines += ["", f"topic {topic}:", f'    description: "About {topic}"', "    reasoning:"]
        lines += ["        instructions: ->", f"            | {instruction}"]
    return "\n".join([*lines, ""])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


class Team:
    """A project in git with 100 cases in ten topics, and a stand-in for its org."""

    def __init__(self, folder):
        self.project, self.org = folder / "project", folder / "org"
        stand_in = shlex.join([sys.executable, str(Path(__file__).with_name("counting_sf.py")), str(self.org)])
        write(self.org / "sf", f'#!/bin/sh\nexec {stand_in} "$@"\n').chmod(0o755)
        write(self.project / "sfdx-project.json", json.dumps({"packageDirectories": [{"path": "app"}]}))
        cases = "".join(
            f"<testCase><expectation><expectedValue>{topic}</expectedValue><name>topic_sequence_match</name>"
            f"</expectation><inputs><utterance>{utterance}</utterance></inputs><number>{number}</number></testCase>\n"
            for number, (utterance, topic) in enumerate(CASES, 1)
        )
        head = "<name>Suite</name><subjectName>Bench</subjectName><subjectType>AGENT</subjectType>\n"
        write(
            self.project / "app/aiEvaluationDefinitions/Suite.aiEvaluationDefinition-meta.xml",
            f"<AiEvaluationDefinition {NAMESPACE}>{head}{cases}</AiEvaluationDefinition>\n",
        )
        self.publish("Answer briefly.")
        git = [shutil.which("git"), "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        for words in (["init"], ["add", "-A"], ["commit", "-m", "Start"]):
            subprocess.run([*git, *words], cwd=self.project, check=True, capture_output=True)

    def publish(self, first_instruction):
        copies = [(self.project / "app", "Bench", ""), (self.org / "source", "Bench_1", "<target>Bench.v1</target>")]
        for root, name, target in copies:
            bundle = root / "aiAuthoringBundles" / name
            write(bundle / f"{name}.agent", script(first_instruction))
            meta = f"<AiAuthoringBundle {NAMESPACE}><bundleType>AGENT</bundleType>{target}</AiAuthoringBundle>"
            write(bundle / f"{name}.bundle-meta.xml", meta)

    def run(self, *flags, failures=None, exit_code=0):
        """Return the cases paid for, and the calls by kind. `failures` is how often each utterance fails at first."""
        write(self.org / "failures.json", json.dumps(failures or {}))
        log = write(self.org / "calls.jsonl", "")
        environment = os.environ | {"PATH": f"{self.org}{os.pathsep}{os.environ['PATH']}"}
        command = [CLI, "run", "--target-org", "bench", *flags]
        done = subprocess.run(command, cwd=self.project, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode != exit_code:
            sys.exit(f"run {' '.join(flags)} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
        calls = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
        return sum(call["cases"] for call in calls), Counter(call["kind"] for call in calls)


def measure(folder):
    """Return the rows (job, cases for whole suites, cases, target), and the calls for one passing suite."""
    team = Team(folder)
    broken = {CASES[0][0]: ALWAYS}
    flaky = {utterance: 1 for utterance, _ in CASES[10:60:10]}
    whole, calls = team.run()
    team.run(failures=broken, exit_code=1)
    failed, _ = team.run("--failed")
    repeated, _ = team.run("--repeat", "3", "--pass-if", "any", failures=broken | flaky, exit_code=1)
    retried, _ = team.run("--retries", "2", failures=broken | flaky, exit_code=1)
    team.publish("Answer at length.")
    changed, _ = team.run("--changed", "HEAD")
    rows = [
        ("Check the fix of one failing case (`--failed`)", whole, failed, 1),
        ("Test a change to one topic's instructions (`--changed`)", whole, changed, 10),
        ("Pass five flaky cases and fail a broken one (`--retries 2`)", repeated, retried, 107),
    ]
    return rows, calls
