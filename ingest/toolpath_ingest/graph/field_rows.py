"""A source's fields as rows. Those with a `text` are embedded, so that fields of different names may meet."""

from toolpath_cypher.database import Row
from toolpath_ingest.inference.names import GENERIC, split_key
from toolpath_ingest.inference.old_infer import Inference
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import first_sentence, nouns, words

_DESCRIBED = 90  # characters of a description that go into a field's text


def field_rows(tools: list[ToolSchema], inference: Inference) -> dict[str, Row]:
    fields: dict[str, Row] = {}
    for tool in tools:
        _add_inputs(tool, inference, fields)
        _add_outputs(tool, fields)
    # Functions have only their names to meet by. An API's structure has joined all but a few of its keys.
    if not any(tool.output_schema and not (tool.metadata.openapi or tool.metadata.graphql) for tool in tools):
        _keep_texts_of_leftovers(list(fields.values()))
    return fields


def _add_inputs(tool: ToolSchema, inference: Inference, fields: dict[str, Row]) -> None:
    contract = tool.metadata.api_contract
    for each in contract.consumes:
        for name in each.fields:
            row = fields.get(name) or _add(fields, name, each.type, tool.parameters["properties"][each.name])
            is_qualified = bool(split_key(each.wire_name)[0]) and "_".join(nouns(each.wire_name)) not in GENERIC
            row["joinable"] = row.get("joinable") or (is_qualified and row["resource"] not in inference.own_entities)
            row["consumed"] = True
    for nested in contract.nested:
        for name in nested.fields:
            row = fields.get(name) or _add(fields, name, nested.type, {})
            row["consumed"] = True


def _add_outputs(tool: ToolSchema, fields: dict[str, Row]) -> None:
    for output in tool.metadata.api_contract.produces:
        if output.field and output.field not in fields:
            _add(fields, output.field, output.type, at_path(tool.output_schema or {}, output.path) or {})
        if output.field:
            fields[output.field]["produced"] = True


def _add(fields: dict[str, Row], name: str, kind: str | None, schema: Json) -> Row:
    text = f"{' '.join(words(name))}: {first_sentence(schema.get('description', ''), _DESCRIBED)}".strip(": ")
    resource = name.partition(".")[0] if "." in name else None
    fields[name] = {"name": name, "resource": resource, "type": kind, "text": text}
    return fields[name]


def _keep_texts_of_leftovers(rows: list[Row]) -> None:
    """An id that nothing gives may be one that nothing takes: `/films` lists what `/movies/{id}` wants."""
    ids = [row for row in rows if row["name"].endswith(".id")]
    wanted = [row for row in ids if not row.get("produced")]
    offered = [row for row in ids if not row.get("consumed")]
    for row in wanted + offered if wanted and offered else ():
        row["is_leftover"] = True
    for row in rows:
        if not row.get("is_leftover"):
            row["text"] = None
