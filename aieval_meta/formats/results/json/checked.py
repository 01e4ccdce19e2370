"""Checks a shape's structure with pydantic, and says in plain words where it differs."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from aieval_meta.formats.results.errors import ShapeError

Shape = TypeVar("Shape", bound=BaseModel)


def checked(shape: type[Shape], raw: object) -> Shape:
    try:
        return shape.model_validate(raw)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ""
        for step in problem["loc"]:
            if isinstance(step, int):
                where += f"[{step}]"
            else:
                where += f".{step}"
        if problem["type"] == "missing":
            raise ShapeError(f"{where.lstrip('.')} is missing.") from None
        raise ShapeError(f"{where.lstrip('.')} has the wrong kind of value.") from None
