"""Works out what follows from probed and stated facts, so that a short file gives a whole map."""

import re
from collections.abc import Iterator

from toolpath_ingest.graph.maps.facts import split
from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.graph.maps.merging import Merged
from toolpath_ingest.graph.maps.parameters import Named
from toolpath_ingest.inference.fields import field_facts
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.paging import add_paging
from toolpath_ingest.inference.parameters import add_parameters
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import (
    NO_KEY,
    EntityFacts,
    FactPath,
    FieldFacts,
    Knowledge,
    ParameterFacts,
    Returns,
    SourceMap,
    ToolFacts,
)
from toolpath_ingest.model.schema import at_path, leaves, main_type
from toolpath_ingest.text.words import canonical

_MAX_DEPTH = 3
_NAMES = ("name", "title", "displayname", "fullname", "login", "username", "email")


def complete(merged: Merged, tools: Named, passings: list[Passing]) -> None:
    for name, facts in list(merged.map.tools.items()):
        for path, field in facts.outputs.items():
            _follow_output(merged, name, tools[name], path, field)
    for passing in passings:
        if passing.consumer in tools and passing.path:
            _follow_passing(merged, passing)
    if merged.origins:
        _add_fields(merged, tools)
        _add_pushdown(merged, tools)
        _carry_over_foreign_keys(merged, tools)


def field_at(known: SourceMap, tool: str, path: str) -> tuple[Returns, str] | None:
    """The rows that hold a path of a tool's result, and their entity's name for that field."""
    returns = known.tools[tool].returns or [] if tool in known.tools else []
    for rows in sorted(returns, key=lambda rows: -len(rows.at)):
        if path.startswith(f"{rows.at}.") or not (rows.at or path.startswith("[")):
            inner = path[len(rows.at) :].removeprefix(".")
            return rows, next((field for field, spelled in (rows.fields or {}).items() if spelled == inner), inner)
    return None


def meaning_of(known: SourceMap, entity: str, field: str) -> str:
    """The field that this one refers to, or else itself."""
    facts = known.entities.get(entity, EntityFacts())
    target = facts.fields.get(field, FieldFacts()).is_
    return target[0] if target and target != [NO_KEY] and field not in key_fields(facts) else f"{entity}.{field}"


def key_fields(entity: EntityFacts) -> list[str]:
    return [field for key in entity.key or () for field in ([key] if isinstance(key, str) else key)]


def name_fields(entity: EntityFacts) -> list[str]:
    return [field for name in entity.name or () for field in re.findall(r"\{([^{}]+)\}", name) or [name]]


def is_listed(known: SourceMap, entity: str) -> bool:
    returns = (rows for facts in known.tools.values() for rows in facts.returns or ())
    return any(rows.entity == entity and rows.covers in ("all", "matches") for rows in returns)


def rows_around(known: SourceMap, path: str, entity: str, key: str) -> Returns:
    """The rows whose `key` stands at a path that no known rows hold. A list covers all where there is no other."""
    at, _, spelled = path.rpartition(".")
    returns = Returns(entity=entity, at=at, fields={key: spelled} if spelled != key else None)
    if "[]" not in at:
        returns.covers = "one"
    elif at.count("[]") == 1 and not is_listed(known, entity):
        returns.covers = "all"
    return returns


def likely_names(tool: ToolSchema, at: str) -> list[str] | None:
    members = (at_path(tool.output_schema, at) or {}).get("properties", {})
    return [name for name in members if canonical(name) in _NAMES] or None


def names_a_key(path: str) -> bool:
    return split_key(path.replace("[]", "").rpartition(".")[2])[1] not in (None, "name")


def _follow_output(merged: Merged, name: str, tool: ToolSchema, path: str, reference: str) -> None:
    """A value in known rows is their foreign key. Elsewhere it makes rows of the entity that it identifies."""
    known, (source, entity, key) = merged.map, split(reference)
    if (path.endswith("[]") and not field_at(known, name, path)) or at_path(tool.output_schema, path) is None:
        return
    if found := field_at(known, name, path):
        rows, field = found
        if rows.entity in known.entities and reference != f"{rows.entity}.{field}" and (key or reference == NO_KEY):
            known.entities[rows.entity].fields.setdefault(field, FieldFacts()).is_ = [reference]
            merged.evidence["entities", rows.entity, "fields", field, "is"] = "stated"
    elif source is None and key and entity in known.entities:
        rows = rows_around(known, path, entity, key)
        known.tools[name].returns = [*(known.tools[name].returns or ()), rows]
        known.entities[entity].name = known.entities[entity].name or likely_names(tool, rows.at)
        merged.evidence["tools", name, "returns"] = "stated"


def _follow_passing(merged: Merged, passing: Passing) -> None:
    """A parameter that was seen to take a key is that key, unless it is known to be one that some tool lists."""
    known, path = merged.map, ("tools", passing.consumer, "parameters", passing.parameter, "is")
    found = field_at(known, passing.producer, passing.path or "")
    if not found or path in merged.origins or found[0].entity not in known.entities:
        return
    rows, field = found
    meaning = meaning_of(known, rows.entity, field)
    if field in key_fields(known.entities[rows.entity]) or meaning != f"{rows.entity}.{field}" or names_a_key(field):
        parameters = known.tools.setdefault(passing.consumer, ToolFacts()).parameters
        facts = parameters.setdefault(passing.parameter, ParameterFacts())
        if not any(is_listed(known, split(each)[1]) for each in facts.is_ or ()):
            facts.is_, merged.evidence[path] = [meaning], "probed"
            merged.doubts = [doubt for doubt in merged.doubts if doubt.path != path]


def _new_returns(merged: Merged) -> Iterator[tuple[str, Returns]]:
    """The rows that inference did not know of, with their tools."""
    for name, facts in merged.map.tools.items():
        inferred = {(rows["entity"], rows["at"]) for rows in merged.inferred.get(("tools", name, "returns"), ())}
        yield from ((name, rows) for rows in facts.returns or () if (rows.entity, rows.at) not in inferred)


def _add_fields(merged: Merged, tools: Named) -> None:
    """Give each entity the fields that its new rows show, and say which rows lack them."""
    known = merged.map
    returned: dict[str, list[tuple[str, Returns, Json]]] = {}
    for name, facts in known.tools.items():
        for rows in facts.returns or ():
            returned.setdefault(rows.entity, []).append((name, rows, at_path(tools[name].output_schema, rows.at) or {}))
    inferred = {(path[1], path[3]) for path in merged.inferred if path[0] == "entities" and path[2:3] == ("fields",)}
    shown, added = set(inferred), set()
    described = {path[1] for path in merged.origins if path[0] == "entities"}
    new = {id(rows) for _, rows in _new_returns(merged)}
    for entity, facts_of_entity in known.entities.items():
        for name, rows, schema in returned.get(entity, ()):
            if id(rows) in new:
                added |= {(entity, field) for field in _add_shown(merged, name, rows, schema)} - inferred
        for field in _own_fields(facts_of_entity) if entity in described else ():
            leaves_there = (_leaf(rows, schema, field) for _, rows, schema in returned.get(entity, ()))
            if (entity, field) not in inferred and (leaf := next(filter(None, leaves_there), None)):
                _add(facts_of_entity, field, field_facts(field, leaf))
                added.add((entity, field))
            elif (entity, field) not in inferred and (entity, field) not in added:
                merged.guessed_fields.add((entity, field))
                facts_of_entity.fields.setdefault(field, FieldFacts())
    shown |= added
    for entity, facts_of_entity in known.entities.items():
        for name, rows, schema in returned.get(entity, ()):
            is_given = _has_changed(merged, ("tools", name, "returns"))
            if schema.get("properties") and not (is_given and rows.lacks is not None):
                unchecked = shown if is_given or id(rows) in new or entity in merged.merges.values() else added
                _add_lacks(
                    rows, schema, facts_of_entity, [f for f in facts_of_entity.fields if (entity, f) in unchecked]
                )


def _add_pushdown(merged: Merged, tools: Named) -> None:
    """Infer the paging, filters and sorts of lists that inference did not know as such. No fact is overwritten."""
    known = merged.map
    changed = {path[1] for path in merged.origins if path[0] == "entities" and _has_changed(merged, path)}
    names = [
        name
        for name, facts in known.tools.items()
        if facts.returns
        and (
            _has_changed(merged, ("tools", name, "returns"))
            or facts.effect == "read" != tools[name].effect
            or any(rows.entity in changed for rows in facts.returns)
        )
    ]
    lists = [
        tools[name].model_copy(update={"name": name, "effect": known.tools[name].effect or tools[name].effect})
        for name in names
    ]
    trial = Knowledge(
        map=SourceMap(entities=known.entities, tools={name: known.tools[name].model_copy(deep=True) for name in names})
    )
    add_paging(lists, trial)
    add_parameters(lists, trial)
    for name, found in trial.map.tools.items():
        facts = known.tools[name]
        facts.paging, facts.parameters = found.paging, found.parameters
        for rows, tried in zip(facts.returns or (), found.returns or (), strict=True):
            rows.lacks = tried.lacks  # a filter may test a field that no row shows
    merged.doubts += [doubt for doubt in trial.doubts if doubt.path[-1] == "paging" and doubt not in merged.doubts]


def _carry_over_foreign_keys(merged: Merged, tools: Named) -> None:
    """A parameter that sets or filters a field takes the key that the field is stated to hold."""
    known = merged.map
    stated = [
        path for path in merged.origins if path[0::2] == ("entities", "fields", "is") and _has_changed(merged, path)
    ]
    for _, entity, _, field, _ in stated:
        facts = known.entities.get(entity)
        if facts is None or field not in facts.fields or field in key_fields(facts):
            continue
        for name, own in known.tools.items():
            tool, returned = tools[name], (rows.entity for rows in own.returns or () if rows.covers != "some")
            if entity not in (merged.renamed(tool.metadata.ai_metadata.resource), *returned):
                continue
            inputs = (each.name for each in tool.metadata.api_contract.consumes if each.location != "path")
            filters = (
                place
                for place, each in own.parameters.items()
                if each.filters == field and each.op in (None, "eq", "in")
            )
            for place in {*filters, *({*inputs} & {field.removesuffix("[]")})}:
                if (path := ("tools", name, "parameters", place, "is")) not in merged.origins:
                    own.parameters.setdefault(place, ParameterFacts()).is_ = facts.fields[field].is_
                    merged.doubts = [doubt for doubt in merged.doubts if doubt.path != path]


def _has_changed(merged: Merged, path: FactPath) -> bool:
    return merged.evidence.get(path) in ("stated", "probed") and path not in merged.confirmed


def _own_fields(entity: EntityFacts) -> list[str]:
    times = [field for field in (entity.created, entity.updated) if field]
    return [*key_fields(entity), *name_fields(entity), *times, *entity.fields]


def _add_shown(merged: Merged, tool: str, rows: Returns, schema: Json) -> Iterator[str]:
    """Rows that inference took for another entity keep what it knew of their fields."""
    known = merged.map
    same = [each["entity"] for each in merged.inferred.get(("tools", tool, "returns"), ()) if each["at"] == rows.at]
    former = known.entities[same[0]].fields if same and same[0] in known.entities else {}
    fields = {spelled: field for field, spelled in (rows.fields or {}).items()}
    for path, leaf in leaves(schema if schema.get("properties") else {}):
        if path.count(".") < _MAX_DEPTH:
            _add(known.entities[rows.entity], fields.get(path, path), former.get(path) or field_facts(path, leaf))
            yield fields.get(path, path)


def _add(entity: EntityFacts, field: str, facts: FieldFacts) -> None:
    own = entity.fields.get(field, FieldFacts())
    entity.fields[field] = facts.model_copy(update={key: value for key, value in own if value is not None})


def _leaf(rows: Returns, schema: Json, field: str) -> Json | None:
    found = at_path(schema, (rows.fields or {}).get(field, field))
    return None if not found or found.get("properties") or main_type(found) == "array" else found


def _add_lacks(rows: Returns, schema: Json, entity: EntityFacts, fields: list[str]) -> None:
    lacks = list(rows.lacks or ())
    for field in fields:
        path = entity.fields[field].last_segment_of or (rows.fields or {}).get(field, field)
        if at_path(schema, path) is None and not is_lacking(lacks, field):
            lacks.append(field)
    rows.lacks = lacks or None


def is_lacking(lacks: list[str] | None, field: str) -> bool:
    return any(field == each or field.startswith((f"{each}.", f"{each}[")) for each in lacks or ())
