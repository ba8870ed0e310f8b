"""Describes tools to a model. A description that is cut names each missing part, and the `path` that returns it."""

import re
from collections.abc import Iterator, Sequence

from toolpath.gateway.text import abridged, first_fitting, leading
from toolpath.planning.cards import key_entities
from toolpath.query.signatures import Detail, signature
from toolpath.search.overview import SourceOutline
from toolpath.weights import gateway as weights
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import main_type, properties_of
from toolpath_ingest.text.words import first_sentence

_HOW_TO_EXPAND = "Parts are left out. Pass a `cut` part's `path` to see it."
_RETURNS = "returns"
_DESCRIPTION = "description"
_TEXT_CUTS = 60  # each by a quarter, which brings any text down to nothing
_ABOUT_MEMBERS = ("properties", "required", "additionalProperties")  # one without the others would mislead


def _effect_and_health(tool: ToolSchema) -> Json:
    """Returns the tool's effect, whether that is a guess, and why a saved plan is broken."""
    facts: Json = {"effect": tool.effect}
    if tool.effect == "read" and tool.effect_basis == "guessed":
        facts["effect_is_guessed"] = True
    if tool.metadata.workflow and tool.metadata.workflow.problems:
        facts["broken"] = _shortened(tool.metadata.workflow.problems[0], 200)
    return facts


def tool_summary(tool: ToolSchema, *, in_full: bool = False) -> Json:
    """Returns enough of a tool to call it. `in_full` shows more inputs and the members of required objects."""
    keys = {place: key.removeprefix(f"{tool.source}/") for place, key in key_entities(tool).items()}
    most = weights.BEST_SIGNATURE_INPUTS if in_full else weights.SIGNATURE_INPUTS
    detail = Detail(most, weights.SIGNATURE_INPUTS, weights.SIGNATURE_CHOICES, int(in_full))
    does = tool.summary or first_sentence(tool.description)
    return {
        "name": tool.name,
        "does": does,
        **_effect_and_health(tool),
        "inputs": signature(tool.parameters, detail, keys),
    }


def contents(sources: list[SourceOutline]) -> str:
    """Returns what a catalog holds, so that a model knows when to search. With many sources, each gets fewer words."""
    for entities in range(max((len(each.entities) for each in sources), default=0), -1, -1):
        lines = [_source_line(each, entities) for each in sources]
        if len(shown := leading(lines, weights.OVERVIEW_CHARACTERS)) == len(lines):
            return "; ".join(lines)
    return f"{'; '.join(shown)}; and {len(lines) - len(shown)} more sources"


def _source_line(source: SourceOutline, entities: int) -> str:
    title = _shortened(" ".join(source.title.split()), 40)
    about = f"{source.tools} tool{'s' if source.tools > 1 else ''}"
    if title and title.casefold() != source.name.casefold() and (entities or not source.entities):
        about = f"{title}, {about}"
    if names := source.entities[:entities]:
        about += f": {', '.join(names)}"
    return f"{source.name} ({about})"


def description(tool: ToolSchema, path: str | None, room: int, cards: Sequence[str] = ()) -> str:
    """Returns the fullest description within `room` characters: of the tool, or of the part at `path`."""
    if not path:
        return first_fitting(_of_tool(tool, room, leading(cards, room // 3)), room)
    if path == _DESCRIPTION and path not in tool.parameters["properties"]:
        lengths = (len(tool.description) * 3**step // 4**step for step in range(_TEXT_CUTS))
        return first_fitting(({"description": _shortened(tool.description, each)} for each in lengths), room)
    return first_fitting(_of_part(tool, path, room), room)


def _of_tool(tool: ToolSchema, room: int, cards: list[str]) -> Iterator[Json]:
    returns = list(dict.fromkeys(each.path for each in tool.metadata.api_contract.produces))
    head = {"name": tool.name, **_effect_and_health(tool)} | ({"cards": cards} if cards else {})
    yield head | {"description": tool.description, "parameters": tool.parameters, "returns": returns}
    for levels in weights.SCHEMA_LEVELS:
        text = _shortened(tool.description, 400 * levels + 80)
        paths = [path for path in returns if path.count(".") < levels][: 20 * levels]
        described: Json = head | {"description": text, "parameters": _trimmed(tool.parameters, "", levels, room)}
        cuts = [{"path": _DESCRIPTION}] if text != tool.description else []
        if paths != returns:
            cuts.append({"path": _RETURNS})
        yield described | {"returns": paths} | ({"cut": cuts} if cuts else {}) | {"note": _HOW_TO_EXPAND}
    names = list(tool.parameters["properties"])
    yield head | {"cut": _named("parameters", names, room // 4), "note": "Pass a parameter's name as `path`."}


def _of_part(tool: ToolSchema, path: str, room: int) -> Iterator[Json]:
    schema = _schema_at(tool, path)
    yield {"path": path, "schema": schema}
    for levels in weights.SCHEMA_LEVELS:
        yield {"path": path, "schema": _trimmed(schema, path, levels, room), "note": _HOW_TO_EXPAND}
    yield {"type": main_type(schema), "cut": _named("properties", list(properties_of(schema)), room // 2)}


def _schema_at(tool: ToolSchema, path: str) -> Json:
    """Returns the schema at a path. Lists and variants are transparent, so `items[].name` equals `items.name`."""
    schema = {"properties": {_RETURNS: tool.output_schema or {}} | tool.parameters["properties"]}
    rest = re.sub(r"\[[\d*]*\](?=\.|$)", "", path) if path not in schema["properties"] else path
    while rest:
        members = _members(schema)
        name = max((name for name in members if f"{rest}.".startswith(f"{name}.")), key=len, default=None)
        if name is None:
            offer = _named("parts", list(members), 600)
            raise InputError(f"{tool.name} has nothing at {path[:200]!r}. That level has {offer}.")
        schema, rest = members[name], rest[len(name) + 1 :]
    return schema


def _members(schema: Json) -> Json:
    members: Json = {}
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            members |= _members(inner)
    return members | dict(schema.get("properties", {}))


def _trimmed(schema: Json, path: str, levels: int, room: int) -> Json:
    """Returns a looser, shorter schema. Below `levels`, `cut` replaces the properties."""
    kept = dict(schema)
    if "description" in schema:
        kept["description"] = _shortened(schema["description"], 40 * (levels + 1))
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            kept[keyword] = _trimmed(schema[keyword], path, levels, room)
    if "anyOf" in schema:
        kept["anyOf"] = [_trimmed(variant, path, levels, room) for variant in schema["anyOf"]]
    choices = schema.get("enum", [])
    if len(leading(choices, room // 4)) < len(choices):
        del kept["enum"]
        kept |= {"cut": _named("allowed values", choices, room // 8), "path": path}
    properties = schema.get("properties")
    if properties and levels:
        kept["properties"] = {
            name: _trimmed(child, join(path, name), levels - 1, room) for name, child in properties.items()
        }
    elif properties:
        kept = {keyword: value for keyword, value in kept.items() if keyword not in _ABOUT_MEMBERS}
        kept["cut"] = _named("properties", list(properties), room // 50 if path else room // 2)
        if path:
            kept["path"] = path
    return kept


def _named(noun: str, names: list[object], room: int) -> str:
    return f"{len(names)} {noun}: {', '.join(abridged([*map(str, names)], room))}"


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
