"""Resolves the entity and field names in a merged map, and validates its probed and stated facts."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from toolpath_ingest.graph.maps.facts import flat_of, key_fields, key_of, name_fields, references, split
from toolpath_ingest.graph.maps.merging import DEFAULTS, MergedMap
from toolpath_ingest.graph.maps.tools import Tools
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import NO_KEY, EntityFacts, FactPath, FieldFacts, SourceMap, ToolFacts
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, leaves, main_type
from toolpath_ingest.text.names import did_you_mean, misspelling_of, squashed

Entities = Mapping[str, Mapping[str, EntityFacts]]  # by source and name

_ORDERS = ("created", "updated", "rank")  # these need no field of that name
_FOUND_VALUE = re.compile(r"\$([^\W\d][\w/-]*)\.(.+)")
_ENTITY_NAME = re.compile(r"[\w-]{1,200}")


class Advisory(str):
    """A fault that is only a warning, since the fact may be correcting the document."""


class NameResolver:
    """Resolves the names in one source's facts, against its own entities and those of the `others`."""

    def __init__(self, source: str, own: Mapping[str, EntityFacts], others: Entities) -> None:
        self.source = source
        self.entities = {**others, source: own}

    def qualified(self, reference: str) -> str | None:
        """Returns a reference as `source/entity` or `source/entity.field`, or None if it does not exist."""
        source, entity, field = split(reference)
        source = source or self.source
        entities = self.entities.get(source, {})
        if entity not in entities:
            entity = next((name for name, facts in entities.items() if entity in (facts.also or ())), "")
        if entity not in entities or (field and not has_field(entities[entity], field)):
            return None
        return f"{source}/{entity}.{field}" if field else f"{source}/{entity}"

    def all_qualified(self, listed: list[str] | None) -> list[str] | None:
        return [*filter(None, map(self.qualified, listed or ()))] or None

    def field_facts(self, source: str, entity: str, path: str) -> FieldFacts | None:
        found = self.entities.get(source, {}).get(entity)
        return found.fields.get(path) or FieldFacts() if found and has_field(found, path) else None

    def fault(self, reference: str, *, is_field: bool) -> str | None:
        """Returns why a reference is invalid, or None."""
        source, entity, field = split(reference)
        name = source or self.source
        if name not in self.entities:
            return f"The catalog has no source {name!r}.{did_you_mean(name, self.entities)}"
        found = self.qualified(f"{source}/{entity}" if source else entity)
        if found is None:
            return f"{name} has no entity {entity!r}.{did_you_mean(entity, self.entities[name])}"
        facts = self.entities[name][found.partition("/")[2]]
        if is_field and not field:
            key = [*key_fields(facts), "id"][0]
            return f"{reference!r} is an entity. Name one of its keys, such as `{reference}.{key}`."
        if field and not is_field:
            return f"{reference!r} is a field. Name its entity alone."
        return _field_fault(entity, facts, field) if field else None

    def final_entity(self, facts: EntityFacts) -> EntityFacts:
        """Returns an entity's facts with each reference qualified, and those that do not resolve dropped."""
        keys = {
            path: each.model_copy(update={"is_": self.all_qualified(each.is_)})
            for path, each in facts.fields.items()
            if each.is_
        }
        parents = {"within": self.all_qualified(facts.within), "belongs_to": self.all_qualified(facts.belongs_to)}
        return facts.model_copy(update={"fields": facts.fields | keys, **parents})

    def final_tool(self, facts: ToolFacts) -> ToolFacts:
        parameters = {place: each.model_copy() for place, each in facts.parameters.items()}
        for each in parameters.values():
            each.is_, each.filters = self.all_qualified(each.is_), None if each.filters == NO_KEY else each.filters
        returns = facts.returns and [rows for rows in facts.returns if rows.entity in self.entities[self.source]]
        return facts.model_copy(update={"parameters": parameters, "returns": returns})


def has_field(entity: EntityFacts, field: str) -> bool:
    if field in entity.fields or field in key_fields(entity):
        return True
    return any(facts.open and field.startswith(f"{path}.") for path, facts in entity.fields.items())


def plan_has_no_effect(name: str) -> str:
    return f"{name} is a saved plan, which does what its steps do. Set the effect of a step."


def faults_of(merged: MergedMap, names: NameResolver, tools: Tools) -> dict[FactPath, str]:
    """Returns the fault of each invalid probed or stated fact, by its path. A default must fit at least one tool."""
    checker, faults, valid = _FactChecker(merged, names, tools), dict(merged.faults), set()
    for path, origin in merged.origins.items():
        if path[0] not in DEFAULTS and (value := merged.facts.get(path)) is not None:
            found = () if path in merged.confirmed else checker.faults(path, value)
            if fault := min(filter(None, found), key=lambda each: isinstance(each, Advisory), default=None):
                faults.setdefault(origin, fault)
            else:
                valid.add(origin)
    return {origin: fault for origin, fault in faults.items() if origin not in valid or origin in merged.faults}


class _FactChecker:
    def __init__(self, merged: MergedMap, names: NameResolver, tools: Tools) -> None:
        self._merged = merged
        self._map: SourceMap = merged.map
        self._names = names
        self._tools = tools
        self._inferred = merged.inferred.map.entities

    @cached_property
    def _used(self) -> set[str]:
        return {split(each)[1] for each in references(flat_of(self._map))}

    def _row_schemas(self, entity: str) -> list[Json]:
        """Returns the schemas of an entity's rows, or none if any of them lists no members."""
        returned = [
            (name, rows.at)
            for name, facts in self._map.tools.items()
            for rows in facts.returns or ()
            if rows.entity == entity and name in self._tools
        ]
        self._tools.prefetch(name for name, _ in returned)
        schemas = [at_path(self._tools[name].output_schema, at) or {} for name, at in returned]
        return schemas if all(schema.get("properties") for schema in schemas) else []

    def _has_root(self, entity: str, below: frozenset[str] = frozenset()) -> bool:
        """Returns whether some chain of its parents ends without a cycle."""
        facts = self._map.entities.get(entity)
        if facts is None or not facts.within:
            return True
        return entity not in below and any(self._has_root(parent, below | {entity}) for parent in facts.within)

    def faults(self, path: FactPath, value: Any) -> Iterator[str | None]:
        key = key_of(path)
        if path[0] == "entities":
            yield from self._entity_faults(path, value)
        if key in ("is", "within", "belongs_to") and value != [NO_KEY]:
            yield from (self._names.fault(each, is_field=key == "is") for each in value)
        elif key == "returns":
            for rows in value:
                yield from self._returns_faults(path[1], rows)
        elif key == "outputs":
            yield self._path_fault(path[1], path[3])
            if "." in value or value in self._map.entities:
                yield self._names.fault(value, is_field=True)
        elif key in ("filters", "searches", "sorts") and value != NO_KEY:
            fields = [value] if key == "filters" else [each.removeprefix("-") for each in value]
            yield from (self._row_field_fault(path[1], field) for field in fields)
        elif key == "paging" and path[-1] in ("next", "total", "pages", "more", "done"):
            fault = None if value == NO_KEY or value.startswith("header:") else self._path_fault(path[1], value)
            yield fault and Advisory(fault)
        elif key == "effect" and self._tools.headers[path[1]].kind == "plan":
            yield plan_has_no_effect(path[1])
        elif key == "me" and self._effect(value) == "write":
            yield f"{value} writes, so no lookup may call it. State its `effect` if it only reads."
        elif key == "form" and value.count("{}") != 1:
            yield f"A form has one {{}} where its key goes, and {value[:200]!r} has {value.count('{}')}."
        elif key == "value" and isinstance(value, str) and (found := _FOUND_VALUE.fullmatch(value)):
            yield self._value_fault(*found.groups())
        elif path[-2:] == ("paging", "max") and value < 1:
            yield "The largest size of a page is at least 1."

    def _effect(self, tool: str) -> str:
        return self._merged.facts.get(("tools", tool, "effect")) or self._tools[tool].effect

    def _value_fault(self, entity: str, field: str) -> str | None:
        """Returns the fault of a `$entity.field` or `$me.field`, if any."""
        if entity == "me":
            me = self._map.tools.get(self._map.me or "")
            return self._row_field_fault(str(self._map.me), field) if me and me.returns else None
        is_joined = any(self._names.qualified(f"{source}/{entity}.{field}") for source in self._names.entities)
        return None if is_joined else self._names.fault(f"{entity}.{field}", is_field=True)

    def _entity_faults(self, path: FactPath, value: Any) -> Iterator[str | None]:
        name, entity, guessed = path[1], self._map.entities[path[1]], self._merged.guessed_fields
        if name not in self._inferred:
            if not _ENTITY_NAME.fullmatch(name):
                yield f"An entity's name is letters, digits and underscores, and {name[:200]!r} is not."
            if (not entity.key or misspelling_of(name, self._inferred)) and name not in self._used:
                yield f"{self._names.source} has no entity {name!r}.{did_you_mean(name, self._inferred)}"
        if path[2:] == ("key",) and not (value and all(value)):
            yield "A key has at least one field."
        elif path[2:] == ("within",) and not self._has_root(name):
            yield f"{name} would be within itself. Name a parent that is not."
        elif key_of(path) in ("type_in", "last_segment_of"):
            schemas = self._row_schemas(name)
            if schemas and all(at_path(schema, value) is None for schema in schemas):
                yield f"No row of {name} has a value at {value!r}.{did_you_mean(value, entity.fields)}"
        named = {"key": key_fields(entity), "name": name_fields(entity), "created": [value], "updated": [value]}
        for field in path[3:4] if path[2:3] == ("fields",) else named.get(path[-1], ()):
            facts = entity.fields.get(field)
            is_declared = facts and (facts.type or facts.last_segment_of or facts.open)
            if (name, field) in guessed and not is_declared and self._row_schemas(name):
                shown = {each: own for each, own in entity.fields.items() if (name, each) not in guessed}
                yield _field_fault(name, EntityFacts(fields=shown), field)

    def _returns_faults(self, tool: str, rows: Json) -> Iterator[str | None]:
        entity = self._map.entities.get(rows["entity"])
        if entity is None:
            hint = did_you_mean(rows["entity"], self._map.entities)
            yield f"{self._names.source} has no entity {rows['entity']!r}.{hint} Declare a new one under `entities`."
            return
        if "*" in rows["at"]:
            yield f"A path has no wildcard, and {rows['at']!r} has `*`. Write `[]` for each item of a list."
        schema = at_path(self._tools[tool].output_schema, rows["at"])
        yield self._path_fault(tool, rows["at"])
        if schema and main_type(schema) == "array" and schema.get("items", {}).get("properties"):
            yield f"The result of {tool} has a list at {rows['at']!r}. Its rows are at {rows['at'] + '[]'!r}."
        yield from (_field_fault(rows["entity"], entity, field) for field in rows.get("fields", ()))
        for path in (*rows.get("when", ()), *rows.get("fields", {}).values()) if schema else ():
            yield self._path_fault(tool, join(rows["at"], path))
        order = rows.get("order", "rank").removeprefix("-")
        if order not in _ORDERS and (fault := _field_fault(rows["entity"], entity, order)):
            yield Advisory(fault)  # a list may be ordered by what no row shows

    def _path_fault(self, tool: str, path: str) -> str | None:
        """Returns the fault of a path that the schema lacks: an error if it looks like a typo, else an advisory."""
        schema = self._tools[tool].output_schema
        if at_path(schema, path) is not None:
            return None
        paths = [each for each, _ in leaves(schema or {})]
        paths += filter(None, [each.rpartition(".")[0] for each in paths])
        fault = f"The result schema of {tool} has no path {path!r}.{did_you_mean(path, paths)}"
        parts = path.split(".")
        at = next(at for at in range(len(parts)) if at_path(schema, ".".join(parts[: at + 1])) is None)
        beside = (each.split(".") for each in paths)  # only the first name that is lacking tells which it is
        siblings = [squashed(each[at]) for each in beside if each[:at] == parts[:at] and len(each) > at]
        close = misspelling_of(squashed(parts[at]), siblings, 0.8)
        return fault if close and close != squashed(parts[at]) else Advisory(fault)

    def _row_field_fault(self, tool: str, field: str) -> str | None:
        returns = [rows for rows in self._map.tools[tool].returns or () if rows.entity in self._map.entities]
        faults = [_field_fault(rows.entity, self._map.entities[rows.entity], field) for rows in returns]
        if not returns:
            return f"{tool} is not known to return an entity, so it has no field {field!r}. State its `returns`."
        return faults[0] if all(faults) and field not in _ORDERS else None


def _field_fault(name: str, entity: EntityFacts, field: str) -> str | None:
    if has_field(entity, field):
        return None
    return f"{name} has no field {field!r}.{did_you_mean(field, entity.fields)} Give a new one a `type` under `fields`."
