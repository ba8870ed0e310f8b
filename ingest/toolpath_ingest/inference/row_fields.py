"""Which of an entity's fields each tool's rows lack, and which they spell otherwise."""

import re

from toolpath_ingest.inference.identifiers import own_id
from toolpath_ingest.inference.listings import Listing
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import EntityFacts
from toolpath_ingest.text.words import canonical, words


def add_spellings(listings: list[Listing], entities: dict[str, EntityFacts]) -> None:
    """Say which of its entity's fields each listing's rows lack, and which they spell otherwise."""
    last: dict[tuple[str, frozenset[str]], Listing] = {}
    for each in listings:
        same = last.setdefault((each.entity.name, each.rows.shape), each)
        if same is not each and same.rows.schema["properties"] == each.rows.schema["properties"]:
            fields, lacks = same.returns.fields, same.returns.lacks
            each.returns.fields, each.returns.lacks = fields and dict(fields), lacks and list(lacks)
        else:
            _add_spellings(each, entities[each.entity.name])


def _add_spellings(listing: Listing, facts: EntityFacts) -> None:
    entity, rows = listing.entity, listing.rows
    spelled: dict[str, str] = {}
    lacks: dict[str, None] = {}
    shown, own = rows.schema["properties"], own_id(entity)
    for path, field in facts.fields.items():
        if path in shown or field.last_segment_of or not (missing := _missing(rows.schema, path)):
            continue
        other = rows.members.get(canonical(path), ("",))[0]
        other = other if (other and words(other) == words(path)) or path in (facts.name or ()) else ""
        if path == own or (path in entity.declared and split_key(path)[1] == "id"):
            other = rows.id_path(*entity.words.values()) or ""
        if other and "." not in other + path and (other not in facts.fields or (path == own and split_key(other)[0])):
            spelled[path] = other
        else:
            lacks[missing] = None
    listing.returns.fields, listing.returns.lacks = spelled or None, list(lacks) or None


def keep_listed_names(listings: list[Listing], entities: dict[str, EntityFacts]) -> None:
    """A name that no list shows would cost a read of each row, so it serves only where there is no other."""
    shown: dict[str, set[str]] = {}
    for each in listings:
        for name in entities[each.entity.name].name or () if each.returns.covers in ("all", "matches") else ():
            paths = [
                path for path in re.findall(r"\{(.+?)\}", name) or [name] if path not in (each.returns.fields or ())
            ]
            if not any(_missing(each.rows.schema, path) for path in paths):
                shown.setdefault(each.entity.name, set()).add(name)
    for entity, names in shown.items():
        entities[entity].name = [name for name in entities[entity].name or () if name in names]


def _missing(schema: Json, path: str) -> str | None:
    """The start of a path, up to the first member that the schema lacks. An object of unknown shape lacks none."""
    at = 0
    while members := schema.get("properties"):
        if path[at:].removesuffix("[]") in members:  # a name may hold a dot
            return None
        step = path[at:].partition(".")[0]
        if (name := step.replace("[]", "")) not in members:
            return path[: at + len(name)] if "." in path[at:] else path
        schema, at = members[name], at + len(step) + 1
        while "items" in schema:
            schema = schema["items"]
    return None
