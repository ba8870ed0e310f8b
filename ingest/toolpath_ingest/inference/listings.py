"""Finds the entities in each tool's result, and the fields that its rows lack or spell differently."""

import re
from dataclasses import dataclass

from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.fields import sole_name
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.inference.rows import RowSet, members_in
from toolpath_ingest.model import Json
from toolpath_ingest.model.graphql import reaching
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.words import canonical, nouns, words


@dataclass(eq=False)
class Listing:
    """One `Returns` with its route and rows. `doubt` is the reason why it may not cover all."""

    route: Endpoint
    rows: RowSet
    entity: EntityDraft
    returns: Returns
    doubt: str | None = None

    @property
    def holder(self) -> RowSet | None:
        """The single row in which this list is embedded, if any."""
        others = (each for each in self.route.rows if each.is_main and each is not self.rows)
        return next((each for each in others if not each.many or self.route.at_item), None)


def listings_in(route: Endpoint, entities: EntityIndex) -> list[Listing]:
    """Returns a tool's listings. Each covers `some` until its coverage is worked out."""
    found = []
    for rows in route.rows:
        if mixed := _mixed_listings(route, rows, entities):
            found += mixed
        elif (entity := entities.of_rows.get(rows)) and rows.at.count("[]") < 2 + (route.at_item and not rows.is_main):
            given = reaching(route.tool, rows.at) or (None if rows.is_main else _selector(route, entity))
            returns = Returns(entity=entity.name, at=rows.at, given=given, when=_own_type(rows, entity))
            found.append(Listing(route, rows, entity, returns))
    return found


def _mixed_listings(route: Endpoint, rows: RowSet, entities: EntityIndex) -> list[Listing]:
    """Returns a listing for each entity in a mixed list, where a discriminator or an argument tells them apart."""
    known = entities.of_rows.get(rows)
    is_addressed = bool(known and known.home and known.home.picks)
    (path, values), choices = rows.kinds, _type_choices(route)
    # A list of files may hold folders too, while a comment's `type` may only say what it is on.
    is_among = known is not None and rows.many and any(known.has_name(nouns(value)) for value in values)
    if not route.reads or (is_addressed and not is_among):
        return []
    is_general = not is_addressed and (known is None or not known.has_name(route.collection.noun))
    for kinds in [values, *(choices.values() if is_general and rows.is_main else ())]:
        called = {kind: entities.by_name(nouns(kind), route.collection) for kind in kinds}
        named = {kind: found[0] for kind, found in called.items() if len(found) == 1 and (is_among or found != [known])}
        if is_among and len(named) < len(kinds):  # beside kinds of its own, those that have no other list
            named = {kind: each for kind, each in named.items() if each is known or not each.is_listed}
        if len(named) < max(2, len(kinds) / 2 if is_general or is_among else len(kinds)):
            continue
        parameter = next((name for name, offered in choices.items() if named.keys() <= {*offered}), None)
        found = []
        for kind, entity in named.items():
            own = [kind, *(each for each in kinds if each not in named and is_among and entity is known)]
            when = {path: own if own[1:] else kind} if kind in values else None
            given = parameter and not own[1:] and _given(route, parameter, kind)
            returns = Returns(entity=entity.name, at=rows.at, when=when, given=given or None)
            found.append(Listing(route, rows, entity, returns))
        return found
    return []


def _own_type(rows: RowSet, entity: EntityDraft) -> Json | None:
    """Returns the test for an entity's rows in a FHIR bundle, which may also hold warnings and included rows."""
    path, values = rows.kinds if rows.at.endswith("entry[].resource") else ("", [])
    return next(({path: value} for value in values if entity.has_name(nouns(value))), None)


def _selector(route: Endpoint, entity: EntityDraft) -> Json | None:
    """Returns the argument that selects this entity in a search with one list for each entity."""
    kinds = ((name, kind) for name, offered in _type_choices(route).items() for kind in offered)
    return next((_given(route, name, kind) for name, kind in kinds if entity.has_name(nouns(kind))), None)


def _type_choices(route: Endpoint) -> dict[str, list[str]]:
    """Returns the enum values of each parameter such as `type`."""
    return {
        name: [value for value in schema.get("items", schema).get("enum", ()) if isinstance(value, str)]
        for name, schema in route.tool.inputs.items()
        if nouns(name)[-1:] in (("type",), ("kind",), ("entity",))
    }


def _given(route: Endpoint, name: str, kind: str) -> Json:
    return {name: [kind] if "items" in route.tool.inputs[name] else kind}


def add_spellings(listing: Listing, facts: EntityFacts) -> None:
    """Sets the `lacks` and `fields` of a listing, by comparing its rows with its entity's fields."""
    entity, rows = listing.entity, listing.rows
    spelled: dict[str, str] = {}
    lacks: dict[str, None] = {}
    shown, own = rows.schema["properties"], entity.own_id
    for path, field in facts.fields.items():
        if path in shown and (field.is_ or (path,) in entity.keys) and "properties" in shown[path]:
            # Other rows have a key here, and these embed the row that it refers to.
            inner = members_in(shown[path]).get(canonical(leaf_of(field.is_[0])) if field.is_ else "id")
            if inner:
                spelled[path] = f"{path}.{inner[0]}"
            else:
                lacks[path] = None
        if path in shown or field.last_segment_of or not (missing := _missing_prefix(rows.schema, path)):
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
    """Keeps only the name fields that an entity's own lists show, else its reads, else other lists.

    A name that no list shows costs one read for each row, so a listed field such as `table_name` is preferred.
    """
    whole = [each for each in listings if each.returns.covers == "all" and not each.returns.as_]
    at_home = {each.entity for each in whole if each.route.collection is each.entity.home}
    shown: dict[str, dict[int, set[str]]] = {}
    for each in listings:
        facts, returns = entities[each.entity.name], each.returns
        is_list = returns.covers in ("all", "matches") and each.rows.is_main
        if is_list or (returns.covers == "one" and each.route.reads):
            names = {name for name in facts.name or () if _shows(each, name)}
            is_aside = bool(returns.as_) or not each.entity.has_name(each.route.collection.noun)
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
    return not any(_missing_prefix(listing.rows.schema, path) for path in paths)


def _missing_prefix(schema: Json, path: str) -> str | None:
    """Returns a path up to the first member that the schema lacks, or None. An undescribed object lacks none."""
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
