"""The pass rate and the thresholds, from the settings and from flags."""

from builders import (
    FAILING,
    PASSING,
    result,
    row,
    run,
    write,
)


def test_a_pass_rate_of_one_is_valid_and_gets_a_hint(cli):
    write("half.json", run(result(PASSING), result(FAILING)))
    write("aieval-meta.toml", "[score]\nmin-pass-rate = 1")
    assert "1 means 1%" in cli("score", "half.json").stderr
    assert "1 means 1%" not in cli("score", "half.json", "--min-pass-rate", "2").stderr


def test_a_platform_row_gets_the_threshold_of_a_scorer_with_a_prompt(cli):
    write("aieval-meta.toml", '[scorers.brand_voice]\nprompt = "Is it warm?"\nthreshold = 4')
    assert cli("score", write("run.json", run(result(PASSING)))).stderr == ""
    cli("score", write("run.json", run(result(row("Brand Voice Evaluation", 4, "PASS")))))
    cli("score", write("run.json", run(result(row("Brand Voice Evaluation", 3, "PASS")))), exits=1)
    cli("score", "run.json", "--threshold", "brand_voice=3")
