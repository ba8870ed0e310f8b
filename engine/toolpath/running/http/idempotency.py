"""The key by which an API knows a write that it has already made."""

import uuid

from toolpath.running.executor import IDEMPOTENCY_KEY
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.readers.openapi.inputs import is_idempotency_key


def with_idempotency_key(tool: ToolSchema, arguments: Json) -> Json:
    """The arguments, with the run's key wherever the API declares one and the caller gave none."""
    key = IDEMPOTENCY_KEY.get() or str(uuid.uuid4())
    filled = dict(arguments)
    for each in tool.metadata.api_contract.consumes:
        if _takes_key(each, tool) and filled.get(each.name) is None:
            filled[each.name] = _fitted(key, tool.parameters["properties"].get(each.name, {}))
    return filled


def _takes_key(each: Input, tool: ToolSchema) -> bool:
    if not is_idempotency_key(each.wire_name) or tool.metadata.openapi is None:
        return False
    # Outside a header, a read filters by that name, and an update would overwrite the stored key.
    creates = tool.metadata.openapi.method == "POST" and tool.effect != "read"
    return each.location == "header" or (each.location in ("body", "query") and creates and each.type == "string")


def _fitted(key: str, schema: Json) -> str:
    digest = uuid.uuid5(uuid.NAMESPACE_OID, key)
    if schema.get("format") == "uuid":
        return str(digest)
    longest = schema.get("maxLength", len(key))
    return key if len(key) <= longest else digest.hex[:longest]
