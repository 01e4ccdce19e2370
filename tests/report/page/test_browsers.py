"""The browser fixtures notice what they are there to notice."""

import subprocess
import sys
from pathlib import Path

import pytest
from builders import ROOT

PAGE = '<!doctype html><html lang="en"><meta charset="utf-8"><title>A page</title><main>{}</main></html>'
FAULTY_TESTS = """
import pytest

@pytest.mark.parametrize("page", ["script.html", "request.html"])
def test_opens({opener}, page):
    {opener}(page)
"""


@pytest.fixture(params=["open_page", "open_in_firefox"])
def opener(request):
    request.getfixturevalue(request.param)  # skips without that browser
    return request.param


def test_a_button_without_a_name_is_found(request, opener, check_accessibility):
    visit = request.getfixturevalue(opener)
    Path("named.html").write_text(PAGE.format("<button>Go</button>"), encoding="utf-8")
    Path("nameless.html").write_text(PAGE.format("<button></button>"), encoding="utf-8")
    check_accessibility(visit("named.html"))
    with pytest.raises(AssertionError, match="button-name"):
        check_accessibility(visit("nameless.html"))


def test_a_script_error_or_a_request_fails_the_test(opener):
    Path("script.html").write_text(PAGE.format("<script>missing()</script>"), encoding="utf-8")
    Path("request.html").write_text(PAGE.format('<script src="other.js"></script>'), encoding="utf-8")
    Path("other.js").write_text("", encoding="utf-8")
    Path("test_faulty.py").write_text(FAULTY_TESTS.format(opener=opener), encoding="utf-8")
    Path("conftest.py").write_text(
        "import pytest\nfrom tests.conftest import tool\npytest_plugins = ['browsers']\n", encoding="utf-8"
    )
    paths = " ".join(f'"{folder.as_posix()}"' for folder in (ROOT, ROOT / "tests" / "helpers", ROOT / "demo"))
    command = [sys.executable, "-m", "pytest", "-o", f"pythonpath={paths}"]
    output = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    assert "2 passed, 2 errors" in output
    assert "missing is not defined" in output
    assert "Requested file:" in output
