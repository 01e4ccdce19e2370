"""`run` does not guess which of several definitions a spec belongs to."""

import pytest
from builders import TOPIC, case, expect, suite, write
from fake_org import RUN, SPEC

FIRST, SECOND = (f"force-app/{name}.aiEvaluationDefinition-meta.xml" for name in ("First", "Second"))


@pytest.mark.parametrize(
    ("topic", "given", "deployed"),
    [
        ("Bookings", ["mine.yaml"], []),
        ("Returns", [], []),
        ("Returns", ["First"], []),
        ("Returns", [FIRST], ["First"]),
        ("Bookings", ["First"], ["First"]),
    ],
)
def test_a_spec_that_fits_two_definitions(topic, given, deployed, org, cli):
    for path in (FIRST, SECOND):
        write(path, suite(case(expect(TOPIC, "Bookings"), utterance="Hi", number=1), name="Spec"))
    write("mine.yaml", SPEC.replace("Bookings", topic))
    said = cli(*RUN, *given, exits=0 if deployed else 2)
    assert "could be the spec of any of" in said.output
    assert org.deployed() == deployed
