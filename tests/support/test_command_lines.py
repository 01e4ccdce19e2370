import shlex
from types import SimpleNamespace

import pytest

from aieval_meta.support import commands
from aieval_meta.support.commands import command_line


@pytest.mark.parametrize("system", ["posix", "nt"])
def test_ordinary_words_are_quoted_alike_on_every_system(system, monkeypatch):
    monkeypatch.setattr(commands, "os", SimpleNamespace(name=system))
    words = ["--only", "tag=R&D", "me@x.org", "@x", "a,b", "it's", "my\\tests"]
    assert command_line(words) == 'aieval-meta --only "tag=R&D" me@x.org "@x" "a,b" "it\'s" "my\\tests"'


@pytest.mark.parametrize(("word", "shown"), [("$.a", "'$.a'"), ("Hi!", "'Hi!'"), ("`a`", "'`a`'"), ("a\\", "'a\\'")])
def test_what_bash_would_change_gets_single_quotes(word, shown, monkeypatch):
    monkeypatch.setattr(commands, "os", SimpleNamespace(name="posix"))
    assert command_line([word]) == f"aieval-meta {shown}"
    assert shlex.split(shown) == [word]


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("costs $5", "'costs $5'"),
        ("it's `a`", "'it''s `a`'"),
        ("it’s $(a)", "'it’’s $(a)'"),
        ('say "hi"', "'say \"hi\"'"),
        ("“hi”", "'“hi”'"),
        ("runs\\", "'runs\\'"),
        ("my runs\\", "'my runs\\\\'"),
        ("50% off!", '"50% off!"'),
        ("\\\\server\\a (1)", '"\\\\server\\a (1)"'),
        ("-oa.html", '"-oa.html"'),
        ("--output=a.html", "--output=a.html"),
    ],
)
def test_windows_gets_the_spelling_of_powershell(word, shown, monkeypatch):
    monkeypatch.setattr(commands, "os", SimpleNamespace(name="nt"))
    assert command_line([word]) == f"aieval-meta {shown}"
