"""Writes runs as result records: one AiEvaluation document, or a folder with a record a file."""

import hashlib
import json
from collections import Counter
from pathlib import Path

from aieval_meta.formats.forms import RECORD_ROOT, RUN_ROOT
from aieval_meta.formats.results import api_names
from aieval_meta.formats.results.api_writing import own_fields, run_to_json
from aieval_meta.formats.results.json_values import Fields
from aieval_meta.formats.results.records_reading import FORMAT_VERSION, MANIFEST
from aieval_meta.formats.xml.writing import write_xml
from aieval_meta.model.definition import to_api_name
from aieval_meta.model.results import CaseResult, Generated, ResultInputs, Row, Run
from aieval_meta.model.verdicts import Check, ScoredRun
from aieval_meta.support.progress import progress
from aieval_meta.support.text import protect
from aieval_meta.support.words import plain_number


def write_run(scored: ScoredRun) -> bytes:
    cases = [
        _case(case.result, {RECORD_ROOT: list(map(_record, case.recorded_checks))})
        for case in progress(scored.recorded_cases, "Writing records")
    ]
    return write_xml(RUN_ROOT, _run(scored.run, cases))


def write_folder(scored: ScoredRun, folder: Path) -> dict[Path, bytes]:
    """The key ties each record to its manifest, so that the records of two runs cannot pass as one."""
    key = hashlib.sha256(json.dumps(run_to_json(scored.run)).encode("ascii")).hexdigest()[:16]
    files: dict[Path, bytes] = {}
    taken: Counter[str] = Counter()
    cases = []
    for case in progress(scored.recorded_cases, "Writing records"):
        result, names = case.result, []
        context = {"testNumber": str(case.number), "runKey": key}
        context |= _texts({"utterance": case.utterance, "generatedData": result.generated_data.generated_response})
        context["runFinished"] = str(not (scored.unfinished or result.errored)).lower()
        for check in case.recorded_checks:
            stem = f"{case.number}-{to_api_name(check.scorer).lower()}"
            taken[stem] += 1
            names.append(f"{stem}.xml" if taken[stem] == 1 else f"{stem}-{taken[stem]}.xml")
            files[folder / names[-1]] = write_xml(RECORD_ROOT, context | _record(check))
        cases.append(_case(result, {"recordFile": names}))
    return files | {folder / MANIFEST: write_xml(RUN_ROOT, _run(scored.run, cases) | {"runKey": key})}


def write_index(folder: Path, subfolders: list[str]) -> dict[Path, bytes]:
    """A manifest above several runs, so that a deleted one is missed."""
    return {folder / MANIFEST: write_xml(RUN_ROOT, {"formatVersion": str(FORMAT_VERSION), "runFolder": subfolders})}


def _run(run: Run, cases: list[Fields]) -> Fields:
    more = {"formatVersion": str(FORMAT_VERSION), "missingWork": list(map(protect, run.missing_work))}
    return _fields(run, api_names.RUN_TEXTS) | more | {"AiEvalTestCaseResult": cases}


def _case(case: CaseResult, records: Fields) -> Fields:
    given = {"contextVariables": case.inputs.recorded_variables, "conversationHistory": case.inputs.recorded_history}
    inputs = _fields(case.inputs, api_names.INPUT_TEXTS) | {
        key: _packed(value) for key, value in given.items() if value is not None
    }
    return _fields(case, api_names.CASE_TEXTS) | {
        "testNumber": str(case.test_number),
        "inputs": inputs or None,
        "generatedData": _fields(case.generated_data, api_names.GENERATED_TEXTS) or None,
        "testResults": records if case.test_results else None,
    }


def _record(check: Check) -> Fields:
    row = check.row
    record = _fields(row, api_names.ROW_TEXTS) | _texts(
        {"scoreText" if isinstance(row.score, str) else "score": row.score}
    )
    if row.judgement:
        record["judgement"] = _texts(own_fields(row.judgement, api_names.JUDGEMENT_FIELDS))
    assessment = {"verdict": check.verdict, "reason": check.reason, "scale": check.scale, "threshold": check.threshold}
    return record | {"assessment": _texts(assessment | {"vacuous": "true" if check.vacuous else None})}


def _fields(node: Run | CaseResult | ResultInputs | Generated | Row, texts: dict[str, str]) -> Fields:
    return _texts(own_fields(node, texts)) | ({"otherFields": _packed(node.other_fields)} if node.other_fields else {})


def _packed(value: object) -> str:
    return protect(json.dumps(value, ensure_ascii=False))


def _texts(fields: Fields) -> Fields:
    return {
        key: protect(value) if isinstance(value, str) else plain_number(value)
        for key, value in fields.items()
        if value is not None
    }
