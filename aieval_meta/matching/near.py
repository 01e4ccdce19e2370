"""Finds the old text that a new one nearly is, without comparing each with each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

_SIMILAR = 0.8
_RARE_WORDS = 4  # of the new text, by which candidates are looked up
_PER_WORD = 20
_CANDIDATES = 3
_LONGEST = 300


class NearTexts:
    def __init__(self, texts: Sequence[str]) -> None:
        self._words = [_words(text) for text in texts]
        self._exact: dict[tuple[str, ...], int] = {}
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, words in enumerate(self._words):
            self._exact.setdefault(words, index)
            for word in set(words):
                self._holders[word].append(index)

    def nearest(self, text: str) -> int | None:
        words = _words(text)
        if not words:
            return None
        if words in self._exact:
            return self._exact[words]
        known = sorted((len(self._holders[word]), word) for word in set(words) if word in self._holders)
        votes: dict[int, float] = defaultdict(float)
        for holders, word in known[:_RARE_WORDS]:
            for index in self._holders[word][:_PER_WORD]:
                votes[index] += 1 / holders  # a rare word says more
        for index in sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]:
            if _is_near(words, self._words[index]):
                return index
        return None


def _words(text: str) -> tuple[str, ...]:
    """Chinese and Japanese have no spaces, so each of their characters counts as a word."""
    return tuple(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text[:_LONGEST].casefold()))


def _is_near(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """By words, or else by letters where few words are left over, as after a typing slip."""
    by_words = SequenceMatcher(None, one, other, autojunk=False).ratio()
    if by_words >= _SIMILAR:
        return True
    if len(set(one) ^ set(other)) > _RARE_WORDS:
        return False
    return SequenceMatcher(None, " ".join(one), " ".join(other)).ratio() >= _SIMILAR
