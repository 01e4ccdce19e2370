"""Scores a small run against a small definition, in process."""

from builders import SUITE, case, result, run, suite, write

import aieval_meta


def score(cases, results, rescore=False, **options):
    definition = write(SUITE, suite(*cases))
    return aieval_meta.score(write("run.json", run(*results)), definition=definition, rescore=rescore, **options)


def checks(expectations, rows, generated=None, rescore=True, **options):
    card = score([case(*expectations)], [result(*rows, generatedData=generated or {})], rescore, **options)
    return card.runs[0].cases[0].checks


def said(checks):
    return [(check.verdict, check.reason) for check in checks]


def verdicts(card):
    return [[check.verdict for check in each.checks] for each in card.cases()]
