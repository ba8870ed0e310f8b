"""Infers an entity's fields: their types, their foreign keys, and which ones are its name and timestamps."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import islice, permutations

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import EntityDraft
from toolpath_ingest.inference.foreign_keys import KeyReference, References, is_wrapper
from toolpath_ingest.inference.names import is_person, name_words, split_key
from toolpath_ingest.inference.places import ValueSlot
from toolpath_ingest.inference.rows import attributes_of, is_scalar, members_in
from toolpath_ingest.jsonschema.keywords import NUMERIC_FORMATS
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import EntityFacts, FieldFacts
from toolpath_ingest.model.paths import join, leaf_of
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import canonical, nouns

MOST_FIELDS = 150
_STEP = re.compile(r"[.\[]")
_MOST_LEVELS = 2  # of objects around a foreign key
_TYPES = ("string", "number", "integer", "boolean")


def entity_facts(entity: EntityDraft, wanted: set[str]) -> EntityFacts:
    """Returns an entity's fields and their roles. The `wanted` paths are kept even past the limit on fields."""
    found: dict[str, Json] = {}
    for rows in entity.samples:
        for path, schema in islice(attributes_of(rows.schema), MOST_FIELDS):
            found.setdefault(path, schema)
    holders = {path[: mark.start()] for path in found for mark in _STEP.finditer(path)}
    values = (path for path in found if path not in holders or found[path].get("additionalProperties"))
    paths = sorted(values, key=_depth)[:MOST_FIELDS]
    fields = {path: field_facts(path, found[path]) for path in paths}
    for path in sorted(wanted - fields.keys()):
        fields[path] = field_facts(path, found.get(path) or entity.declared.get(path, {}))
    for path, source in entity.derived.items():
        fields[path] = FieldFacts(type="string", last_segment_of=source)
        fields.setdefault(source, FieldFacts(type="string"))
    _add_protobuf_defaults(fields)
    created, updated = _time_field(fields, lexicon.CREATED), _time_field(fields, lexicon.UPDATED)
    times = [path for path, each in fields.items() if each.type == "time" and not _depth(path)]
    if len(times) == 1 and canonical(leaf_of(times[0])) == "timestamp":
        created = times[0]
    return EntityFacts(name=_name_fields(entity, fields) or None, created=created, updated=updated, fields=fields)


def _add_protobuf_defaults(fields: dict[str, FieldFacts]) -> None:
    """Sets the zero values that protobuf's JSON omits, if an `_UNSPECIFIED` enum shows that a row is a message."""
    firsts = {path: each.values[0] for path, each in fields.items() if each.values}
    zeros = {path: value for path, value in firsts.items() if str(value).endswith("_UNSPECIFIED")}
    for path, each in fields.items() if zeros else ():
        if each.default is None and not (each.nullable or _STEP.search(path) or split_key(path)[1]):
            each.default = zeros.get(path, {"boolean": False, "integer": 0, "number": 0}.get(each.type or ""))


def foreign_keys(entity: EntityDraft, references: References) -> dict[str, KeyReference]:
    """Returns each foreign key by its path. An embedded row gives one key, and its other fields are skipped."""
    found: dict[str, KeyReference] = {}
    seen: set[str] = set()
    # A filter of the same name may describe a field that does not describe itself.
    tools = [route.tool for collection in entity.collections for route in collection.routes if route.reads]
    hints = {name: each.get("description", "") for tool in tools for name, each in tool.inputs.items()}

    def walk(schema: Json, parent: ValueSlot | None, level: int) -> None:
        members = schema.get("properties", {})
        for name, child in members.items():
            path = join(parent.place if parent else "", name) + "[]" * ("items" in child)
            inner = child.get("items", child)
            is_preview = "items" in child and not lexicon.SHORTENED.isdisjoint(nouns(name)[:-1])  # `sample_orders`
            if path in seen or is_preview:
                continue
            hint = "" if parent else hints.get(name, "")
            description = child.get("description") or inner.get("description") or hint
            slot = ValueSlot(path, name, inner, description, False, members, parent)
            if "properties" not in inner:
                seen.add(path)
                found.update(_plain_key(slot, entity, references))
            elif level <= _MOST_LEVELS and (keys := _embedded_keys(slot, entity, references)):
                seen.add(path)
                found.update(keys)
            elif level < _MOST_LEVELS or is_wrapper(name):
                walk(inner, slot, level + (not is_wrapper(name)))

    for rows in entity.samples:
        walk(rows.schema, None, 0)
    return found


def _plain_key(slot: ValueSlot, owner: EntityDraft, references: References) -> dict[str, KeyReference]:
    named, kind = split_key(slot.name)
    reference = references.of(slot, owner, owner.home) if named or (kind in ("id", "ref") and slot.parent) else None
    if reference is None or (slot.name.lower().endswith("ids") and slot.type == "string" and not slot.is_list):
        return {}  # one text with several keys joins no row
    entity, key = reference.targets[0]
    if reference.form and slot.parent:
        owner.derived[path := f"{slot.parent.place}.id"] = slot.place
        return {path: reference}
    if entity is owner and ((slot.place,) in owner.keys or key == slot.place or owner.has_name(named)):
        return {}
    if canonical(slot.name) in ("username", "login") and not slot.parent and not owner.shape.isdisjoint(lexicon.NAMES):
        return {}  # a row with a name has a handle of its own
    if kind in ("name", "username") and not entity.keys[key,]:
        return {}  # a copy, for display
    is_several = len({each for each, _ in reference.targets}) > 1
    if is_several and not reference.type_in:
        return {slot.place: replace(reference, doubt="nothing in a row says which entity it refers to")}
    return {slot.place: reference if is_several else replace(reference, targets=reference.targets[:1])}


def _embedded_keys(slot: ValueSlot, owner: EntityDraft, references: References) -> dict[str, KeyReference]:
    if is_wrapper(slot.name) and (slot.parent is None or slot.name.lower() in lexicon.WRAPPERS):
        return {}
    members = members_in(slot.schema)
    if "reference" in members or not any(name in lexicon.KEY_WORDS or name.endswith("id") for name in members):
        return {}
    holder = slot.parent if is_wrapper(slot.name) and slot.parent else slot
    entity = references.embedded(replace(holder, schema=slot.schema), owner, owner.home)
    if entity is None or (entity is owner and owner.has_name(name_words(slot.name))):
        return {}
    found: dict[str, KeyReference] = {}
    # The key of a child, such as an episode's number, says too little without its parent's.
    is_child = entity.home is not None and entity.home.parent is not None
    for key, *rest in sorted(entity.keys, key=lambda key: (is_child and key[0] != entity.own_id, -entity.keys[key])):
        member = members.get(canonical(key.rpartition(".")[2]))
        member = member or (members.get("id") if key == entity.key_field("id") else None)
        if member and not rest and is_scalar(member[1]):
            path = f"{slot.place}.{member[0]}"
            if not found or any(path in each for each in owner.keys):
                found[path] = KeyReference([(entity, key)])
    return found


@lru_cache(maxsize=16384)
def _depth(path: str) -> int:
    return path.count(".") - (path.partition(".")[0].lower() in lexicon.WRAPPERS and "." in path)


def field_facts(path: str, schema: Json) -> FieldFacts:
    """Returns what a field's name and schema say of its values."""
    tokens, declared, kind = nouns(path.rpartition(".")[2]) or ("",), schema.get("type"), main_type(schema)
    form, described = schema.get("format"), schema.get("description", "")
    facts: Json = {"type": kind if kind in _TYPES else None}
    if form == "email" or tokens in (("email",), ("email", "address")):
        facts["format"] = "email"
    if isinstance(declared, list) and "null" in declared:
        facts["nullable"] = True
    elif kind in _TYPES and isinstance(schema.get("default"), str if kind == "string" else int | float):
        facts["default"] = schema["default"]
    is_any_json = kind is None and tokens[-1] in ("data", "meta", "metadata", "payload", "attribute", "property")
    if is_any_json or (kind == "object" and (schema.get("additionalProperties") or "title" not in schema)):
        facts["open"] = True
    elif "enum" in schema and (values := [value for value in schema["enum"] if value is not None]):
        facts |= {"values": values, "order": _order_of(values)}
    elif kind != "boolean" and _is_time(tokens, kind, form, described):
        facts["type"] = "time"
        if kind in ("integer", "number"):
            is_ms = "millis" in described.lower() or tokens[-1] in ("ms", "milli")
            is_s = "second" in described.lower() or "unix" in described.lower() or form == "unix-time"
            facts["unit"] = "ms" if is_ms else "s" if is_s else None
    elif kind == "string" and form in NUMERIC_FORMATS and tokens[-1] not in lexicon.KEY_WORDS:
        facts["type"] = NUMERIC_FORMATS[form]
    elif kind == "string" and tokens[-1] in ("version", "semver"):
        facts["type"] = "version"
    return FieldFacts(**facts)


def _order_of(values: list[object]) -> list[object] | None:
    spelled = {str(value).lower(): value for value in values}
    scale = next((each for each in lexicon.SCALES if spelled.keys() <= {*each} and len(values) > 1), ())
    is_ambiguous = {"normal", "medium"} <= spelled.keys()
    return None if is_ambiguous else [spelled[word] for word in scale if word in spelled] or None


@lru_cache(maxsize=16384)
def _is_time(tokens: tuple[str, ...], kind: str | None, form: str | None, described: str) -> bool:
    if form in ("date", "date-time", "unix-time") or re.search("(?i)epoch|unix time", described):
        return True
    is_offset = (tokens[0], tokens[-1]) == ("start", "at") and kind != "string"
    if tokens[-1] in ("at", "timestamp", "date", "datetime") and not is_offset:
        return tokens != ("up", "to", "date")
    is_event = not (lexicon.CREATED | lexicon.UPDATED).isdisjoint(tokens)
    if kind == "string" and (tokens[0] == "date" or (tokens[-1] == "on" and tokens[0].endswith(("ed", "due")))):
        return tokens[-1] not in ("format", "type", "range")
    is_bare = tokens[-1] in ("created", "updated", "modified") and tokens[0] in (tokens[-1], "last", "time")
    return is_event and (tokens[-1] in lexicon.TIME_WORDS or is_bare)


def _time_field(fields: dict[str, FieldFacts], events: frozenset[str]) -> str | None:
    """Returns the top-level time field that is named after one of these events, such as `created`."""
    for path, facts in fields.items():
        if facts.type == "time" and (_depth(path) == 0 or path.startswith("meta.")):
            tokens = set(nouns(path.rpartition(".")[2])) - lexicon.TIME_WORDS - {"last", "ms"}
            if tokens and tokens <= events:
                return path
    return None


def sole_name(members: dict[str, tuple[str, Json]]) -> list[str]:
    """Returns a row's only member such as `callName`, unless it names a person or another row, as `ownerName` does."""
    texts = [path for path, schema in members.values() if main_type(schema) == "string" and not _depth(path)]
    named = {path: split_key(leaf_of(path)) for path in texts}
    stems = {path: noun for path, (noun, kind) in named.items() if kind == "name" and noun and not is_person(noun)}
    own = [path for path, noun in stems.items() if members.keys().isdisjoint(("".join(noun), "".join(noun) + "id"))]
    return own if len(stems) == 1 else []


def _name_fields(entity: EntityDraft, fields: dict[str, FieldFacts]) -> list[str]:
    """Returns the fields that name a row: its name or title, and for a person also the login and email."""
    holder = next((key[0].rpartition(".")[0] for key in entity.keys if "." in key[0] and _depth(key[0])), "")
    inner = members_in(entity.members.get(canonical(holder), ("", {}))[1])  # a member is called as its user is
    members = {name: f"{holder}.{path}" for name, (path, _) in inner.items() if len(entity.keys) == 1}
    members |= {name: path for name, (path, _) in entity.members.items()}
    for name in (*(word + "information" for word in entity.words), "snippet"):  # a volume's `volumeInfo.title`
        at, schema = entity.members.get(name, ("", {}))
        members = {each: f"{at}.{path}" for each, (path, _) in members_in(schema).items()} | members
    at, whole_name = entity.members.get("name", ("", {}))  # `{"name": {"first": "Ada", "last": "Byron"}}`
    for part in whole_name.get("properties", ()):
        members.setdefault(canonical(part).removesuffix("name") + "name", f"{at}.{part}")

    def present(*names: str) -> list[str]:
        found = [members[name] for name in names if name in members]
        paths = [each for path in found for each in (path, f"{path}[]", f"{path}[].text", f"{path}.formatted")]
        texts = [path for path in paths if path in fields and fields[path].type in ("string", None)]
        # An open `name` holds a translation for each language.
        return [path for path in texts if not fields[path].values and (path == "name" or not fields[path].open)]

    stems = (*entity.words, entity.noun[-1])
    own = present(*lexicon.NAMES, *(word + end for word in stems for end in ("name", "title")))
    own = [path for path in own if path != "name" or not entity.has_resource_name]
    whole = [f"{{{parts[0]}}} {{{parts[1]}}}" for pair in lexicon.NAME_PARTS if len(parts := present(*pair)) == 2][:1]
    contacts, headings = present(*lexicon.CONTACTS), present(*lexicon.HEADINGS)
    is_person_row = bool(whole) or entity.noun[-1] in lexicon.PEOPLE
    if not is_person_row and not entity.shape.isdisjoint(lexicon.SIGN_IN):
        contacts = [path for path in contacts if (path,) in entity.keys]  # the rest say as whom it signs in elsewhere
    is_contacted = is_person_row or (own and contacts and not headings)
    found = own + contacts + whole if is_contacted else own + headings
    lesser = present(*lexicon.LESSER_NAMES, *(entity.words if entity.is_listed else ()))
    lesser = [path for path in lesser if "[" not in path][:1]
    sole = [path for path in sole_name(entity.members) if path in present(*members)]
    # People call an invoice by its number, and programs by its key.
    numbers = present(*(word + "number" for word in (*entity.words, "")))[:1]
    numbers += [key[0] for key, _ in entity.keys.most_common(1) if numbers and len(key) == 1]
    if any(fields[path].open for path in own):  # translations vary, so the slug is the one stable name
        found += present("slug")
    return list(dict.fromkeys(found or lesser or contacts or sole or numbers))


def mark_unjoined_keys(entity: EntityFacts) -> None:
    """Gives fields such as `project_id` the format `key`, where their target is unknown."""
    for path, facts in entity.fields.items():
        thing, kind = split_key(path.rpartition(".")[2])
        if thing and kind in ("id", "ref") and facts.type in ("string", None) and not facts.is_:
            facts.format = facts.format or "key"


def key_link_table(name: str, entity: EntityFacts) -> None:
    """Gives a link table such as `article_tag` the compound key of both its foreign keys, since `tag_id` repeats."""
    joined = {path: each.is_[0] for path, each in entity.fields.items() if each.is_ and not _STEP.search(path)}
    targets = {target.partition(".")[0]: path for path, target in joined.items()}
    for first, second in permutations(targets, 2):
        if name == f"{first}_{second}" and entity.key == [targets[second]] and not entity.within:
            entity.key = [[targets[first], targets[second]]]
