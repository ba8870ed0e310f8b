"""Which entities each tool returns, and where in its result."""

from dataclasses import dataclass

from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.model import Json
from toolpath_ingest.model.graphql import reaching
from toolpath_ingest.model.map import Returns
from toolpath_ingest.text.words import nouns


@dataclass(eq=False)
class Listing:
    """One `Returns`, with what it was made from. `doubt` says why it is not claimed to cover all."""

    route: Endpoint
    rows: Rows
    entity: Entity
    returns: Returns
    doubt: str | None = None

    @property
    def holder(self) -> Rows | None:
        """The single row that this list is a part of."""
        return next(
            (
                each
                for each in self.route.rows
                if each.is_main and each is not self.rows and (not each.many or self.route.at_item)
            ),
            None,
        )


def listings_in(route: Endpoint, entities: Entities) -> list[Listing]:
    """Each covers `some`, until its coverage is worked out."""
    found = []
    for rows in route.rows:
        if mixed := _mixed(route, rows, entities):
            found += mixed
        elif (entity := entities.of_rows.get(rows)) and rows.at.count("[]") < 2 + (route.at_item and not rows.is_main):
            given = reaching(route.tool, rows.at) or (None if rows.is_main else _selector(route, entity))
            returns = Returns(entity=entity.name, at=rows.at, given=given, when=_own_type(rows, entity))
            found.append(Listing(route, rows, entity, returns))
    return found


def _mixed(route: Endpoint, rows: Rows, entities: Entities) -> list[Listing]:
    """A list of several entities, which a member of each row or an argument tells apart."""
    known = entities.of_rows.get(rows)
    is_addressed = bool(known and known.home and known.home.picks)
    (path, values), choices = rows.kinds, _type_choices(route)
    # A list of files may hold folders too, while a comment's `type` may only say what it is on.
    is_among = known is not None and rows.many and any(known.is_called(nouns(value)) for value in values)
    if not route.reads or (is_addressed and not is_among):
        return []
    is_general = not is_addressed and (known is None or not known.is_called(route.collection.noun))
    for kinds in [values, *(choices.values() if is_general and rows.is_main else ())]:
        called = {kind: entities.called(nouns(kind), route.collection) for kind in kinds}
        named = {
            kind: found[0] for kind, found in called.items() if len(found) == 1 and (is_among or found[0] is not known)
        }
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


def _own_type(rows: Rows, entity: Entity) -> Json | None:
    """Returns the test for an entity's rows in a FHIR bundle, which may also hold warnings and included rows."""
    path, values = rows.kinds if rows.at.endswith("entry[].resource") else ("", [])
    return next(({path: value} for value in values if entity.is_called(nouns(value))), None)


def _selector(route: Endpoint, entity: Entity) -> Json | None:
    """The argument that makes a search with a list for each entity fill this one."""
    kinds = ((name, kind) for name, offered in _type_choices(route).items() for kind in offered)
    return next((_given(route, name, kind) for name, kind in kinds if entity.is_called(nouns(kind))), None)


def _type_choices(route: Endpoint) -> dict[str, list[str]]:
    """The values of each parameter such as `type`."""
    return {
        name: [value for value in schema.get("items", schema).get("enum", ()) if isinstance(value, str)]
        for name, schema in route.tool.parameters["properties"].items()
        if nouns(name)[-1:] in (("type",), ("kind",), ("entity",))
    }


def _given(route: Endpoint, name: str, kind: str) -> Json:
    return {name: [kind] if "items" in route.tool.parameters["properties"][name] else kind}
