"""A log of real calls with their results: a JSON or YAML list, or JSON Lines."""

from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import first_problem
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.model import Json


class LoggedCall(BaseModel):
    tool: str = Field(validation_alias=AliasChoices("tool", "name"))
    arguments: Json | None = None
    result: Any


def read_call_log(path: Path) -> list[LoggedCall]:
    """The calls in a log, but for those marked `error`. A record is a call, or a run with its `calls`."""
    calls = []
    for number, record in enumerate(read_records(path), 1):
        run = mapping_of(record).get("calls")
        for call in run if isinstance(run, list) else [record]:
            if mapping_of(call).get("error"):
                continue
            try:
                calls.append(LoggedCall.model_validate(call))
            except ValidationError as error:
                raise SourceError(f"Record {number} of {path} is not a call: {first_problem(error)}") from None
    return calls
