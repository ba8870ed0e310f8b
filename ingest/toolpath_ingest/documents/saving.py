"""Saves and loads models as versioned JSON files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from toolpath_cypher.errors import InputError, SourceError
from toolpath_cypher.migrations import check_format
from toolpath_ingest.documents.parsing import parse_file

Model = TypeVar("Model", bound=BaseModel)


def save_model(model: BaseModel, path: Path, mode: int = 0o666) -> None:
    save_text(model.model_dump_json(indent=2) + "\n", path, mode)


def save_text(text: str, path: Path, mode: int = 0o666, *, parents: bool = False) -> None:
    with replacing(path) as draft:
        if parents:
            path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8") as file:
            file.write(text)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path that then replaces the file atomically. A failed save leaves the old file."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def load_model(kind: type[Model], path: Path, supported: int, noun: str) -> Model:
    """Returns the model in a file, whose format must be `supported` or older. `noun` names it in errors."""
    saved = parse_file(path)
    check_format(saved.get("format") if isinstance(saved, dict) else None, supported, f"The {noun} {path}")
    return validated(kind, saved, f"{path} is not a valid {noun}")


def validated(kind: type[Model], data: object, message: str) -> Model:
    """Returns the data as a model. Raises SourceError with the message and the first problem."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise SourceError(f"{message}: {first_problem(error)}") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or 'it'}: {problem['msg'].removeprefix('Value error, ')}."
