"""Large runs are written in pieces and read case by case. Neither may lose a case or miss a fault."""

from pathlib import Path

import pytest

from aieval_meta.formats.results.reading import read_results
from aieval_meta.formats.tables.delimited import read_delimited, stream_csv
from aieval_meta.formats.xml import NAMESPACE
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import write_files


def case(number, more=""):
    return f"<AiEvalTestCaseResult><testNumber>{number}</testNumber>{more}</AiEvalTestCaseResult>"


def read_records(*lines, version=1):
    opening = f'<AiEvaluation xmlns="{NAMESPACE}"><formatVersion>{version}</formatVersion>'
    data = "\n".join([opening, *lines, "</AiEvaluation>"]).encode("utf-8")
    return read_results([Path("run.xml")], given=data).runs[0]


def test_cases_keep_their_order_among_other_elements():
    run = read_records(case(3), "<status>COMPLETED</status>", case(1), "<!-- checked -->", case(2))
    assert ([each.test_number for each in run.test_cases], run.status) == ([3, 1, 2], "COMPLETED")


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    "damaged", [case("x"), case(9, "<typo/>"), case(9, case(8)), case(9, "<status>&nbsp;</status>"), case(9) + "</a>"]
)
def test_a_fault_in_any_case_is_told_with_its_line(damaged, place):
    lines = [case(1), case(2)]
    lines.insert(place, damaged)
    with pytest.raises(AievalError, match=f"line {place + 2}:"):
        read_records(*lines)


def test_text_between_cases_is_refused():
    with pytest.raises(AievalError, match="line"):
        read_records(case(1), "stray", case(2), case(3))


def test_a_newer_version_is_refused():
    with pytest.raises(AievalError, match="Upgrade"):
        read_records(case(1), case(2), version=99)


@pytest.mark.parametrize("size", [99, 100, 101, 250])
def test_a_table_in_pieces_keeps_every_row(size):
    rows = [[str(number), "=two\n\nlines\u2028"] for number in range(size)]
    text = b"".join(stream_csv(rows)).decode("utf-8-sig")
    assert read_delimited(text, str.isdigit).rows == rows


def test_an_interruption_between_pieces_leaves_the_old_files(tmp_path):
    def pieces():
        yield b"new"
        raise KeyboardInterrupt

    folder = tmp_path / "reports"
    old = {folder / "a.txt": b"old a", folder / "b.xml": b"old b"}
    write_files(old)
    with pytest.raises(KeyboardInterrupt):
        write_files({folder / "a.txt": b"new", folder / "b.xml": pieces()})
    assert {path: path.read_bytes() for path in folder.iterdir()} == old
