"""The shell steps of the workflows in docs/ci.md, with the real sf and the stand-in org."""

import copy
import json
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import yaml
from builders import EXAMPLE, ROOT, read, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the workflows run on Linux")

BLOCKS = re.findall(r"(?s)```yaml\n(.*?)```", read(ROOT / "docs" / "ci.md"))
PULL_REQUEST, NIGHTLY = [yaml.safe_load(text) for text in BLOCKS if "\njobs:\n" in text]
CANOE = "Is a canoe free on Saturday?"
BUNDLE = "origin/force-app/main/default/aiAuthoringBundles/Trail_Agent/Trail_Agent"
METADATA = '<{0} xmlns="http://soap.sforce.com/2006/04/metadata">{1}</{0}>\n'


def steps_of(workflow):
    return workflow["jobs"]["agent-tests"]["steps"]


def git(*arguments):
    environment = {"PATH": os.environ["PATH"], "HOME": str(Path.cwd())}
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *author, *arguments], env=environment, encoding="utf-8")


def add_the_agents_script():
    """With the topics and actions of the example's Builder agent."""
    [planner] = EXAMPLE.rglob("*.genAiPlannerBundle")
    lines = ["config:", '    developer_name: "Trail_Agent"', "variables:", '    ShopCode: mutable string = ""']
    lines += ["start_agent router:", '    description: "Routes"']
    for topic in ET.parse(planner).iterfind("{*}localTopics"):
        lines += [f"subagent {topic.findtext('{*}localDeveloperName')}:", '    description: "Helps"', "    actions:"]
        for action in topic.iterfind("{*}localActions"):
            lines += [f"        {action.findtext('{*}localDeveloperName')}:", '            target: "apex://Canoes"']
    write(f"{BUNDLE}.agent", "\n".join(lines) + "\n")
    write(f"{BUNDLE}.bundle-meta.xml", METADATA.format("AiAuthoringBundle", "<bundleType>AGENT</bundleType>"))


class Job:
    """What a GitHub runner does with these workflows, on a new machine."""

    def __init__(self, workflow, standin, folder, secret):
        self.workspace, self.temp = folder / "workspace", folder / "temp"
        self.temp.mkdir(parents=True)
        depth = steps_of(workflow)[0].get("with", {}).get("fetch-depth", 1)
        options = ["--branch", "proposal" if "schedule" not in workflow[True] else "main"]  # YAML reads `on` as True
        if depth:
            options += ["--depth", str(depth)]
        git("clone", "--quiet", *options, Path("origin").resolve().as_uri(), self.workspace)
        self.environment = standin.environment_for(folder / "home")
        self.environment |= {"RUNNER_TEMP": str(self.temp), "GITHUB_WORKSPACE": str(self.workspace)}
        self.environment["GITHUB_BASE_REF"] = "main"
        self.environment |= workflow["jobs"]["agent-tests"]["env"]
        self.secrets = {"${{ secrets.SFDX_AUTH_URL }}": secret}
        self.failures, self.summaries, self.artifact, self.log = {}, {}, {}, ""
        for step in steps_of(workflow):
            # Install needs the network. The environment has both programs already.
            if step.get("name") == "Install" or not self.is_due(step):
                continue
            if "run" in step:
                self.run(step, folder / f"{step['name']}.summary")
            elif step["uses"].startswith("actions/upload-artifact@"):
                self.artifact = self.files(*step["with"]["path"].split())

    def files(self, *folders):
        found = {}
        for folder in folders:
            for path in (self.workspace / folder).rglob("*.*"):
                found[path.relative_to(self.workspace).as_posix()] = read(path)
        return found

    def is_due(self, step):
        conditions = {
            None: not self.failures,
            "${{ always() }}": True,
            "${{ !cancelled() && hashFiles('agent-test-runs/**') != '' }}": bool(self.files("agent-test-runs")),
        }
        return conditions[step.get("if")]

    def run(self, step, summary):
        assert not re.search(r"\b(install|npm|npx|pipx?|curl|wget)\b", step["run"])
        summary.touch()
        environment = self.environment | {name: self.secrets[value] for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "-e", "-c", step["run"]],
            cwd=self.workspace,
            env=environment | {"GITHUB_STEP_SUMMARY": str(summary)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        self.log += done.stdout + done.stderr
        self.summaries[step["name"]] = read(summary)
        if done.returncode != 0:
            self.failures[step["name"]] = done.returncode

    @property
    def saved_runs(self):
        return [json.loads(text) for name, text in self.artifact.items() if name.endswith(".json")]


@pytest.fixture
def job(standin, tool, tmp_path):
    """Runs a workflow on the example project, and checks that the login leaves no trace."""
    tool("git")
    shutil.copytree(EXAMPLE, "origin")
    Path("origin/.gitignore").write_text("agent-test-runs/\n", encoding="utf-8")
    add_the_agents_script()
    [suite] = Path("origin").rglob("*.aiEvaluationDefinition-meta.xml")
    write(suite, re.sub(r" *<subjectVersion>.*\n", "", read(suite)))  # so that it tests the active version
    write("origin/force-app/main/default/classes/Canoes.cls", "public class Canoes {}\n")
    write("origin/force-app/main/default/classes/Canoes.cls-meta.xml", METADATA.format("ApexClass", ""))
    git("init", "--quiet", "--initial-branch", "main", "origin")
    git("-C", "origin", "add", ".")
    git("-C", "origin", "commit", "--quiet", "-m", "Add the project")
    git("-C", "origin", "switch", "--quiet", "--create", "proposal")
    write("origin/force-app/main/default/classes/Canoes.cls", "public class Canoes { }\n")  # it can affect any case
    git("-C", "origin", "add", ".")
    git("-C", "origin", "commit", "--quiet", "-m", "Change the class")
    jobs = []

    def run(workflow, has_secret=True, **scenario):
        standin.reset(**scenario)
        secret = standin.auth_url if has_secret else ""
        done = Job(workflow, standin, tmp_path / f"job-{len(jobs)}", secret)
        jobs.append(done)
        assert [path.name for path in done.temp.iterdir() if path.is_file()] == []
        shown = "".join([done.log, *done.summaries.values(), *done.artifact.values()])
        assert not re.search(r"force://|standin\.refresh|standin\.\d+\.token", shown)
        return done

    return run


def test_the_workflows_take_turns_in_the_sandbox():
    assert PULL_REQUEST["concurrency"] == NIGHTLY["concurrency"]
    assert NIGHTLY["concurrency"] == {"group": "agent-sandbox", "cancel-in-progress": False}


def test_a_failing_case_fails_the_pull_request_and_keeps_its_reports(job):
    done = job(PULL_REQUEST, fail={CANOE: True})
    assert done.failures == {"Run the tests": 1}, done.log
    assert CANOE in done.summaries["Run the tests"]
    assert CANOE in done.artifact["reports/report.html"]
    assert "<failure" in done.artifact["reports/report.junit.xml"]
    assert [(run["suite"], run["state"]) for run in done.saved_runs] == [("Gear_Rental", "fetched")] * 3
    assert {(run["agentVersion"], run["agentVersionIsActive"]) for run in done.saved_runs} == {("v2", True)}


def test_both_workflows_deploy_alike_with_the_sf_that_is_tested():
    [pinned] = re.findall(r"@salesforce/cli@[\d.]+", read(ROOT / "Makefile"))
    first, second = [{step.get("name"): step.get("run") for step in steps_of(each)} for each in (PULL_REQUEST, NIGHTLY)]
    assert pinned in first["Install"].split()
    for name in ("Install", "Log in", "Deploy the agent"):
        assert first[name] == second[name]


@pytest.mark.sf_scenario
def test_a_script_that_does_not_compile_fails_before_any_run(job, standin):
    done = job(NIGHTLY, compile_error="Unexpected word")
    assert (list(done.failures), len(standin.org.runs)) == (["Deploy the agent"], 0), done.log
    assert "Unexpected word" in done.log


def test_only_the_pull_request_runs_a_selection():
    commands = [
        next(step["run"] for step in steps_of(workflow) if step.get("name") == "Run the tests")
        for workflow in (PULL_REQUEST, NIGHTLY)
    ]
    assert [("--changed" in each, "--retries" in each) for each in commands] == [(True, True), (False, False)]


@pytest.mark.sf_scenario
def test_a_pull_request_that_affects_no_case_passes_without_a_run(job, standin):
    git("-C", "origin", "branch", "--force", "main", "proposal")
    done = job(PULL_REQUEST)
    assert (done.failures, len(standin.org.runs)) == ({}, 0), done.log


@pytest.mark.sf_scenario
def test_a_sound_pull_request_passes(job):
    done = job(PULL_REQUEST)
    assert done.failures == {}, done.log
    assert "Gear" in done.summaries["Run the tests"]
    assert "<failure" not in done.artifact["reports/report.junit.xml"]


@pytest.mark.sf_scenario
def test_runs_that_timed_out_are_fetched_from_the_artifact(job, standin):
    impatient = copy.deepcopy(PULL_REQUEST)
    [step] = [step for step in steps_of(impatient) if step.get("name") == "Run the tests"]
    step["run"] = f"{step['run'].strip()} --wait 0"
    done = job(impatient)
    assert done.failures == {"Run the tests": 3}, done.log
    for name, text in done.artifact.items():
        write(Path("origin", name), text)
    [command] = re.findall(r"`(aieval-meta run .*--resume)`", read(ROOT / "docs" / "ci.md"))
    resumed = subprocess.run(command.split(), cwd="origin", env=done.environment, capture_output=True, timeout=600)
    assert (resumed.returncode, len(standin.org.runs)) == (0, 1), resumed.stderr


@pytest.mark.sf_scenario
def test_a_pull_request_without_the_secret_fails_before_it_calls_the_org(job, standin):
    done = job(PULL_REQUEST, has_secret=False)
    assert list(done.failures) == ["Log in"]
    assert "SFDX_AUTH_URL: this secret is not set" in done.log
    assert standin.requests() == []


@pytest.mark.sf_scenario
def test_a_refused_login_fails_the_night_and_keeps_nothing(job):
    done = job(NIGHTLY, refuse_refresh=True)
    assert list(done.failures) == ["Log in"], done.log
    assert git("-C", "origin", "branch", "--list", "agent-test-history") == ""


@pytest.mark.sf_scenario
def test_every_night_is_kept_for_the_trend_whatever_its_gate_says(job):
    nights = [job(NIGHTLY), job(NIGHTLY, fail={CANOE: True}), job(NIGHTLY, end="ERROR")]
    assert [night.failures for night in nights] == [{}, {"Run the tests": 1}, {"Run the tests": 3}], nights[-1].log
    assert [len(night.saved_runs) for night in nights] == [1, 1, 1]
    kept = git("-C", "origin", "ls-tree", "-r", "--name-only", "agent-test-history").split()
    assert [Path(name).name for name in kept] == ["Gear_Rental-1.json"] * 3
    for trend in (
        nights[-1].summaries["Trend"],
        *(nights[-1].artifact[f"reports/trend.{end}"] for end in ("md", "html")),
    ):
        assert re.search(r"3 runs .*1 did not finish.*1 broke", trend), trend
        assert CANOE in trend
