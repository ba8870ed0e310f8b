"""How a model learns to write finds: a few lines for its instructions, and schemas that admit one."""

import copy
from collections.abc import Iterator

from toolpath.reading.model.instructions import FINDS_GUIDE as FINDS_GUIDE
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import join
from toolpath_ingest.model import KEY_CONFIDENCE, Json, ToolSchema

_TEXT: Json = {"type": "string"}
# Every key is listed, since some providers let a model write no other.
_FIND: Json = {
    "type": "object",
    "properties": {
        "find": _TEXT,
        "name": _TEXT,
        "id": {"type": ["string", "integer"]},
        "of": {"type": ["object", "array"], "items": {"type": "object"}},
        "as": _TEXT,
        "where": {"type": "object"},
        "sort": _TEXT,
        "take": {"type": ["integer", "string"]},
        "skip": {"type": "integer"},
        "get": _TEXT,
    },
    "required": ["find"],
}


def admitting_finds(tool: ToolSchema) -> ToolSchema:
    """The tool with a schema that also takes a find wherever an id is due."""
    kinds = dict(_key_places(tool))
    if not kinds:
        return tool
    return tool.model_copy(update={"parameters": _widened(tool.parameters, "", kinds)})


def takes_finds(tool: ToolSchema) -> bool:
    return any(_key_places(tool))


def _key_places(tool: ToolSchema) -> Iterator[tuple[str, str]]:
    """Each place that identifies a thing, such as `data.projects`, with the thing's kind."""
    contract = tool.metadata.api_contract
    for each in contract.consumes:
        if each.is_key and each.field and each.role != "auth":
            yield each.name, _kind_of(each.field)
    for nested in contract.nested:
        if nested.confidence >= KEY_CONFIDENCE:
            yield nested.place.removesuffix("[]"), _kind_of(nested.field)


def _kind_of(field: str) -> str:
    return field.rpartition(".")[0].replace("_", " ") or field


def _widened(schema: Json, place: str, kinds: dict[str, str]) -> Json:
    if place in kinds and main_type(schema) != "object":
        return _or_find(schema, kinds[place])
    widened = dict(schema)
    if "properties" in schema:
        children = schema["properties"].items()
        widened["properties"] = {name: _widened(child, join(place, name), kinds) for name, child in children}
    if "items" in schema:
        widened["items"] = _widened(schema["items"], f"{place}[]", kinds)
    if "anyOf" in schema:
        widened["anyOf"] = [_widened(variant, place, kinds) for variant in schema["anyOf"]]
    return widened


def _or_find(schema: Json, kind: str) -> Json:
    own = {key: value for key, value in schema.items() if key != "description"}
    if "items" in own:
        own["items"] = _or_find(own["items"], kind)
    find = copy.deepcopy(_FIND) | {"description": f'A find, such as {{"find": "{kind}", "name": "..."}}.'}
    described = {"description": schema["description"]} if "description" in schema else {}
    return described | {"anyOf": [*own.get("anyOf", [own]), find]}
