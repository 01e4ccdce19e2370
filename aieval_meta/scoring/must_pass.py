"""The cases that may never fail, whatever the pass rate and the known failures say."""

from collections.abc import Callable, Sequence

from aieval_meta.matching.keys import loose_text
from aieval_meta.matching.selectors import answer, did_you_mean, facts_of_scored
from aieval_meta.model.policy import Selector, Setting
from aieval_meta.model.verdicts import Scorecard, ScoredCase, ScoredRun
from aieval_meta.scoring.selection import suites_not_selected
from aieval_meta.scoring.selectors import ProjectCase, ProjectCases
from aieval_meta.support.words import count, quoted

_WHAT_IT_ASKS = {"tag": "tag", "case": "number"}


def no_project() -> ProjectCases:
    return ProjectCases([], doubt="There is no project to look in.")


def apply_must_pass(
    card: Scorecard, project: Callable[[], ProjectCases] = no_project, other_runs: Sequence[ScoredRun] = ()
) -> Scorecard:
    """Marks the selected cases. If one did not pass, the gate's reason names it first.

    `project` is called only for a selector that matches no case of the runs.
    `other_runs` are those of which no case was selected.
    """
    runs, selectors = card.runs, card.policy.must_pass
    if not selectors:
        return card
    used: set[Selector] = set()
    # A run that names no suite is settled by the project's cases, further down.
    about_cases = [selector for selector in selectors if selector.kind != "suite"]
    failed, unjudged, warnings = [], [], []
    marked = []
    for run in runs:
        cases = []
        for case in run.cases:
            facts = facts_of_scored(run, case)
            if selecting := [selector for selector in selectors if answer([selector], facts) == "yes"]:
                used.update(selecting)
                case = case._replace(must_pass=True)
                if case.verdict == "fail":
                    failed.append(_name(run, case))
                elif case.verdict != "pass":
                    unjudged.append(_name(run, case))
                elif "fail" in case.strip:
                    warnings.append(f"The must-pass case {_name(run, case)} failed an attempt, which --pass-if allows.")
            elif case.verdict != "pass" and answer(about_cases, facts) == "unknown":
                unjudged.append(f"{_name(run, case)}, which may be one,")
            cases.append(case)
        marked.append(run._replace(cases=cases))
    doubts = []
    if unjudged:
        doubts.append(_sentence(unjudged, "could not be judged"))
    notes = []
    not_selected = [facts_of_scored(run, case) for run in runs for case in run.left_out]
    not_selected += [facts_of_scored(run, case) for run in other_runs for case in (*run.cases, *run.left_out)]
    for selector in selectors:
        if left_out := sum(answer([selector], facts) == "yes" for facts in not_selected):
            notes.append(f"Not selected, so not checked: {count(left_out, 'case')} of the must-pass {selector}.")
            continue
        if selector in used:
            continue
        if _was_left_out_when_saved(selector, runs) or _is_in_suite_not_run(selector, runs, project):
            notes.append(f"Not selected, so not checked: the must-pass {selector}.")
            continue
        if not selector.from_settings:
            doubts.append(_matches_nothing(selector, runs))
        elif doubt := _why_not_left_alone(selector, runs, project()):
            doubts.append(doubt)
    gate, sentences = card.gate, [*doubts, card.reason, *notes]
    if failed:
        gate = "failed"
        sentences.insert(0, _sentence(failed, "failed"))
    elif doubts and gate == "passed":
        gate = "inconclusive"
    return card._replace(gate=gate, reason=" ".join(sentences), runs=marked, warnings=card.warnings + warnings)


def _was_left_out_when_saved(selector: Selector, runs: list[ScoredRun]) -> bool:
    """A saved selection may no longer show its other cases. If its gate passed, the selector was no typing mistake."""
    setting = Setting("must-pass", str(selector))
    saved = [run.run.saved for run in runs if run.run.selection]
    return any(each and each.gate == "passed" and setting in each.settings for each in saved)


def _is_in_suite_not_run(selector: Selector, runs: list[ScoredRun], project: Callable[[], ProjectCases]) -> bool:
    """`run` saves nothing of a suite without a selected case, so only the project has its cases."""
    suites = suites_not_selected(runs)
    return bool(suites) and any(case.suite in suites and case.matches(selector) for case in project().cases)


def _name(run: ScoredRun, case: ScoredCase) -> str:
    if case.utterance:
        return f"{quoted(case.utterance)} ({run.suite} case {case.number})"
    return f"{run.suite} case {case.number}"


def _sentence(names: list[str], what: str) -> str:
    first, *others = dict.fromkeys(names)
    if others:
        return f"Must-pass case {first} {what} (and {len(others):,} more)."
    return f"Must-pass case {first} {what}."


def _matches_nothing(selector: Selector, runs: list[ScoredRun]) -> str:
    cases = [facts_of_scored(run, case) for run in runs for case in run.cases]
    hint = did_you_mean(selector, cases)
    if selector.kind == "tag" and not all(run.definition_used for run in runs):
        hint += " Results hold no tags: add --definition."
    return f"The must-pass {selector} matches no case.{hint}"


def _why_not_left_alone(selector: Selector, runs: list[ScoredRun], project: ProjectCases) -> str | None:
    """For a selector of the settings that matches no case of the runs. Raises if it matches none of the project."""
    selected = project.selected_by(selector)
    if not selected:
        return f"{_matches_nothing(selector, runs)} It cannot be told whether the project has one. {project.doubt}"
    if selector.kind == "suite":
        return _may_be_in_unnamed_run(selector, runs, selected)
    ran = set()
    for run in runs:
        suite = run.suite.casefold() if run.suite_is_known else None
        told = [case for case in run.cases if answer([selector], facts_of_scored(run, case)) == "no"]
        ran |= {(suite, loose_text(case.utterance)) for case in told}
    for case in selected:
        utterance = loose_text(case.utterance)
        if (case.suite.casefold(), utterance) in ran or (None, utterance) in ran:
            return (
                f"The must-pass {selector} selects {quoted(case.utterance)} in the project, which ran without that "
                f"{_WHAT_IT_ASKS.get(selector.kind, 'expectation')}. Run it again, or add --definition and --rescore."
            )
    return None


def _may_be_in_unnamed_run(selector: Selector, runs: list[ScoredRun], selected: list[ProjectCase]) -> str | None:
    utterances = {loose_text(case.utterance) for case in selected}
    for run in runs:
        if run.suite_is_known:
            continue
        for case in run.cases:
            inputs_unknown = not case.utterance and not case.result.inputs.prompt_inputs
            if case.verdict != "pass" and (inputs_unknown or loose_text(case.utterance) in utterances):
                return (
                    f"{_name(run, case)} did not pass, and may be of the must-pass {selector}: its run names no "
                    "suite. Add --definition."
                )
    return None
