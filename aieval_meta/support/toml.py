"""Reads the TOML files that a team keeps."""

import re
import tomllib
from pathlib import Path
from typing import Any

from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display


def parse_toml(path: Path, data: bytes, hint: str) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeError:
        raise AievalError(f"{display(path)} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        where = "at its end"
        if found := re.search(r"at line \d+, column \d+", str(error)):
            where = found[0]
        raise AievalError(f"{display(path)} is not valid TOML {where}. {hint}") from None
