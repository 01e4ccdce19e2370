"""What a team may ask for, and the mistakes that are refused."""

import builders
import pytest
from builders import LATENCY, TOPIC
from small_runs import case, row, run, scorecard

import aieval_meta
from aieval_meta.model.policy import Policy, ScoreRange
from aieval_meta.scoring.policy import ScorersSeen
from aieval_meta.settings.policy import checked_policy
from aieval_meta.support.errors import AievalError

SCALED = {"custom_scorers": {"voice": ScoreRange(1, 10)}}
ABSENT = "The policy names {}, but the results have no such check."


def refusal(function, *arguments):
    with pytest.raises(AievalError) as raised:
        function(*arguments)
    return str(raised.value)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"scale": "0-9"}, "The scale cannot be 0-9. Use one of: auto, 0-1, 0-5."),
        ({"action_match": "any"}, "The action match cannot be any. Use one of: contains, ordered, exact."),
        ({"min_pass_rate": 0.95}, "The minimum pass rate is in percent. For 0.95, write 95."),
        ({"min_pass_rate": -1}, "The minimum pass rate is -1. Give a percentage from 0 to 100."),
        ({"min_pass_rate": 100.5}, "The minimum pass rate is 100.5. Give a percentage from 0 to 100."),
    ],
)
def test_a_refused_option(policy, message):
    assert refusal(checked_policy, Policy(**policy)) == message


@pytest.mark.parametrize(
    ("name", "threshold", "ending"),
    [
        ("tone", -0.1, ". Give a number that is not negative."),
        ("tone", float("inf"), ". Give a number that is not negative."),
        (LATENCY, 0.5, ", but a budget is in milliseconds. Write 500."),
        ("coherence", 0.6, ", but thresholds are given on 0-5, even for a run on 0-1. Write 3."),
        ("coherence", 5.1, ", and its scale ends at 5."),
        ("voice", 10.5, ", which is off its scale of 1-10."),
        ("Voice Evaluation", 0.5, ", which is off its scale of 1-10."),
    ],
)
def test_a_refused_threshold(name, threshold, ending):
    message = refusal(checked_policy, Policy(thresholds={name: threshold}, **SCALED))
    assert message == f"The threshold of {name} is {threshold}{ending}"


def test_a_binary_scorer_takes_no_threshold():
    message = refusal(checked_policy, Policy(thresholds={"Topic": 1}))
    assert message == f"{TOPIC} takes no threshold. It passes on 1: the names are equal."


def test_values_at_the_limits_are_kept():
    policies = [Policy(min_pass_rate=rate) for rate in (0, 1, 100)]
    for name, values in {"coherence": (0, 1, 5), LATENCY: (0, 1, 9000), "voice": (1, 10), "tone": (0.5, 70)}.items():
        policies += [Policy(thresholds={name: value}, **SCALED) for value in values]
    assert list(map(checked_policy, policies)) == policies


def test_a_scorer_has_one_name_and_the_last_threshold_wins():
    policy = checked_policy(Policy(thresholds={"Latency": 9, "voice": 2, "Voice Evaluation": 3}, advisory={"Subagent"}))
    assert (policy.thresholds, policy.advisory) == ({LATENCY: 9, "voice": 3}, {TOPIC})


def warnings(scores, **policy):
    card = scorecard(run(*(case(row("Brand Voice Evaluation", score)) for score in scores)))
    return ScorersSeen(card.runs, Policy(**policy)).warnings()


@pytest.mark.parametrize(
    ("scores", "policy", "absent"),
    [
        ([4], {"advisory": {"brand_voice"}}, []),
        ([4], {"advisory": {"tone"}, "thresholds": {"coherence": 4}}, ["coherence", "tone"]),
        ([4], {"advisory": {"coherent"}, "custom_scorers": {"coherent": None}}, ["coherent"]),
        ([4], {"advisory": {"adherence"}}, ["adherence"]),
        ([4], {"thresholds": {"brand_voice": 0}}, []),
        ([4], {"thresholds": {"brand_voice": 1}}, []),
        ([0.2, 1, None], {"thresholds": {"brand_voice": 0.5}}, []),
        ([1], {"thresholds": {"brand_voice": 0.5}, "custom_scorers": {"brand_voice": ScoreRange(0, 1)}}, []),
    ],
)
def test_names_that_apply_to_nothing(scores, policy, absent):
    assert warnings(scores, **policy) == list(map(ABSENT.format, absent))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("coherense", "coherence"), ("Topik", TOPIC), ("Brand Voise Evaluation", "Brand Voice Evaluation")],
)
def test_a_misspelt_name(typed, meant):
    message = refusal(lambda: warnings([4], advisory={typed}))
    assert message == f"The policy names the scorer {typed}, which is not known. Did you mean {meant}?"


@pytest.mark.parametrize("scores", [[], [0, 1], [0.5, 1.5]])
def test_a_fraction_needs_scores_that_show_its_scale(scores):
    assert refusal(lambda: warnings(scores, thresholds={"brand_voice": 0.6})) == (
        "The threshold of brand_voice is 0.6, but its scores do not show a scale of 0-1. On 0-5, write 3. "
        'Or state its scale in aieval-meta.toml: [scorers.brand_voice] with scale = "0-1".'
    )


def score_rows(*rows, **options):
    return aieval_meta.score(builders.write("run.json", builders.run(builders.result(*rows))), **options)


@pytest.mark.parametrize("prompt", [False, True])
@pytest.mark.parametrize(
    ("scale", "threshold", "scores"),
    [("1-10", 7.5, [7.5, 10, 7.4, 1, 0.9, 10.1]), ("0-1", 0.7, [0.7, 1, 0.69, 0, -1, 2])],
)
def test_a_scorer_of_the_settings_has_its_own_scale(prompt, scale, threshold, scores):
    settings = f'[scorers.brand_voice]\nscale = "{scale}"\nthreshold = {threshold}\n'
    if prompt:  # the section's threshold is then for the judge's scores only
        settings += f'prompt = "Is it warm?"\n[score.thresholds]\nbrand_voice = {threshold}'
    builders.write("aieval-meta.toml", settings)
    (found,) = score_rows(
        *(builders.row("Brand Voice Evaluation", score) for score in scores), settings="aieval-meta.toml"
    ).cases()
    assert [check.verdict for check in found.checks] == ["pass", "pass", "fail", "fail", "error", "error"]
    assert {(check.scale, check.threshold) for check in found.checks} == {(scale, threshold)}


@pytest.mark.parametrize(
    ("shown", "named"),
    [
        ("Brand Voice Evaluation", "Brand Voice Evaluation"),
        ("Brand Voice Evaluation", "brand_voice"),
        ("evaluator.brand_voice", "Brand Voice"),
        ("coherence", "Coherence Evaluation"),
        ("output_validation", "Response"),
    ],
)
def test_an_advisory_scorer_is_shown_and_does_not_count(shown, named):
    card = score_rows(builders.PASSING, builders.row(shown, 2, "FAILURE"), advisory=[named])
    (found,) = card.cases()
    assert [(check.verdict, check.advisory) for check in found.checks] == [("pass", False), ("fail", True)]
    assert (card.gate, card.warnings) == ("passed", [])
