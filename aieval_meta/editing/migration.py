"""Moves a suite to the other definition type. What that type cannot take is left out; `losses` names it."""

from dataclasses import replace

from aieval_meta.model.actions import action_names, format_actions
from aieval_meta.model.definition import TESTING, Case, Definition, DefinitionType, Expectation, Turn
from aieval_meta.model.scorers import ACTIONS, BY_NAME


def migrate(definition: Definition, kind: DefinitionType) -> Definition:
    if kind == definition.type:
        return definition
    return replace(definition, type=kind, cases=[_case(case, kind) for case in definition.cases])


def cases_lacking_a_topic(definition: Definition) -> list[int]:
    """List the cases with an agent's turn that AiTestingDefinition refuses. Only the author knows the topic."""
    numbers = []
    for number, case in definition.numbered_cases():
        if any(turn.lacks_topic for inputs in case.inputs for turn in inputs.history):
            numbers.append(number)
    return numbers


def without_labels_and_parameters(definition: Definition) -> Definition:
    """Remove what the XML of AiTestingDefinition has no element for, though a table of that type can hold it."""
    cases = []
    for case in definition.cases:
        kept = [replace(each, label=None) for each in case.expectations if not each.parameters]
        cases.append(replace(case, expectations=kept))
    return replace(definition, cases=cases)


def _case(case: Case, kind: DefinitionType) -> Case:
    inputs = []
    for each in case.inputs:
        variables = [replace(variable, plural_tag=False) for variable in each.variables]
        inputs.append(replace(each, variables=variables, history=_indexed(each.history), prompt_inputs=[]))
    kept = [_expectation(each) for each in case.expectations if fits_type(each, kind)]
    return replace(case, inputs=inputs, expectations=kept)


def _expectation(expectation: Expectation) -> Expectation:
    """Keep what both types have."""
    return replace(
        expectation,
        name=expectation.scorer,
        value=_value(expectation),
        label=None,
        parameters=[],
        scorer_type=None,
        type_is_attribute=False,
    )


def _indexed(turns: list[Turn]) -> list[Turn]:
    """Fill in missing indexes where the others leave no doubt: sf wants one on every turn or on none."""
    starts = {turn.index - position for position, turn in enumerate(turns) if turn.index is not None}
    if starts not in ({0}, {1}):
        return turns
    return [replace(turn, index=index) for index, turn in enumerate(turns, starts.pop())]


def fits_type(expectation: Expectation, kind: DefinitionType) -> bool:
    scorer = BY_NAME.get(expectation.scorer)
    if scorer is None:
        return False
    if kind == TESTING:
        lacks_value = scorer.needs_value and not (expectation.value or "").strip()
        return "AGENT" in scorer.testing_subjects and not lacks_value
    return scorer.in_evaluation != "no"


def _value(expectation: Expectation) -> str | None:
    """Write actions as a list: only AiTestingDefinition takes one action without brackets."""
    if expectation.scorer == ACTIONS and (names := action_names(expectation.value)) is not None:
        return format_actions(names)
    return expectation.value
