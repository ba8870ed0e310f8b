"""Labelled cases, and the files that hold them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from toolpath.query.call import Call
from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import validated


class RunCase(BaseModel):
    """After the plan come the `checks`. Then each reference in `expect` must have its value. `cleanup` always runs."""

    model_config = ConfigDict(extra="forbid")

    answers: dict[str, Any] = {}
    checks: list[Call] = []
    expect: dict[str, Any] = {}
    cleanup: list[Call] = []


class Case(BaseModel):
    """`tools` are the right ones in call order, so the last is the target. `calls` add their bindings."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""
    query: str
    tools: list[str] = Field(min_length=1)
    calls: list[Call] = []
    proposed: str | None = None
    entities: dict[str, Any] = {}
    run: RunCase | None = None


Cases = str | os.PathLike[str] | Iterable[Case | Mapping[str, Any]]


def read_cases(cases: Cases) -> list[Case]:
    is_file = isinstance(cases, str | os.PathLike)
    records = read_records(Path(cases)) if isinstance(cases, str | os.PathLike) else list(cases)
    read: dict[str, Case] = {}
    for number, record in enumerate(records, 1):
        where = f"Case {number} of {cases}" if is_file else f"Case {number}"
        case = validated(Case, record, f"{where} is not valid")
        case = case.model_copy(update={"id": case.id or str(number)})
        if read.setdefault(case.id, case) is not case:
            raise SourceError(f"{where} repeats the id {case.id!r}.")
    if not read:
        raise SourceError("There are no cases.")
    return list(read.values())
