"""A comparison of runs as JSON."""

import json
from typing import Any

from aieval_meta.history.changes import ComparedCheck
from aieval_meta.history.comparing import Comparison
from aieval_meta.report.compare import wording


def comparison_json(comparison: Comparison) -> str:
    report = {
        "version": 1,
        "outcome": comparison.outcome,
        "baseline": comparison.baseline._asdict(),
        "candidate": comparison.candidate._asdict(),
        "paired_test": {"worse": comparison.worse, "better": comparison.better, "p_value": comparison.p_value},
        "shifts": [shift._asdict() for shift in comparison.shifts],
        "remarks": wording.remarks(comparison),
        "checks": [_check(check) for check in comparison.checks],
    }
    return json.dumps(report, indent=2) + "\n"


def _check(check: ComparedCheck) -> dict[str, Any]:
    return {
        "suite": check.suite,
        "utterance": check.utterance,
        "scorer": check.scorer,
        "change": check.change,
        "baseline": check.baseline,
        "candidate": check.candidate,
        "reason": check.reason,
        "advisory": check.advisory,
        "expectation_changed": check.expectation_change is not None,
    }
