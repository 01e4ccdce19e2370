"""An error never looks like a pass, in `score`, `compare` and `trend`, in any stored form and under any policy.

Each example is a few runs of a small suite. One result is turned into an error or taken out, and nothing may improve.
To cover a new form, policy or kind of damage, add a line to its table. To hunt for faults, raise INVARIANT_EXAMPLES.
"""

import json
import os
import random
from typing import NamedTuple

import pytest
import shapes
from builders import RESPONSE, TOPIC, read, write
from keywords import keywords_of
from retried import as_retry
from shapes import Asked, Sample

import aieval_meta

EXAMPLES = int(os.environ.get("INVARIANT_EXAMPLES", "1"))
DEFINITION = object()  # stands for the example's definition
KNOWN = "known.toml"

# The name that `score` saves a run under. None leaves the platform's JSON.
FORMS = {
    "JSON": None,
    "record XML": "{}.xml",
    "record folder": "{}/",
    "CSV": "{}.csv",
    "workbook": "{}.xlsx",
}

# Each function gets the keywords that it takes.
POLICIES = {
    "default": {},
    "minimum pass rate": {"min_pass_rate": 60},
    "threshold": {"thresholds": {RESPONSE: 4}},
    "advisory": {"advisory": ["coherence"]},
    "known": {"known": KNOWN},
    "known, with a minimum": {"known": KNOWN, "min_pass_rate": 60},
    "must-pass utterance": {"must_pass": ["utterance=Question 1"], "min_pass_rate": 50},
    "must-pass topic": {"must_pass": ["topic=Returns"], "min_pass_rate": 50},
    "pass-if all": {"pass_if": "all"},
    "pass-if most": {"pass_if": "most"},
    "pass-if any": {"pass_if": "any"},
    "pass-if most, with known": {"pass_if": "most", "known": KNOWN, "min_pass_rate": 60},
    "strict": {"strict": True},
    "strict, with known": {"strict": True, "known": KNOWN},
    "definition": {"definition": DEFINITION},
    "rescore": {"definition": DEFINITION, "rescore": True},
}


class Damage(NamedTuple):
    apply: object  # from a case and the place of a check, to the cases that stand in its place
    takes_out: bool = False


def _with_check(case, place, *checks):
    return [case._replace(checks=(*case.checks[:place], *checks, *case.checks[place + 1 :]))]


DAMAGES = {
    "a check errors": Damage(lambda case, place: _with_check(case, place, case.checks[place]._replace(errored=True))),
    "a case errors": Damage(lambda case, _: [case._replace(errored=True)]),
    "a case errors with no results": Damage(lambda case, _: [case._replace(errored=True, checks=())]),
    "a check is taken out": Damage(_with_check, takes_out=True),
    "a case is taken out": Damage(lambda case, _: [], takes_out=True),
}
GOOD_STATES = ("passing", "fixed")


class Example:
    """Two baseline runs and two or three candidate runs. One check of one case fails often, and little else does."""

    def __init__(self, form, policy, seed):
        self.random = random.Random(f"{form} {policy} {seed}")
        self.form = form
        self.weak_case, self.weak_check = self.random.randrange(3), self.random.randrange(3)
        chances = [self.random.choice([0, 0, 0.5])] * 2 + [self.random.choice([0.3, 1])] * self.random.choice([1, 2])
        self.runs = [self._run(chance) for chance in [*chances, 1]]
        self.definition = shapes.xml_definition(self.runs[0])
        self.policy = {
            name: self.definition if value is DEFINITION else value for name, value in POLICIES[policy].items()
        }
        scorers = self.random.choice(["", f'scorers = ["{TOPIC}"]'])
        write(KNOWN, f'[[failure]]\nutterance = "Question {self.random.randint(1, 3)}"\nreason = "T-1"\n{scorers}\n')
        self._stored = 0
        self.paths = [self.store(cases, night) for night, cases in enumerate(self.runs)]

    def _run(self, chance):
        cases = []
        for place in range(3):
            fails = [self.random.random() < 0.02 for _ in range(3)]
            if place == self.weak_case:
                fails[self.weak_check] = self.random.random() < chance
            topic = "Returns" if place == 0 else "Bookings"
            checks = (
                Asked(TOPIC, topic, 0 if fails[0] else 1),
                Asked(RESPONSE, "Greets", 2 if fails[1] else 5),
                Asked("coherence", None, 2 if fails[2] else 5),
            )
            cases.append(Sample(place + 1, f"Question {place + 1}", checks, topic="Other" if fails[0] else topic))
        return cases

    def store(self, cases, night):
        self._stored += 1
        name = f"{self.random.getrandbits(48):x}-{self._stored}"
        run = json.loads(read(shapes.raw_json(cases)))
        run |= {"runId": f"4KB{night}", "startTime": f"2026-11-0{night + 1}T02:00:00Z"}
        path = write(f"{name}.json", run)
        if FORMS[self.form]:
            return shapes.saved(path, FORMS[self.form].format(name))
        return path

    def damaged(self, damage):
        """Return the paths of the runs with one result damaged, and which run that is. Mostly, it is a failure."""
        night = self.random.choice([len(self.runs) - 1] * 3 + list(range(len(self.runs))))
        case, check = self.weak_case, self.weak_check
        if self.random.random() < 0.2:
            case, check = self.random.randrange(3), self.random.randrange(3)
        cases = self.runs[night]
        paths = list(self.paths)
        paths[night] = self.store([*cases[:case], *damage.apply(cases[case], check), *cases[case + 1 :]], night)
        return paths, night

    def call(self, function, *arguments, **more):
        keywords = keywords_of(function)
        return function(*arguments, **{name: value for name, value in self.policy.items() if name in keywords} | more)

    def passes(self, paths):
        """Return the commands that exit 0."""
        outcomes = {
            "score": self.call(aieval_meta.score, paths[2:]).gate,
            "score --definition": self.call(aieval_meta.score, paths[2:], definition=self.definition).gate,
            "compare": self.call(aieval_meta.compare, paths[:2], paths[2:]).outcome,
        }
        return {command for command, outcome in outcomes.items() if outcome == "passed"}

    def good_cases(self, paths):
        return {case.utterance for case in self.call(aieval_meta.trend, paths).cases if case.state in GOOD_STATES}


@pytest.mark.parametrize("policy", POLICIES)
def test_a_damaged_or_missing_retry_never_looks_like_a_pass(policy):
    for seed in range(EXAMPLES):
        example = Example("JSON", policy, seed)
        paths, weak = example.paths, example.runs[0][example.weak_case]
        retry = as_retry(example.store([weak], 8), paths[-1])
        passed, good = example.passes([*paths, retry]), example.good_cases(paths)
        assert example.good_cases([*paths, retry]) == good
        assert example.passes(paths) <= passed, seed
        damage = DAMAGES[example.random.choice(["a check errors", "a case errors", "a check is taken out"])]
        damaged = as_retry(example.store(damage.apply(weak, example.weak_check), 8), paths[-1])
        assert example.passes([*paths, damaged]) <= example.passes(paths), seed


def test_every_keyword_of_a_policy_is_used():
    functions = (aieval_meta.score, aieval_meta.compare, aieval_meta.trend)
    keywords = {name for function in functions for name in keywords_of(function)}
    assert {name for policy in POLICIES.values() for name in policy} <= keywords


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("form", FORMS)
def test_an_error_never_looks_like_a_pass(form, policy):
    for seed in range(EXAMPLES):
        example = Example(form, policy, seed)
        passed, good = example.passes(example.paths), example.good_cases(example.paths)
        for name in example.random.sample(list(DAMAGES), 2):
            damage = DAMAGES[name]
            paths, night = example.damaged(damage)
            where = (seed, name, night, example.runs)
            now_passed = example.passes(paths)
            if damage.takes_out and "pass_if" not in example.policy:
                now_passed.discard("score")  # only a definition or a repeat shows what a run lacks
            assert now_passed <= passed, where
            # A trend goes by passes and failures, so losing an old failure can leave a case that passes now.
            if night == len(paths) - 1:
                assert example.good_cases(paths) <= good, where
