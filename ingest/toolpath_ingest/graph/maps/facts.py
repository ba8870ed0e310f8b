"""A map as a flat dict of facts by path. Maps are merged, compared and edited in this form."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from toolpath_ingest.model import Json
from toolpath_ingest.model.map import EntityFacts, FactPath, Facts, SourceMap

Flat = dict[FactPath, Any]

SECTIONS = ("entities", "tools", "parameters", "fields", "below")  # each holds named members
GROUPS = ("paging", "outputs", "mappings")  # each of their keys is a fact of its own
LINKS = ("after", "from", "not_from")  # stored as edges between tools
WORDING = ("name", "description", "examples")  # the facts by which a tool is searched


def flat_of(facts: SourceMap) -> Flat:
    return flatten(_dumped(facts))


def _dumped(facts: Facts) -> Json:
    return facts.model_dump(mode="json", exclude_none=True)


class FlatMap:
    """A map's facts by path. Each tool and entity is flattened on first use."""

    def __init__(self, facts: SourceMap) -> None:
        self.map = facts
        self._members: dict[FactPath, Flat] = {(): flat_of(facts.model_copy(update={"entities": {}, "tools": {}}))}

    def of(self, member: FactPath) -> Flat:
        """Returns the facts of a tool, an entity or the source. They are empty if the map lacks it."""
        if member not in self._members:
            section, name = member
            facts = getattr(self.map, section).get(name)
            self._members[member] = flatten({section: {name: _dumped(facts)}}) if facts else {}
        return self._members[member]

    def get(self, path: FactPath) -> Any:
        return self.of(member_of(path)).get(path)


def member_of(path: FactPath) -> FactPath:
    """Returns the path of the tool or entity that a fact belongs to, or `()` for the source."""
    return path[:2] if path[:1] in (("tools",), ("entities",)) else ()


def members_of(facts: SourceMap) -> list[FactPath]:
    return [(), *(("entities", name) for name in facts.entities), *(("tools", name) for name in facts.tools)]


def flatten(node: Json, path: FactPath = ()) -> Flat:
    """Returns each fact by its path. A member with no facts, such as a bare field, has the value `{}`."""
    facts: Flat = {}
    for key, value in node.items():
        if key in SECTIONS:
            for name, member in value.items():
                facts.update(flatten(member, (*path, key, name)) or {(*path, key, name): {}})
        elif key in GROUPS:
            facts.update({(*path, key, name): each for name, each in value.items()})
        else:
            facts[(*path, key)] = value
    return facts


def nested(facts: Flat) -> Json:
    root: Json = {}
    for path, value in facts.items():
        node = root
        for key in path[:-1]:
            node = node.setdefault(key, {})
        if value == {}:
            node.setdefault(path[-1], {})
        else:
            node[path[-1]] = value
    return root


def key_of(path: FactPath) -> str | None:
    """Returns the fact's own key, such as `is` or `paging`, or None for a bare member."""
    return next((key for key in path[::2] if key not in SECTIONS), None)


def split(reference: str) -> tuple[str | None, str, str]:
    """Returns the source, entity and field of `source/entity.field`. A source's name may contain a dot."""
    source, slash, rest = reference.partition("/")
    is_foreign = slash and ("." in rest or "." not in source)
    entity, _, field = (rest if is_foreign else reference).partition(".")
    return (source if is_foreign else None), entity, field


def entity_of(key: str) -> str:
    """Returns the `source/entity` of a `source/entity.field`."""
    source, entity, _ = split(key)
    return f"{source}/{entity}"


def short(entity: str) -> str:
    """Returns the name of a `source/entity` without its source."""
    return entity.partition("/")[2]


def key_fields(entity: EntityFacts) -> list[str]:
    return [field for key in entity.key or () for field in ([key] if isinstance(key, str) else key)]


def name_fields(entity: EntityFacts) -> list[str]:
    return [field for name in entity.name or () for field in re.findall(r"\{([^{}]+)\}", name) or [name]]


def is_lacking(lacks: list[str] | None, field: str) -> bool:
    return any(field == each or field.startswith((f"{each}.", f"{each}[")) for each in lacks or ())


def references(facts: Flat) -> list[str]:
    """Returns every entity and field that the facts refer to."""
    found: list[str] = []

    def note(reference: str) -> str:
        found.append(reference)
        return reference

    with_references(facts, note)
    return found


def with_references(facts: Flat, change: Callable[[str], str]) -> Flat:
    """Returns the facts with `change` applied to each `entity` and `entity.field` that they refer to."""
    changed: Flat = {}
    for path, value in facts.items():
        key = key_of(path)
        if key in ("is", "within", "belongs_to"):
            changed[path] = list(dict.fromkeys(map(change, value)))
        elif key == "returns":
            changed[path] = [rows | {"entity": change(rows["entity"])} for rows in value]
        elif key == "outputs":
            changed[path] = change(value)
        elif key == "mappings":
            changed[key, change(path[1])] = {change(offered): score for offered, score in value.items()}
        elif key == "value" and isinstance(value, str) and value.startswith("$"):
            changed[path] = "$" + change(value[1:])
        else:
            changed[path] = value
    return changed


def tool_of(path: FactPath, value: Any) -> str | None:
    """Returns the tool that a fact is about, or that `me` names."""
    return value if path == ("me",) else path[1] if path[0] == "tools" else None


def with_tool_names(facts: Flat, names: Mapping[str, str]) -> Flat:
    return {
        renamed_path(path, names): names.get(value, value) if path == ("me",) else value
        for path, value in facts.items()
    }


def renamed_path(path: FactPath, names: Mapping[str, str]) -> FactPath:
    return ("tools", names[path[1]], *path[2:]) if path[0] == "tools" and path[1] in names else path
