"""Which of an entity's fields each tool's rows lack, and which they spell otherwise."""

import re

from toolpath_ingest.inference.fields import sole_name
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
    """Keep the names that an entity's best rows show: its own lists', else its reads', else other lists'.

    A name that no list shows costs a read of each row, so the list's own `table_name` serves before it.
    """
    whole = [each for each in listings if each.returns.covers == "all" and not each.returns.as_]
    at_home = {each.entity for each in whole if each.route.collection is each.entity.home}
    shown: dict[str, dict[int, set[str]]] = {}
    for each in listings:
        facts, returns = entities[each.entity.name], each.returns
        is_list = returns.covers in ("all", "matches") and each.rows.is_main
        if is_list or (returns.covers == "one" and each.route.reads):
            names = {name for name in facts.name or () if _shows(each, name)}
            is_aside = bool(returns.as_) or not each.entity.is_called(each.route.collection.noun)
            is_aside = is_aside or (each.entity in at_home and each.route.collection is not each.entity.home)
            rank = 2 * is_aside if is_list else 1
            if rank == 0 and not names:
                # An `account_name` may be another thing's, unless the row is known to have a name of its own.
                sole = [path for path in sole_name(each.rows.members) if path in facts.fields]
                names = {path for path in sole if facts.name or "_".join(split_key(path)[0]) not in entities}
            shown.setdefault(each.entity.name, {}).setdefault(rank, set()).update(names)
    for entity, ranks in shown.items():
        own, read, aside = (ranks.get(rank, set()) for rank in range(3))
        if names := own or (read & aside) or read or aside:
            entities[entity].name = [name for name in entities[entity].name or () if name in names] or sorted(names)


def _shows(listing: Listing, name: str) -> bool:
    paths = (path for path in re.findall(r"\{(.+?)\}", name) or [name] if path not in (listing.returns.fields or ()))
    return not any(_missing(listing.rows.schema, path) for path in paths)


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
