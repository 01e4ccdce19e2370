"""Tells a value that a spreadsheet or an encoding changed from one that a person edited."""

import re
from decimal import Decimal, InvalidOperation

_CODE_PAGES = ("utf-8", "cp1252", "cp1250", "cp1251", "cp437", "cp850", "mac_roman", "cp932", "gbk", "cp949")
_LOST = "[?\ufffd]"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_PART = re.compile(rf"[0-9]{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]*")
_DATE = re.compile(rf"(?:{_DATE_PART.pattern})(?:[-/.:, t]{{1,2}}(?:{_DATE_PART.pattern})){{1,6}}(?: ?[ap]m|z)?")
_NUMBER = re.compile(r"[+-]?[0-9]{0,40}[.,]?[0-9]{1,40}(?:[eE][+-]?[0-9]{1,3})?")
_DIGITS_KEPT = 15


def lost_characters(old: str, new: str) -> bool:
    """Return True if `new` is `old` after it was saved or read in the wrong encoding."""
    gone = sum(not character.isascii() and character not in new for character in old)
    if not gone:
        return False
    marks = len(re.findall(_LOST, new)) - len(re.findall(_LOST, old))
    if marks > 0 and (re.search(r"\ufffd|\?\?|\?\w", new) or _without_foreign(old) == _without_foreign(new)):
        # A full-width question mark that became a plain one was typed.
        return old.replace("\uff1f", "?") != new
    for saved_as in _CODE_PAGES:
        data = old.encode(saved_as, "replace")
        if any(data.decode(read_as, "replace") == new for read_as in _CODE_PAGES):
            return True
    return False


def was_retyped(old: str, new: str) -> bool:
    """Return True if `new` is what a spreadsheet makes of `old` by taking it for a number, a date or a truth value."""
    old, new = old.strip(), new.strip()
    if old == new:
        return False
    if new in ("TRUE", "FALSE"):
        return old.upper() == new
    before, after = _number(old), _number(new)
    if before is None or after is None:
        return _is_same_date(old.casefold(), new.casefold())
    if before == after:
        return len(new) < len(old) or "e" in (old + new).casefold()
    if "e" in new.casefold():
        return abs(before - after) <= Decimal(10) ** int(after.as_tuple().exponent)
    is_long = len(before.as_tuple().digits) > _DIGITS_KEPT >= len(after.normalize().as_tuple().digits)
    return is_long and abs(before - after) < Decimal(10) ** (before.adjusted() + 1 - _DIGITS_KEPT)


def _without_foreign(text: str) -> str:
    return re.sub(r"[^\x00-\x7f]|\?", "", text)


def _number(text: str) -> Decimal | None:
    if not _NUMBER.fullmatch(text):
        return None
    try:
        return Decimal(text.replace(",", "."))
    except InvalidOperation:
        return None


def _is_same_date(old: str, new: str) -> bool:
    """The spelling differs, and all the parts are still there. A spreadsheet may add the year or the seconds."""
    if not (_DATE.fullmatch(old) and _DATE.fullmatch(new)):
        return False
    if re.sub("[0-9]", "0", old) == re.sub("[0-9]", "0", new):
        return False
    return _date_parts(old) <= _date_parts(new)


def _date_parts(text: str) -> set[int]:
    parts = set()
    for part in _DATE_PART.findall(text):
        if part.isdecimal():
            parts.add(int(part) % 100)
        else:
            parts.add(_MONTHS.index(part[:3]) + 1)
    return parts - {0}
