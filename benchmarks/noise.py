"""How often `compare` raises an alarm on a simulated noisy suite. Usage: python benchmarks/noise.py [TRIALS]"""

import random
import sys

from aieval_meta.history.comparing import compare_runs
from aieval_meta.model.policy import Policy
from aieval_meta.model.results import CaseResult, ResultInputs, Row, Run, row_meaning
from aieval_meta.model.scorers import TOPIC
from aieval_meta.scoring.cases import score_run
from aieval_meta.scoring.gate import make_scorecard

CASES, NOISY_CASES = 100, 20
BASELINE_RUNS, CANDIDATE_RUNS = 10, 5
POLICY = Policy()


def scored_run(result, actual):
    row = Row(*row_meaning(TOPIC, None, result), TOPIC, result=result, expected_value="Bookings", actual_value=actual)
    cases = [
        CaseResult(number, inputs=ResultInputs(f"Question {number}"), test_results=(row,)) for number in range(CASES)
    ]
    return score_run(Run(tuple(cases), suite="Suite", source="simulated"), POLICY)


# Each case is scored once as a pass and once as a failure, and every simulated run picks from those.
PASSED, FAILED = scored_run("PASS", "Bookings"), scored_run("FAILURE", "Returns")


def side(chance, rates, size):
    runs = []
    for _ in range(size):
        cases = list(FAILED.cases)
        for place, rate in enumerate(rates):
            if chance.random() < rate:
                cases[place] = PASSED.cases[place]
        run = PASSED.run._replace(run_id=str(chance.random()))
        runs.append(PASSED._replace(run=run, cases=cases))
    return make_scorecard(runs, POLICY, [])


def no_change(rates):
    return rates, rates


def one_case_breaks(rates):
    return [0.9, *rates[1:]], [0, *rates[1:]]


def broad_drop(rates):
    return rates, [rate - 0.25 for rate in rates[:NOISY_CASES]] + rates[NOISY_CASES:]


def alarm_rate(change, trials):
    chance = random.Random(1)
    alarms = 0
    for _ in range(trials):
        rates = [chance.uniform(0.6, 0.95) for _ in range(NOISY_CASES)] + [1] * (CASES - NOISY_CASES)
        before, after = change(rates)
        comparison = compare_runs(side(chance, before, BASELINE_RUNS), side(chance, after, CANDIDATE_RUNS))
        alarms += comparison.outcome == "regressed"
    return alarms / trials


def main(trials=500):
    print(f"Alarms in {trials} trials each")
    print(f"No change: {alarm_rate(no_change, trials):.1%}")
    print(f"One case falls from 90% to 0: {alarm_rate(one_case_breaks, trials):.1%}")
    print(f"{NOISY_CASES} cases fall by 25 points: {alarm_rate(broad_drop, trials):.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
