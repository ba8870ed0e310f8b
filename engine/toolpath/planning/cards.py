"""A card: the names that a find for one entity may use, in a few lines for a model."""

from toolpath.planning.parameters import required_filters
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.relations import foreign_keys
from toolpath.query.columns import fields_in
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import FieldFacts

BRIEF = 480  # characters, which is about 140 tokens
_VALUES_SHOWN = 6
_RELATIONS_SHOWN = 6
_TYPES = {"integer": "int", "boolean": "bool", "string": ""}


def key_entities(tool: ToolSchema) -> dict[str, str]:
    """Returns the entity, as `source/name`, whose key each parameter takes."""
    parameters = tool.metadata.facts.parameters.items()
    return {place: _entity_of(facts.is_[0]) for place, facts in parameters if facts.is_}


def card_keys(tool: ToolSchema, *, brief: bool = True) -> list[str]:
    """Returns the entities whose cards go with a tool."""
    taken = key_entities(tool)
    required = [key for place, key in taken.items() if place in tool.parameters.get("required", ())]
    return list(dict.fromkeys((brief and required) or taken.values()))


def cards_for(entities: Entities, tool: ToolSchema, *, brief: bool = True) -> list[str]:
    """Returns a card for each entity that the tool takes. If `brief`, only for its required keys, if it has any."""
    keys = card_keys(tool, brief=brief)
    entities.load(keys)
    return [card(entities, entities[key], tool.source, brief=brief) for key in keys if entities[key].is_known]


def card(entities: Entities, entity: Entity, source: str = "", *, brief: bool = True) -> str:
    """Returns a card, such as `order: id int, status paid|refunded; of customer`. `source` is left off names."""

    def name(key: str) -> str:
        return short(key) if key.startswith(f"{source or entity.source}/") else key

    most = _RELATIONS_SHOWN if brief else None
    listed = [(each.name, key.entity) for each in entity.lists for key in each.signature.needs]
    roles = [(each.name, each.other) for each in foreign_keys(entity)]
    parents = [*entity.parents, *(key for role, key in listed if not role and key != entity.key)]
    relations = [
        name(key) if role == short(key) else f"{name(key)} as {role}" for role, key in [*roles, *listed] if role
    ]
    parts = {
        "name": [" ".join(fields_in(each)) for each in entity.facts.name or () if entity.facts.name != ["name"]],
        "of": list(dict.fromkeys([*map(name, parents), *relations]))[:most],
        "as": [*dict.fromkeys(each.name for each in entity.lists if each.name and not each.signature.required)][:most],
        "needs": _needed(entity),
        "counts": [] if brief else [*dict.fromkeys(each or short(key) for key, each in entities.children(entity))],
    }
    tail = "".join(f"; {word} {', '.join(names)}" for word, names in parts.items() if names)
    tail += "" if entity.lists else "; no list, so give its id"
    head = f"{entity.key if source and entity.source != source else entity.name}: "
    values = _VALUES_SHOWN if brief else None
    fields = [f"{path} {field_kind(entity.field(path), values)}".strip() for path in ranked_fields(entity, brief=brief)]
    shown = len(fields)
    while brief and shown > 3 and len(head + ", ".join(fields[:shown]) + tail) > BRIEF:
        shown -= 1
    return head + ", ".join([*fields[:shown], *[f"+{len(fields) - shown} more"] * (shown < len(fields))]) + tail


def _entity_of(key: str) -> str:
    source, _, field = key.partition("/")
    return f"{source}/{field.partition('.')[0]}"


def _needed(entity: Entity) -> list[str]:
    """Returns what `where` must give, if every plain list requires something."""
    plain = [each.signature for each in entity.plain_lists]
    needs = [[each.facts(place).filters or place for place in required_filters(each)] for each in plain]
    return min(needs, key=len, default=[])


def ranked_fields(entity: Entity, *, brief: bool) -> list[str]:
    """Returns the entity's fields, with those that finds are likeliest to use first."""
    facts = entity.facts
    named = [path for each in facts.name or () for path in fields_in(each)]
    filtered = {each.filters for access in entity.lists[:3] for each in access.signature.parameters.values()}
    first = [*entity.keys, *named, facts.created, facts.updated]

    def rank(path: str) -> tuple[bool, bool, int, bool]:
        field = entity.field(path)
        is_typed = bool(field.values) or field.type not in ("string", None)
        return path not in first, path not in filtered, path.count(".") + (path in entity.foreign_keys), not is_typed

    shown = (path for path in facts.fields if not brief or path in first or not path.startswith("_"))  # HAL's `_links`
    return sorted(shown, key=rank)


def field_kind(facts: FieldFacts, most: int | None) -> str:
    if values := [str(each) for each in facts.order or facts.values or () if each is not None]:
        return ("<" if facts.order else "|").join([*values[:most], *["..."] * (len(values) > (most or len(values)))])
    kind = "map" if facts.open else _TYPES.get(facts.type or "string", facts.type)
    return f"{kind} ({facts.unit})" if facts.unit and facts.type != "time" else str(kind)
