"""`make demo-run`: the README's loop on the example project, then a script in preview, for someone without an org."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from standin import ALIAS, ROOT, StandIn, started

PROJECT = ROOT / "build" / "demo-run"
SCRIPT_PROJECT = ROOT / "build" / "demo-preview"
NOTICE = (
    "This is the real sf, talking to a stand-in on this machine. It shows how sf behaves. No org was tried:\n"
    "no agent runs, and every answer is made up."
)
SUITE = "force-app/main/default/aiEvaluationDefinitions/Gear_Rental.aiEvaluationDefinition-meta.xml"
SCENARIO = {"topics": {"Can I rent snowshoes tomorrow?": "Bookings"}}
LOOP = [
    ("Edit: a tester's two new cases join the suite. One has a typo.", f"merge new-tests.csv {SUITE}", 0),
    ("Validate: the typo is only a warning, since the org may have such a topic.", "validate", 0),
    ("Run: the agent goes to Bookings, so that case fails.", f"run --target-org {ALIAS}", 1),
    ("Gate: the same run, with its page.", "score -o report.html", 1),
    ("Triage: the agent was right, so the test changes.", "accept --case 7", 0),
]
SCRIPT = "force-app/main/default/aiAuthoringBundles/Trail_Guide/Trail_Guide.agent"
TRANSITION = "go_to_weather: @utils.transition to @subagent.Weather"
TALK = {
    "Suggest a short hike, near a lake.": {"topic": "Routes", "reply": "Try the Heron Lake loop."},
    "Will it rain there tomorrow?": {"topic": "Weather", "actions": ["Get_Forecast"], "if_script_has": TRANSITION},
}


def show(standin: StandIn, story: str, arguments: str, exits: int, project: Path = PROJECT) -> None:
    print(f"\n{story}\n$ aieval-meta {arguments}", flush=True)
    command = [sys.executable, "-m", "aieval_meta", *arguments.split()]
    exit_code = subprocess.run(command, cwd=project, env=standin.environment).returncode
    if exit_code != exits:
        sys.exit(f"The exit code is {exit_code}, but should be {exits}.")
    print(f"Exit code {exit_code}")


def show_preview(standin: StandIn) -> None:
    shutil.rmtree(SCRIPT_PROJECT, ignore_errors=True)
    shutil.copytree(ROOT / "fixtures" / "trail-guide", SCRIPT_PROJECT)
    standin.set_scenario(talk=TALK)
    run = f"run specs/Hikes.yaml --runner preview --target-org {ALIAS}"
    show(standin, "Preview: a conversation with a script that was never published.", run, 0, SCRIPT_PROJECT)
    script = SCRIPT_PROJECT / SCRIPT
    script.write_text(script.read_text(encoding="utf-8").replace(TRANSITION, ""), encoding="utf-8")
    show(standin, "An edit removes the transition to Weather, and the case fails.", run, 1, SCRIPT_PROJECT)


def main() -> None:
    if not shutil.which("openssl"):
        sys.exit("The stand-in needs openssl for its certificate. Install it, or run this in Git Bash, which has it.")
    print(NOTICE, flush=True)
    shutil.rmtree(PROJECT, ignore_errors=True)
    shutil.copytree(ROOT / "fixtures" / "trail-shop", PROJECT)
    run = f"run --target-org {ALIAS}"
    with TemporaryDirectory() as folder, started(Path(folder)) as standin:
        standin.set_scenario(**SCENARIO)
        for story, arguments, exits in LOOP:
            show(standin, story, arguments, exits)
        standin.set_scenario(**SCENARIO, fail={"Is a canoe free on Saturday?": [2]})
        story = "Again: the typo is gone. Another case fails in one run of three, which --pass-if most allows."
        show(standin, story, f"{run} --repeat 3 --pass-if most", exits=0)
        standin.set_scenario(end="ERROR", cases_done=2)
        show(standin, "A run breaks after two cases that passed. The gate does not pass.", run, exits=3)
        show_preview(standin)
    print(f"\nThe page: {PROJECT / 'report.html'}\n{NOTICE}")


if __name__ == "__main__":
    main()
