"""The keywords that a public function takes."""

from typing import get_args


def keywords_of(function):
    named = dict(function.__annotations__)
    (unpacked,) = get_args(named.pop("arguments"))
    return {*named, *unpacked.__annotations__} - {"return"}
