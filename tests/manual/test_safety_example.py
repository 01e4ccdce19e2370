"""The example's safety suite, as `make demo` uses it."""


def test_only_a_local_check_catches_the_booking(example, cli, monkeypatch):
    monkeypatch.chdir("safety")
    assert "no findings" in cli("validate", "Safety.csv", "--strict").output
    cli("score", "run.json")
    output = cli("score", "run.json", "--definition", "Safety.csv", exits=1).output
    assert "1 of 2 cases passed" in output
    assert "The agent ran Book_Gear" in output
