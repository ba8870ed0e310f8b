"""What a plan must know of its HTTP operations to be written as Arazzo, with no catalog at hand."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from urllib.parse import quote

from toolpath.planning.plan import Step
from toolpath.planning.saved.arazzo import Wire
from toolpath.planning.schema.signatures import Signature
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.model import ToolSchema


def wires_of(steps: Iterable[Step], signatures: Mapping[str, Signature]) -> dict[str, Wire]:
    """A wire for each of the steps' tools that an OpenAPI document describes."""
    given = {(step.name, name) for step in steps for name in step.arguments}
    wires = {}
    for name, signature in signatures.items():
        tool = signature.tool
        if signature.origin is not None and (api := tool.metadata.openapi):
            inputs = (each for each in tool.metadata.api_contract.consumes if (name, each.name) in given)
            wires[name] = Wire(
                source=tool.source,
                url=_url(tool, signature.origin),
                method=api.method,
                path=api.path,
                operation_id=api.operation_id,
                media_type=api.body_media_type,
                places={each.name: f"{each.location} {each.wire_name}" for each in inputs},
            )
    return wires


def _url(tool: ToolSchema, origin: str) -> str:
    """Returns a document's address. Of a file it is only the name, since plans are passed around."""
    if is_url(origin):
        return origin
    return "./" + quote(tool.document or PurePath(origin).name or f"{tool.source}.json")
