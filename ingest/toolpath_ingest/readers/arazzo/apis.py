"""Finds the tool of the operation that a step names."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from toolpath_ingest.documents.refs import pointer_tokens
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.arazzo.expressions import WorkflowError
from toolpath_ingest.readers.protocol import Source


class DescribedApi(NamedTuple):
    """The API of a source description."""

    tools: Sequence[ToolSchema] = ()
    note: str = ""  # why it has no tools
    new: Source | None = None  # set if it was read from its URL, since no known source matched


class Operations:
    def __init__(self, apis: Mapping[str, DescribedApi]) -> None:
        self._apis = {name: tools_by_key(api.tools) for name, api in apis.items()}

    def of(self, step: Json) -> ToolSchema:
        api, key = operation_of(step)
        if api is not None and api not in self._apis:
            raise WorkflowError(f"there is no source description {api!r}")
        indexes = list(self._apis.values()) if api is None else [self._apis[api]]
        if not any(indexes):
            raise WorkflowError(f"the API of {key} is not in the catalog")
        found = [tool for index in indexes for tool in index.get(key, ())]
        if len(found) > 1:
            raise WorkflowError(f"{key} could be any of {', '.join(tool.operation for tool in found[:5])}")
        if not found:
            raise WorkflowError(f"the API has no operation {key}")
        return found[0]


def tools_by_key(tools: Sequence[ToolSchema]) -> dict[str, list[ToolSchema]]:
    """Returns the tools by each key that a step can use: method and path, path alone, and `operationId`."""
    index: dict[str, list[ToolSchema]] = {}
    for tool in tools:
        api = tool.metadata.openapi
        for key in {tool.operation} | ({api.path, api.operation_id or tool.operation} if api else set()):
            index.setdefault(key, []).append(tool)
    return index


def operation_of(step: Json) -> tuple[str | None, str]:
    """Returns the source description that a step names, if any, and the key of its operation."""
    if identifier := text_of(step, "operationId"):
        qualified = re.fullmatch(r"\$sourceDescriptions\.([^.]+)\.(.+)", identifier)
        return (qualified[1], qualified[2]) if qualified else (None, identifier)
    address, _, pointer = text_of(step, "operationPath").partition("#")
    tokens = pointer_tokens(unquote(pointer))
    if tokens[:1] != ["paths"] or len(tokens) not in (2, 3):
        raise WorkflowError("it has no `operationId`, `workflowId` or valid `operationPath`")
    described = re.fullmatch(r"\{?\$sourceDescriptions\.([^.]+)\.url\}?", address)
    return described[1] if described else None, " ".join([*map(str.upper, tokens[2:]), tokens[1]])
