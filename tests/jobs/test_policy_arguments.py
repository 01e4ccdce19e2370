"""The policy keywords that `score`, `compare` and `trend` share."""

import pytest

import aieval_meta
from aieval_meta.model.policy import GateArguments, Policy


def test_each_keyword_is_a_field_of_the_policy():
    assert set(GateArguments.__annotations__) <= set(Policy._fields)


@pytest.mark.parametrize(("name", "paths"), [("score", ["a"]), ("trend", ["a"]), ("compare", ["a", "b"])])
def test_a_misspelt_keyword_is_an_error(name, paths):
    with pytest.raises(TypeError, match=r"'threshold'\. Did you mean 'thresholds'"):
        getattr(aieval_meta, name)(*paths, threshold={"coherence": 4})


def test_a_keyword_of_the_gate_is_an_error_where_it_would_do_nothing():
    with pytest.raises(TypeError, match="min_pass_rate"):
        aieval_meta.compare("a", "b", min_pass_rate=90)
