"""Reads aieval-meta.toml. An unknown key is an error, because a misspelt one would loosen the gate unseen."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aieval_meta.jobs.settings import Settings
from aieval_meta.model.scorers import BY_NAME, scorer_name
from aieval_meta.model.verdicts import ActionMatch, ScaleOption
from aieval_meta.scoring.policy import check_threshold, make_policy
from aieval_meta.support.errors import AievalError
from aieval_meta.support.files import display, read_bytes
from aieval_meta.support.limits import MEBIBYTE
from aieval_meta.support.words import listed, suggest

Text = Annotated[str, Field(pattern=r"\S")]
_WANTED = {
    "list_type": 'must be a list, such as ["one", "two"]',
    "float_type": "must be a plain number, without quotes or a unit",
    "string_type": "must be text, in quotes",
    "string_pattern_mismatch": "is blank",
    "greater_than": "must be above 0",
    "missing": "is missing",
}
_CHOICES = {"scale": ScaleOption, "action-match": ActionMatch}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=lambda name: name.replace("_", "-"))


class _ValidateSection(_Section):
    ignore: list[str] = []
    exclude: list[str] = []


class _ScoreSection(_Section):
    scale: ScaleOption = "auto"
    thresholds: dict[str, float] = {}
    min_pass_rate: float = 100
    action_match: ActionMatch = "contains"
    advisory: list[str] = []


class JudgeSection(_Section):
    base_url: Text
    model: Text
    timeout: float = Field(60, gt=0, le=3600)


class ScorerSection(_Section):
    prompt: Text
    threshold: float = 3


class _File(_Section):
    validating: _ValidateSection = Field(_ValidateSection(), alias="validate")
    score: _ScoreSection = _ScoreSection()
    judge: JudgeSection | None = None
    scorers: dict[str, ScorerSection] = {}


_SECTIONS: dict[str, type[_Section]] = {
    "validate": _ValidateSection,
    "score": _ScoreSection,
    "judge": JudgeSection,
    "scorers": ScorerSection,
}


def read_settings(path: Path) -> Settings:
    data = read_bytes(path, MEBIBYTE)
    try:
        file = _File.model_validate(tomllib.loads(data.decode("utf-8-sig")))
        _check_values(file)
    except UnicodeError:
        raise AievalError(f"{display(path)} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as fault:
        where = re.search(r"at line \d+, column \d+", str(fault))
        raise AievalError(
            f"{display(path)} is not valid TOML {where[0] if where else 'at its end'}. Write numbers without % or ms, "
            "and check the quotes and brackets, "
            "and for a repeated key."
        ) from None
    except ValidationError as fault:
        # A misspelt key also makes the right one missing, so it is told first.
        error = min(fault.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise AievalError(f"{display(path)}: {_explained(error)}") from None
    except AievalError as fault:
        raise AievalError(f"{display(path)}: {fault}") from None
    score = file.score
    return Settings(
        path.parent,
        frozenset(file.validating.ignore),
        tuple(file.validating.exclude),
        score.scale,
        score.thresholds,
        score.min_pass_rate,
        score.action_match,
        tuple(score.advisory),
        file.judge,
        file.scorers,
    )


def _explained(error: Any) -> str:
    steps = [str(step) for step in error["loc"] if not isinstance(step, int)]
    key = ".".join(steps)
    if error["type"] == "extra_forbidden":
        if steps[0] == "judge" and "key" in steps[-1].lower():
            return f"{key} is not known. The key comes only from the environment: OPENAI_API_KEY."
        for home in (
            name for name, section in _SECTIONS.items() if steps[-1].replace("-", "_") in section.model_fields
        ):
            if home != steps[0]:
                return f"{key} is in the wrong place. Put it under [{home}]."
        section = _SECTIONS[steps[0]] if len(steps) > 1 else _File
        return (
            f"{key} is not known. "
            f"{suggest(steps[-1], [field.alias or name for name, field in section.model_fields.items()])}"
        )
    if error["type"] == "literal_error":
        return f"{key} must be one of: {listed(get_args(_CHOICES[steps[-1]]))}."
    return f"{key} {_WANTED.get(error['type'], 'has the wrong kind of value')}."


def _check_values(file: _File) -> None:
    score = file.score
    make_policy(
        score.scale, score.thresholds.items(), score.min_pass_rate, score.action_match, score.advisory, rescore=False
    )
    if file.validating.ignore:
        from aieval_meta.lint.rules import RULES

        for name in (name for name in file.validating.ignore if name not in RULES):
            raise AievalError(
                f"validate.ignore names {name}, which is no rule. "
                f"{suggest(name, RULES, '`aieval-meta explain` lists them.')}"
            )
    if file.validating.exclude:
        from pathspec import GitIgnoreSpec

        try:
            GitIgnoreSpec.from_lines(file.validating.exclude)
        except (ValueError, re.error):
            raise AievalError(
                "validate.exclude has a malformed pattern. Write them as in .gitignore, with / between folders."
            ) from None
    for name, scorer in file.scorers.items():
        if scorer_name(name) in BY_NAME or not re.fullmatch(r"\w[\w-]*", name):
            raise AievalError(f"scorers.{name} needs a name of its own, of letters, digits and underscores.")
        check_threshold(name, scorer.threshold)
        if max(scorer.threshold, score.thresholds.get(name, 0)) > 5:
            raise AievalError(f"The threshold of {name} is above 5, where its scale ends.")
    if file.judge:
        _check_address(file.judge.base_url)


def _check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        sound = False
    if not sound:
        raise AievalError("judge.base-url must be an address such as http://127.0.0.1:8000/v1.")
    if "@" in parts.netloc:
        raise AievalError(
            "judge.base-url has credentials in it. The key comes only from the environment: OPENAI_API_KEY."
        )
