"""Assigns fields to plain values that are no keys, such as a latitude, so that one function can feed another."""

from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.inference.names import without_role
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.words import nouns

_OUTPUTS_PER_TOOL = 60
_SAME_NAME = 0.55


def bind_values(tools: list[ToolSchema]) -> None:
    """Sets the field of each plain input and output. A generic name such as `status` is qualified by its resource."""
    tools = [tool for tool in tools if not tool.metadata.openapi and not tool.metadata.graphql]
    wanted = set()
    for tool in tools:
        for each in tool.metadata.api_contract.consumes:
            is_value = each.field is None and each.role == "data" and each.type not in ("object", "boolean")
            is_free = "enum" not in tool.inputs.get(each.name, {})
            if is_value and each.required and is_free:
                each.field, each.confidence = _field_name(tool, each.wire_name), _SAME_NAME
                wanted.add(each.field)
    for tool in tools:
        contract = tool.metadata.api_contract
        given = {each.field for each in contract.consumes if each.required}
        for position, output in enumerate(contract.produces):
            name = _field_name(tool, leaf_of(output.path))
            if output.field is None and name not in given and (position < _OUTPUTS_PER_TOOL or name in wanted):
                output.field, output.evidence = name, "name"
                output.confidence = round(0.9 * 0.9 ** output.path.count("."), 3)


def _field_name(tool: ToolSchema, name: str) -> str:
    parts = without_role(nouns(name)) or ("value",)
    is_generic = len(parts) == 1 and parts[0] in GENERIC
    return f"{tool.metadata.ai_metadata.resource or 'result'}.{parts[0]}" if is_generic else "_".join(parts)[:200]
