"""An entity's fields, with their types and foreign keys, and the fields that name and date a row."""

from itertools import islice

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entity
from toolpath_ingest.inference.foreign_keys import Reference, References
from toolpath_ingest.inference.identifiers import has_resource_name, key_field
from toolpath_ingest.inference.names import name_words, split_key
from toolpath_ingest.inference.rows import Rows, leaves
from toolpath_ingest.inference.slots import Slot
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import EntityFacts, FieldFacts, FieldType
from toolpath_ingest.model.paths import join
from toolpath_ingest.text.words import canonical, nouns

MOST_FIELDS = 150
_MOST_LEVELS = 2  # of objects around a foreign key
_TYPES: dict[str | None, FieldType] = {
    "string": "string",
    "number": "number",
    "integer": "integer",
    "boolean": "boolean",
}


def described(entity: Entity, wanted: set[str]) -> EntityFacts:
    """An entity's fields and their roles. The `wanted` fields are there however many others it has."""
    found: dict[str, Json] = {}
    for rows in entity.samples:
        for path, schema in islice(leaves(rows.schema), MOST_FIELDS):
            if path not in found and not _is_respelled(path, entity):
                found[path] = schema
    holders = {path[:at] for path in found for at, mark in enumerate(path) if mark in ".["}
    paths = sorted((path for path in found if path not in holders), key=_depth)[:MOST_FIELDS]
    fields = {path: _field(path, found[path]) for path in paths}
    for path in sorted(wanted - fields.keys()):
        fields[path] = _field(path, found.get(path) or entity.declared.get(path, {}))
    for path, source in entity.derived.items():
        fields[path] = FieldFacts(type="string", last_segment_of=source)
        fields.setdefault(source, FieldFacts(type="string"))
    created, updated = _dated(fields, lexicon.CREATED), _dated(fields, lexicon.UPDATED)
    return EntityFacts(name=_names(entity, fields) or None, created=created, updated=updated, fields=fields)


def foreign_keys(entity: Entity, references: References) -> dict[str, Reference]:
    """What each field refers to. An embedded row refers by one key, and its other fields are not followed."""
    found: dict[str, Reference] = {}
    own = {key[0] for key in entity.keys if len(key) == 1}
    seen: set[str] = set()

    def walk(schema: Json, within: Slot | None, level: int) -> None:
        members = schema.get("properties", {})
        for name, child in members.items():
            path = join(within.place if within else "", name) + "[]" * ("items" in child)
            if path in seen:
                continue
            inner = child.get("items", child)
            slot = Slot(
                path, name, inner, child.get("description") or inner.get("description", ""), False, members, within
            )
            is_wrapper = name.lower() in lexicon.WRAPPERS or canonical(name) in ("data", "node", "edge")
            if "properties" in inner:
                if not is_wrapper and (keys := _embedded_keys(slot, entity, references)):
                    found.update(keys)
                    seen.add(path)
                elif is_wrapper or level < _MOST_LEVELS:
                    walk(inner, slot, level + (not is_wrapper))
                continue
            seen.add(path)
            named, kind = split_key(name)
            if (named or (within and kind == "id" and level)) and (
                reference := references.of(slot, entity, entity.home)
            ):
                target, key = reference.targets[0]
                is_itself = target is entity and (path in own or key == path or entity.is_called(named) or not named)
                is_copy = kind == "name" and (key,) not in target.keys
                if not is_itself and not is_copy:
                    found[path] = reference

    for rows in entity.samples:
        walk(rows.schema, None, 0)
    return found


def _embedded_keys(slot: Slot, owner: Entity, references: References) -> dict[str, Reference]:
    members = Rows("", slot.schema).members
    is_link = "reference" in members and len(members) <= 6  # FHIR: `{"reference": "Patient/7"}`
    if (
        not is_link
        and members.keys().isdisjoint(lexicon.KEY_WORDS)
        and not any(name.endswith("id") for name in members)
    ):
        return {}
    entity = references.embedded(slot, owner, owner.home)
    if entity is None or (entity is owner and owner.is_called(name_words(slot.name))):
        return {}
    if is_link and (key := key_field(entity, "id")):
        owner.derived[f"{slot.place}.id"] = f"{slot.place}.{members['reference'][0]}"
        return {f"{slot.place}.id": Reference([(entity, key)])}
    found: dict[str, Reference] = {}
    for (key, *rest), _ in entity.keys.most_common():
        member = members.get(canonical(key.rpartition(".")[2]))
        member = member or (members.get("id") if key == key_field(entity, "id") else None)
        if member and not rest:
            path = f"{slot.place}.{member[0]}"
            if not found or any(path in each for each in owner.keys):
                found[path] = Reference([(entity, key)])
    return found


def _is_respelled(path: str, entity: Entity) -> bool:
    """`ID` in one tool's rows is the `id` of the others'."""
    return (
        "." not in path
        and entity.members.get(canonical(path), (path,))[0] not in (path, path.removesuffix("[]"))
        and (
            "." not in entity.members[canonical(path)][0]
            and path.casefold().replace("_", "") == entity.members[canonical(path)][0].casefold().replace("_", "")
        )
    )


def _depth(path: str) -> int:
    return path.count(".") - (path.partition(".")[0].lower() in lexicon.WRAPPERS and "." in path)


def _field(path: str, schema: Json) -> FieldFacts:
    said, declared = nouns(path.rpartition(".")[2]) or ("",), schema.get("type")
    kind, described = main_type(schema), schema.get("description", "").lower()
    facts = FieldFacts(type=_TYPES.get(kind))
    if isinstance(declared, list) and "null" in declared:
        facts.nullable = True
    if kind == "object" and (schema.get("additionalProperties") or "title" not in schema):
        facts.open = True
    elif values := [value for value in schema.get("enum", ()) if value is not None]:
        facts.values = values
        spelled = {str(value).lower(): value for value in values}
        scale = next((each for each in lexicon.SCALES if spelled.keys() <= {*each} and len(values) > 1), ())
        if scale and not {"normal", "medium"} <= spelled.keys():
            facts.order = [spelled[word] for word in scale if word in spelled]
    elif kind != "boolean" and _is_time(said, kind, schema.get("format"), described):
        facts.type = "time"
        if kind in ("integer", "number"):
            is_ms = "millis" in described or said[-1] in ("ms", "milli")
            is_s = "second" in described or "unix" in described or schema.get("format") == "unix-time"
            facts.unit = "ms" if is_ms else "s" if is_s else None
    elif kind == "string" and said[-1] in ("version", "semver"):
        facts.type = "version"
    return facts


def _is_time(said: tuple[str, ...], kind: str | None, form: str | None, described: str) -> bool:
    if form in ("date", "date-time", "unix-time") or "epoch" in described or "unix time" in described:
        return True
    if said[-1] in ("at", "timestamp", "date", "datetime") and (
        said[-1] != "at" or said[0] != "start" or kind == "string"
    ):
        return said != ("up", "to", "date")
    is_event = not (lexicon.CREATED | lexicon.UPDATED).isdisjoint(said)
    if kind == "string" and (said[0] == "date" or (said[-1] == "on" and said[0].endswith(("ed", "due")))):
        return said[-1] not in ("format", "type", "range")
    return is_event and (
        said[-1] in lexicon.TIME_WORDS
        or (said[-1] in ("created", "updated", "modified") and said[0] in (said[-1], "last", "time"))
    )


def _dated(fields: dict[str, FieldFacts], events: frozenset[str]) -> str | None:
    """The field that says when a row was made, or changed."""
    for path, facts in fields.items():
        if facts.type == "time" and (_depth(path) == 0 or path.startswith("meta.")):
            said = set(nouns(path.rpartition(".")[2])) - lexicon.TIME_WORDS - {"last", "ms"}
            if said and said <= events:
                return path
    return None


def _names(entity: Entity, fields: dict[str, FieldFacts]) -> list[str]:
    def present(*names: str) -> list[str]:
        found = [entity.members[name][0] for name in names if name in entity.members]
        paths = [each for path in found for each in (path, f"{path}[]", f"{path}[].text", f"{path}.formatted")]
        return [
            path
            for path in paths
            if path in fields
            and fields[path].type in ("string", None)
            and not fields[path].values
            and not fields[path].open
        ]

    own = [word + end for word in (*entity.words, entity.noun[-1]) for end in ("name", "title")]
    found = present(*lexicon.NAMES, *own)
    if has_resource_name(entity):
        found = [path for path in found if path != "name"]
    found += [f"{{{parts[0]}}} {{{parts[1]}}}" for pair in lexicon.NAME_PARTS if len(parts := present(*pair)) == 2][:1]
    if len(found) > 1 and any(
        canonical(path.rpartition(".")[2]) in ("email", "login", "username") or "{" in path for path in found
    ):
        found = [path for path in found if canonical(path.rpartition(".")[2]) != "title"]  # a person's job title
    is_a_party = len(found) != 1 or "mail" not in found[0].lower() or not present(*lexicon.LESSER_NAMES)
    return list(dict.fromkeys((found if is_a_party else []) or present(*lexicon.LESSER_NAMES)[:1]))
