"""A column that is meant as a local check gets that check's header as its hint."""

import pytest
from builders import write

import aieval_meta


@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ("Not Expected Actions", "Forbidden Actions"),
        ("Unexpected Actions", "Forbidden Actions"),
        ("Response Not Contains", "Response Excludes"),
        ("Must Not", "Response Excludes"),
        ("Must Contain", "Response Contains"),
    ],
)
def test_likely_header(example, header, meant):
    table = write("t.csv", f"Subject Name,Utterance,Expected Topic,{header}\nTrail_Agent,Hi,Bookings,Book_Gear\n")
    [finding] = aieval_meta.validate(table).findings
    assert finding.severity != "note"
    assert f'--map "{header}={meant}"' in finding.hint
