"""Adds the facts that follow from probed and stated ones, so that a short file gives a complete map."""

from collections.abc import Iterator, Mapping

from toolpath_ingest.graph.maps.facts import is_lacking, key_fields, key_of, name_fields, split
from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.graph.maps.merging import MergedMap
from toolpath_ingest.graph.maps.parameters import input_at
from toolpath_ingest.graph.maps.tools import Tools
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
_NOT_FOR_PUSHDOWN = ("also", "within", "belongs_to", "as", "unit", "order")  # no filter or sort rests on these facts

Returned = list[tuple[str, int]]  # each a tool, and a position in its `returns`


def complete(merged: MergedMap, tools: Tools, passings: list[Passing]) -> None:
    for name, facts in list(merged.map.tools.items()):
        for output, field in facts.outputs.items():
            _apply_output(merged, name, tools[name], output, field)
    tools.prefetch(each.consumer for each in passings)
    for passing in passings:
        if passing.path and passing.consumer in tools and input_at(tools[passing.consumer], passing.parameter):
            _apply_passing(merged, passing)
    if not merged.origins:
        return
    changed = {path for path, evidence in merged.evidence.items() if evidence in ("stated", "probed")}
    changed -= merged.confirmed
    returned: dict[str, Returned] = {}
    for name, facts in merged.map.tools.items():
        for at, rows in enumerate(facts.returns or () if name in tools else ()):
            returned.setdefault(rows.entity, []).append((name, at))
    described = {path[1] for path in merged.origins if path[0] == "entities"}
    for entity in merged.map.entities:
        _add_fields(merged, tools, entity, returned.get(entity, []), changed, is_described=entity in described)
    changed_facts = [path for path in merged.origins if path in changed]
    _add_pushdown(merged, tools, changed_facts, changed)
    for path in [path for path in merged.origins if path in changed or merged.evidence.get(path) == "stated"]:
        if path[0::2] == ("entities", "fields", "is"):
            _propagate_foreign_key(merged, tools, path[1], path[3], returned.get(path[1], []))
        elif path[0::2] == ("tools", "parameters", "is"):
            _correct_filter(merged, path[1], path[3])
        elif path[0::2] == ("entities", "key"):
            _drop_self_references(merged, path[1])


def reopen_fields(known: SourceMap, tools: Mapping[str, ToolSchema]) -> None:
    """Keeps a declared free-form object `open`, though observed results have given it some members."""
    for name, facts in known.tools.items():
        for rows in facts.returns or () if tools[name].metadata.observed else ():
            fields = known.entities[rows.entity].fields
            for path, leaf in leaves(at_path(tools[name].declared_output, rows.at) or {}):
                if main_type(leaf) == "object" and any(each.startswith(f"{path}.") for each in fields):
                    fields.setdefault(path, field_facts(path, leaf))


def field_at(known: SourceMap, tool: str, path: str) -> tuple[Returns, str] | None:
    """Returns the `returns` entry that contains a result path, and its entity's name for the field there."""
    returns = known.tools[tool].returns or [] if tool in known.tools else []
    for rows in sorted(returns, key=lambda rows: -len(rows.at)):
        if path.startswith(f"{rows.at}.") or not (rows.at or path.startswith("[")):
            inner = path[len(rows.at) :].removeprefix(".")
            return rows, next((field for field, spelled in (rows.fields or {}).items() if spelled == inner), inner)
    return None


def meaning_of(known: SourceMap, entity: str, field: str) -> str:
    """Returns the key that a field refers to, or the field itself if it is no foreign key."""
    facts = known.entities.get(entity, EntityFacts())
    target = facts.fields.get(field, FieldFacts()).is_
    return target[0] if target and target != [NO_KEY] and field not in key_fields(facts) else f"{entity}.{field}"


def is_listed(known: SourceMap, entity: str) -> bool:
    """Returns whether some tool lists or searches an entity's rows."""
    returns = (rows for facts in known.tools.values() for rows in facts.returns or ())
    return any(rows.entity == entity and rows.covers in ("all", "matches") for rows in returns)


def rows_around(known: SourceMap, path: str, entity: str, key: str) -> Returns:
    """Returns a new `returns` entry for a key at `path`. It covers all if the entity has no other list."""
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


def _apply_output(merged: MergedMap, name: str, tool: ToolSchema, path: str, reference: str) -> None:
    """Makes a stated output a foreign key of the rows around it, or else adds rows of the entity that it identifies."""
    known, (source, entity, key) = merged.map, split(reference)
    if (path.endswith("[]") and not field_at(known, name, path)) or at_path(tool.output_schema, path) is None:
        return
    if found := field_at(known, name, path):
        rows, field = found
        if rows.entity in known.entities and reference != f"{rows.entity}.{field}" and (key or reference == NO_KEY):
            fields = merged.edit_entity(rows.entity).fields
            fields[field] = fields.get(field, FieldFacts()).model_copy(update={"is_": [reference]})
            merged.evidence["entities", rows.entity, "fields", field, "is"] = "stated"
    elif source is None and key and entity in known.entities:
        rows = rows_around(known, path, entity, key)
        merged.edit_tool(name).returns = [*(known.tools[name].returns or ()), rows]
        merged.edit_entity(entity).name = known.entities[entity].name or likely_names(tool, rows.at)
        merged.evidence["tools", name, "returns"] = "stated"


def _apply_passing(merged: MergedMap, passing: Passing) -> None:
    """Gives a parameter the key that it was seen to take, unless it already takes one that some tool lists."""
    known, path = merged.map, ("tools", passing.consumer, "parameters", passing.parameter, "is")
    found = field_at(known, passing.producer, passing.path or "")
    if not found or path in merged.origins or found[0].entity not in known.entities:
        return
    rows, field = found
    meaning = meaning_of(known, rows.entity, field)
    if field in key_fields(known.entities[rows.entity]) or meaning != f"{rows.entity}.{field}" or names_a_key(field):
        facts = merged.edit_tool(passing.consumer).parameters.setdefault(passing.parameter, ParameterFacts())
        if not any(is_listed(known, split(each)[1]) for each in facts.is_ or ()):
            facts.is_, merged.evidence[path] = [meaning], "probed"
            merged.doubts = [doubt for doubt in merged.doubts if doubt.path != path]


def _add_fields(
    merged: MergedMap, tools: Tools, name: str, returned: Returned, changed: set[FactPath], *, is_described: bool
) -> None:
    """Adds the fields that an entity's new rows show or its facts name, and records which rows lack them."""
    known, inferred = merged.map, merged.inferred.map
    new = [(tool, at) for tool, at in returned if _is_new(inferred, tool, _rows(known, tool, at))]
    given = [(tool, at) for tool, at in returned if ("tools", tool, "returns") in changed]
    is_merged = name in merged.merges.values()
    if not (is_described or new or given or is_merged):
        return

    def schema_of(tool: str, at: int) -> Json:
        tools.prefetch(each for each, _ in returned)
        return at_path(tools[tool].output_schema, _rows(known, tool, at).at) or {}

    entity, old = merged.edit_entity(name), inferred.entities.get(name, EntityFacts()).fields
    added = {
        field for tool, at in new for field in _add_schema_fields(merged, tool, at, schema_of(tool, at))
    } - old.keys()
    named = [*key_fields(entity), *name_fields(entity), entity.created, entity.updated, *entity.fields]
    for field in [each for each in named if each and each not in old] if is_described else ():
        leaves_there = (_leaf(_rows(known, *each), schema_of(*each), field) for each in returned)
        if leaf := next(filter(None, leaves_there), None):
            _add_field(entity, field, field_facts(field, leaf))
            added.add(field)
        elif field not in added:
            merged.guessed_fields.add((name, field))
            entity.fields.setdefault(field, FieldFacts())
    for each in returned:
        rows, checked = _rows(known, *each), {*old, *added} if is_merged or each in given or each in new else added
        if checked and schema_of(*each).get("properties") and not (each in given and rows.lacks is not None):
            lacks = _lacks(rows, schema_of(*each), entity, checked)
            if lacks != rows.lacks:
                merged.edit_tool(each[0])
                _rows(known, *each).lacks = lacks


def _rows(known: SourceMap, tool: str, at: int) -> Returns:
    return (known.tools[tool].returns or [])[at]


def _is_new(inferred: SourceMap, tool: str, rows: Returns) -> bool:
    """Returns whether inference did not know of these rows."""
    known = inferred.tools[tool].returns if tool in inferred.tools else None
    return not any(each.entity == rows.entity and each.at == rows.at for each in known or ())


def _add_schema_fields(merged: MergedMap, tool: str, at: int, schema: Json) -> Iterator[str]:
    """Adds and yields the fields of a schema. Rows that inference took for another entity keep their facts."""
    known, rows = merged.map, _rows(merged.map, tool, at)
    same = [each["entity"] for each in merged.inferred.get(("tools", tool, "returns")) or () if each["at"] == rows.at]
    former = known.entities[same[0]].fields if same and same[0] in known.entities else {}
    fields = {spelled: field for field, spelled in (rows.fields or {}).items()}
    for path, leaf in leaves(schema if schema.get("properties") else {}):
        if path.count(".") < _MAX_DEPTH:
            _add_field(known.entities[rows.entity], fields.get(path, path), former.get(path) or field_facts(path, leaf))
            yield fields.get(path, path)


def _add_field(entity: EntityFacts, field: str, facts: FieldFacts) -> None:
    own = entity.fields.get(field, FieldFacts())
    entity.fields[field] = facts.model_copy(update={key: value for key, value in own if value is not None})


def _leaf(rows: Returns, schema: Json, field: str) -> Json | None:
    found = at_path(schema, (rows.fields or {}).get(field, field))
    return None if not found or found.get("properties") or main_type(found) == "array" else found


def _lacks(rows: Returns, schema: Json, entity: EntityFacts, checked: set[str]) -> list[str] | None:
    lacks = list(rows.lacks or ())
    for field, facts in entity.fields.items():
        path = facts.last_segment_of or (rows.fields or {}).get(field, field)
        if field in checked and at_path(schema, path) is None and not is_lacking(lacks, field):
            lacks.append(field)
    return lacks or None


def _add_pushdown(merged: MergedMap, tools: Tools, facts: list[FactPath], changed: set[FactPath]) -> None:
    """Infers the paging, filters and sorts of lists that inference did not know as such. No fact is overwritten."""
    known = merged.map
    entities = {path[1] for path in facts if path[0] == "entities" and key_of(path) not in _NOT_FOR_PUSHDOWN}
    entities |= set(merged.merges.values())
    returning = {name: own for name, own in known.tools.items() if own.returns and name in tools}
    tools.prefetch(name for name, own in returning.items() if own.effect == "read")
    names, lists = [], []
    for name, own in returning.items():
        is_new = ("tools", name, "returns") in changed or own.effect == "read" != tools[name].effect
        if is_new or any(rows.entity in entities for rows in own.returns or ()):
            names.append(name)
            if is_new or any(rows.covers in ("all", "matches") for rows in own.returns or ()):
                lists.append(name)
    tools.prefetch(lists)
    returned = {rows.entity for name in names for rows in known.tools[name].returns or ()} & known.entities.keys()
    trial = Knowledge()
    trial.map.entities = {name: merged.edit_entity(name) for name in returned}
    trial.map.tools = {name: _copied(known.tools[name]) for name in names}
    read = [
        tools[name].model_copy(update={"name": name, "effect": known.tools[name].effect or tools[name].effect})
        for name in lists
    ]
    add_paging(read, trial)
    add_parameters(read, trial)
    for name, found in trial.map.tools.items():
        pairs = zip(known.tools[name].returns or (), found.returns or (), strict=True)
        # Of the rows only `lacks` is taken over, since a filter may test a field that no row shows.
        found.returns = [rows.model_copy(update={"lacks": tried.lacks}) for rows, tried in pairs]
        known.tools[name] = found
    merged.doubts += [doubt for doubt in trial.doubts if doubt.path[-1] == "paging" and doubt not in merged.doubts]


def _copied(facts: ToolFacts) -> ToolFacts:
    """Returns a deep copy, several times faster than pydantic's own."""
    return ToolFacts.model_validate(facts.model_dump(exclude_none=True))


def _propagate_foreign_key(merged: MergedMap, tools: Tools, entity: str, field: str, returned: Returned) -> None:
    """Gives a field's stated key to each parameter that sets or filters that field."""
    known, facts = merged.map, merged.map.entities.get(entity)
    if facts is None or field not in facts.fields or field in key_fields(facts):
        return
    names = {name for name, at in returned if _rows(known, name, at).covers != "some"}
    names |= {name for name, head in tools.headers.items() if merged.renamed(head.resource) == entity}
    tools.prefetch(names)
    for name in filter(names.__contains__, known.tools):
        parameters, inputs = known.tools[name].parameters.items(), tools[name].metadata.api_contract.consumes
        places = [place for place, each in parameters if each.filters == field and each.op in (None, "eq", "in")]
        places += [each.name for each in inputs if each.location != "path" and each.name == field.removesuffix("[]")]
        for place in places:
            if (path := ("tools", name, "parameters", place, "is")) not in merged.origins:
                merged.edit_tool(name).parameters.setdefault(place, ParameterFacts()).is_ = facts.fields[field].is_
                merged.doubts = [doubt for doubt in merged.doubts if doubt.path != path]


def _correct_filter(merged: MergedMap, tool: str, place: str) -> None:
    """Moves or drops the inferred filter of a parameter that now takes another key, so that no wrong value is sent."""
    facts, path = merged.map.tools[tool], ("tools", tool, "parameters", place, "filters")
    keys, field = facts.parameters[place].is_ or [], facts.parameters[place].filters
    if not field or keys == [NO_KEY] or merged.is_overridden(path):
        return
    for entity in (rows.entity for rows in facts.returns or () if rows.entity in merged.map.entities):
        held = meaning_of(merged.map, entity, field)  # the key that the filtered field holds
        is_own_key = field in key_fields(merged.map.entities[entity])
        siblings = [split(key)[2] for key in keys if split(key)[:2] == split(held)[:2]]
        if held not in keys and (is_own_key or (siblings and held != f"{entity}.{field}")):
            merged.edit_tool(tool).parameters[place].filters = siblings[0] if is_own_key and siblings else None


def _drop_self_references(merged: MergedMap, entity: str) -> None:
    """A field that is stated to be a key identifies its own row, so it is no foreign key to another of the entity."""
    facts = merged.map.entities[entity]
    for field in facts.fields.keys() & (key for key in facts.key or () if isinstance(key, str)):
        is_inferred = not merged.is_overridden(("entities", entity, "fields", field, "is"))
        if is_inferred and any(split(key)[:2] == (None, entity) for key in facts.fields[field].is_ or ()):
            merged.edit_entity(entity).fields[field] = facts.fields[field].model_copy(update={"is_": None})
