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


def test_windows_keeps_quotes_and_a_last_backslash(monkeypatch):
    monkeypatch.setattr(commands, "os", SimpleNamespace(name="nt"))
    assert command_line(['say "hi"', "my runs\\"]) == 'aieval-meta "say \\"hi\\"" "my runs\\\\"'
