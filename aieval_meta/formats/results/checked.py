"""Checks a shape's structure with pydantic, and says in plain words where it differs."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from aieval_meta.formats.results.errors import ShapeError

Shape = TypeVar("Shape", bound=BaseModel)


def checked(shape: type[Shape], raw: object) -> Shape:
    try:
        return shape.model_validate(raw)
    except ValidationError as fault:
        error = fault.errors()[0]
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]).lstrip(".")
        raise ShapeError(
            f"{where} {'is missing' if error['type'] == 'missing' else 'has the wrong kind of value'}."
        ) from None
