"""Saved runs of the live runners, and saved preview sessions."""

import json
from pathlib import Path

from builders import write

from aieval_meta.formats.definitions.xml import write_definition_xml
from aieval_meta.formats.results.json.live import Adherence, LiveAction, LiveTurn, live_case, live_result
from aieval_meta.formats.results.json.org_runs import write_org_run
from aieval_meta.model.definition import EVALUATION, Case, Definition, Expectation, Inputs, Parameter, Turn
from aieval_meta.model.org_run import OrgRun

FIRST = LiveTurn("I left a bike", "Which one?", "Greeting", (LiveAction("Find_Customer"),))
LAST = LiveTurn(
    "Is it ready?",
    "It is ready &amp; clean.",
    "Repairs",
    (LiveAction("Get_Status", {"id": "7"}, {"state": "ready"}),),
    Adherence("HIGH", "It follows them.", "It is ready, pal."),
)
IN_REPAIRS = Expectation("topic_sequence_match", "Repairs")


def comparison(path, expected):
    sides = [Parameter("actual", f"$.generatedData.{path}", True), Parameter("expected", expected, False)]
    return Expectation("string_comparison", label=path, parameters=[Parameter("operator", "equals", False), *sides])


def saved_live_run(
    *expectations, turns=(FIRST, LAST), runner="preview", simulated=False, ratings=(), name="live.json", **local
):
    inputs = Inputs(LAST.utterance, history=[Turn("user", FIRST.utterance)])
    case = Case(number=1, inputs=[inputs], expectations=list(expectations), **local)
    definition = Definition(full_name="Suite", name="Suite", subject_name="Shop", subject_type="AGENT", cases=[case])
    run = OrgRun(
        suite="Suite",
        type=EVALUATION,
        repeat=1,
        repeats=1,
        runs_in_folder=1,
        cases=1,
        checksum="0",
        org="dev",
        agent="Shop",
        state="fetched",
        run_id=Path(name).stem,
        status="COMPLETED",
        not_compared=None,
        suite_xml=write_definition_xml(definition).decode("utf-8"),
        runner=runner,
        simulated_actions=simulated,
    )
    Path(name).write_bytes(write_org_run(run, live_result([live_case(1, case, turns, ratings)])))
    return name


def saved_session(folder, *turns, mode="Live Test"):
    """Each turn is an utterance and its adherence."""
    lines = [{"role": "agent", "text": "How can I help?"}]
    plans = [f"plan{number}" for number in range(len(turns))]
    for plan, (utterance, adherence) in zip(plans, turns, strict=True):
        lines += [{"role": "user", "text": utterance}, {"role": "agent", "text": "Done.", "raw": [{"planId": plan}]}]
        steps = [
            {"type": "NodeEntryStateStep", "data": {"agent_name": "Router"}},
            {"type": "UpdateTopicStep", "topic": "Repairs"},
            {"type": "FunctionStep", "function": {"name": "Get_Status", "input": {}, "output": {}}},
            {"type": "PlannerResponseStep", "message": "Done."},
            {
                "type": "GuardrailsStep",
                "generatedResponse": "Done, pal.",
                "instructionAdherence": f"{adherence}\n\nWhy.",
            },
        ]
        write(f"{folder}/traces/{plan}.json", {"type": "PlanSuccessResponse", "topic": "DefaultTopic", "plan": steps})
    write(f"{folder}/transcript.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    write(f"{folder}/metadata.json", {"sessionId": folder, "agentId": "Shop", "planIds": plans, "mockMode": mode})
    return folder
