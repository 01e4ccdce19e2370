"""The user's own columns: a JSONPath each, evaluated on every case."""

from collections.abc import Mapping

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
    """A cell for every case. Several matches share one cell."""
    compiled = {name: each for name, path in paths.items() if (each := compile_path(path))}
    cells: dict[str, list[str]] = {name: [] for name in compiled}
    for case in card.cases() if compiled else ():
        document = case_document(case.result)
        for name, path in compiled.items():
            cells[name].append(", ".join(map(as_text, find_values(path, document))))
    return cells
