"""What a plan must know of its HTTP operations to be written as Arazzo, with no catalog at hand."""

from pathlib import PurePath
from urllib.parse import quote

from toolpath.planning.plan import Plan
from toolpath.planning.saved.arazzo import Wire
from toolpath.session import Session
from toolpath_cypher.queries import saved
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.model import ToolSchema


def with_wires(session: Session, plan: Plan) -> Plan:
    """The plan, with a wire for each of its tools that an OpenAPI document describes."""
    arguments: dict[str, set[str]] = {}
    for step in plan.steps:
        arguments.setdefault(step.name, set()).update(step.arguments)
    wires = {}
    for row in saved.called(session.reader, names=list(arguments)) if arguments else ():
        tool = session.tools.parse(row["tool"])
        if row["kind"] == "openapi" and (api := tool.metadata.openapi):
            inputs = tool.metadata.api_contract.consumes
            wires[tool.name] = Wire(
                source=tool.source,
                url=_url(tool, row["origin"]),
                method=api.method,
                path=api.path,
                operation_id=api.operation_id,
                media_type=api.body_media_type,
                places={
                    each.name: f"{each.location} {each.wire_name}"
                    for each in inputs
                    if each.name in arguments[tool.name]
                },
            )
    return plan.model_copy(update={"wires": wires})


def _url(tool: ToolSchema, origin: str) -> str:
    """A plan is passed around, and so says nothing of this machine's folders."""
    if is_url(origin):
        return origin
    return "./" + quote(tool.document or PurePath(origin).name or f"{tool.source}.json")
