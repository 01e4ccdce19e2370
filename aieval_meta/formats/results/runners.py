"""Tells which runner made a run. It goes by marks that a saved run keeps, so saving changes no verdict."""

from aieval_meta.formats.results.json_values import Fields
from aieval_meta.model.results import CaseResult, Runner

DOWNLOAD_MARK = {"savedFrom": "download"}

TESTING_CENTER = Runner(numbers_follow_definition=True)
_STUDIO = Runner()
_DOWNLOAD = Runner(fails_empty_action_list=True, fails_blank_topic_cell=True)
_RUN_EVAL = Runner(runs_metrics=False, runs_empty_action_list=False, misjudges_names=True)
_UNKNOWN = Runner()


def runner_of(raw: Fields, cases: list[CaseResult], numbered: bool) -> Runner:
    """`numbered` says that every case came with a number."""
    if raw.items() >= DOWNLOAD_MARK.items():
        return _DOWNLOAD
    marks: set[str] = set()
    for case in cases:
        marks.update(case.other_fields or ())
    if "subjectResponse" in marks:
        return _STUDIO
    if "testStatus" in marks or "outputs" in marks or _has_evaluators(cases):
        return _RUN_EVAL
    if numbered and (raw.get("status") or raw.get("subjectName")):
        return TESTING_CENTER
    return _UNKNOWN


def _has_evaluators(cases: list[CaseResult]) -> bool:
    return any(case.test_results[0].name.startswith("evaluator.") for case in cases if case.test_results)
