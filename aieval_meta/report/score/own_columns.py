"""The user's own columns: a JSONPath each, evaluated on every case."""

from collections.abc import Mapping
from typing import Any

from aieval_meta.formats.results.api_writing import case_document
from aieval_meta.formats.results.json_values import as_text
from aieval_meta.model.comparisons import compile_path, find_values
from aieval_meta.model.verdicts import Scorecard
from aieval_meta.support.errors import AievalError


def check_paths(paths: Mapping[str, str]) -> None:
    for name, path in paths.items():
        if not path.strip().startswith("$") or compile_path(path) is None:
            raise AievalError(
                f"The column {name} has no readable JSONPath: {path}. Write one such as $.generatedData.topic."
            )


def evaluate_columns(card: Scorecard, paths: Mapping[str, str]) -> dict[str, list[str]]:
    """A cell for every case."""
    cells: dict[str, list[str]] = {name: [] for name in paths}
    if not paths:
        return cells
    for case in card.cases():
        document = case_document(case.result)
        for name, path in paths.items():
            cells[name].append(_cell(path, document))
    return cells


def empty_columns(card: Scorecard, paths: Mapping[str, str]) -> list[str]:
    empty = []
    for name, path in paths.items():
        if not any(_cell(path, case_document(case.result)) for case in card.cases()):
            empty.append(name)
    return empty


def _cell(path: str, document: dict[str, Any]) -> str:
    """Several matches share one cell."""
    compiled = compile_path(path)
    assert compiled is not None  # check_paths has seen it
    return ", ".join(map(as_text, find_values(compiled, document)))
