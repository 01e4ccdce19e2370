"""Reads the TOML files that a team keeps."""

import re
import tomllib
from pathlib import Path
from typing import Any

from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display
from aieval_meta.support.words import ODD_SPACES, about_odd_space


def parse_toml(path: Path, data: bytes, hint: str) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeError:
        raise AievalError(f"{display(path)} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        where = "at its end"
        if found := re.search(r"at line (\d+), column (\d+)", str(error)):
            where = found[0]
            line = data.decode("utf-8-sig").replace("\r\n", "\n").split("\n")[int(found[1]) - 1]
            hint = _invisible_cause(line[int(found[2]) - 1 :][:1]) or hint
        raise AievalError(f"{display(path)} is not valid TOML {where}. {hint}") from None


def _invisible_cause(character: str) -> str | None:
    if character == "\r":
        return "The line ends in a carriage return (CR) alone. Save the file with LF or CRLF line ends."
    if character and character in ODD_SPACES:
        return f"{about_odd_space(character)} Type an ordinary space in its place."
    return None
