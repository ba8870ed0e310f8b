"""A log of real calls with their results: a JSON or YAML list, or JSON Lines."""

from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import validated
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
            if not mapping_of(call).get("error"):
                calls.append(validated(LoggedCall, call, f"Record {number} of {path} is not a call"))
    return calls
