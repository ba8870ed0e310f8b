"""Teaches a model to write finds: a short guide, cards, and schemas that accept a find."""

import copy
from collections.abc import Iterable

from toolpath.finder import Finder
from toolpath.planning.cards import cards_for, key_entities
from toolpath.planning.schema.loading import Entities
from toolpath.reading.model.instructions import FINDS_GUIDE as FINDS_GUIDE
from toolpath.session import Session
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import main_type

# Every key is listed, since some providers allow no unlisted key.
_FIND_KEYS: Json = {
    **{key: {"type": "string"} for key in ("find", "name", "search", "as", "sort", "get")},
    **{key: {"type": "object"} for key in ("where", "not")},
    "id": {"type": ["string", "integer"]},
    "of": {"type": ["object", "array"], "items": {"type": "object"}},
    "any": {"type": "array", "items": {"type": "object"}},
    "take": {"type": ["integer", "string"]},
    "skip": {"type": "integer"},
}
_FIND: Json = {"type": "object", "properties": _FIND_KEYS, "required": ["find"]}


def admitting_finds(tool: ToolSchema) -> ToolSchema:
    """Returns the tool with a schema that also accepts a find in place of each id."""
    kinds = {place: short(key) for place, key in key_entities(tool).items()}
    if not kinds:
        return tool
    return tool.model_copy(update={"parameters": _widened(tool.parameters, "", kinds)})


def with_finds(catalog: Finder, tools: Iterable[ToolSchema]) -> list[ToolSchema]:
    """Returns the tools accepting finds. Each description gets the cards of the entities that the tool takes."""
    offered = list(tools)

    def described(entities: Entities, tool: ToolSchema) -> ToolSchema:
        text = "\n".join([tool.description, *(f"Card of {each}" for each in cards_for(entities, tool))])
        return admitting_finds(tool).model_copy(update={"description": text.lstrip("\n")})

    def work(session: Session) -> list[ToolSchema]:
        entities = Entities(session)
        entities.load(key for tool in offered for key in key_entities(tool).values())
        return [described(entities, tool) for tool in offered]

    return catalog.sessions.read(work) if any(map(key_entities, offered)) else offered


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
