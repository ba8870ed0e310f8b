"""The fact that would give a find a route, for each way in which a list falls short."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.signatures import Key
from toolpath_cypher.errors import map_advice
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FactPath


class Shortfall(IntEnum):
    """Why a list is no route. The earlier a member, the likelier it is that one fact would make a route."""

    UNCALLABLE = auto()
    OF_ONE_PARENT = auto()
    LACKS_FIELD = auto()
    PARENT_UNLISTED = auto()
    PARTIAL = auto()
    NAMED = auto()
    ABSENT = auto()


@dataclass(frozen=True)
class MissingFact:
    """If the `condition` holds, the `guess` is the fact at `path`. Its words in capitals are to be filled in."""

    entity: str
    shortfall: Shortfall
    problem: str
    condition: str
    path: FactPath
    guess: Any


def unsound(entity: Entity, access: AccessPath) -> MissingFact:
    """Returns the fact that would make a route of a list that may write, covers only some, or has a name."""
    tool = access.signature.name
    if access.returns.covers != "some" and not access.name:
        path = ("tools", tool, "effect")
        return MissingFact(entity.key, Shortfall.UNCALLABLE, f"{tool} may write.", "If it only reads", path, "read")
    is_partial = access.returns.covers == "some"
    shortfall = Shortfall.PARTIAL if is_partial else Shortfall.NAMED
    problem = f"{tool} covers only some." if is_partial else f'{tool} serves only `"as": "{access.name}"`.'
    return MissingFact(entity.key, shortfall, problem, f"If {tool} has them all", *_restated(access))


def only_searches(entity: Entity, access: AccessPath, *, by_name: bool) -> MissingFact:
    tool, parameters = access.signature.name, access.signature.parameters
    if not by_name:
        problem = f"{tool} serves only a `search`, or a `name` that it searches in."
        return MissingFact(entity.key, Shortfall.NAMED, problem, f"If {tool} also lists them all", *_restated(access))
    place = next((place for place, facts in parameters.items() if facts.searches), "PARAMETER")
    problem, condition = f"{tool} serves a `search`, but no `name`.", f"If it looks in {', '.join(entity.name_fields)}"
    path = ("tools", tool, "parameters", place, "searches")
    return MissingFact(entity.key, Shortfall.LACKS_FIELD, problem, condition, path, entity.name_fields)


def requires_value(entity: Entity, access: AccessPath, place: str) -> MissingFact:
    tool, name = access.signature.name, access.signature.facts(place).filters or place
    problem, path = f"{tool} requires `{name}`. Give it in `where`.", ("tools", tool, "parameters", place, "value")
    return MissingFact(entity.key, Shortfall.UNCALLABLE, problem, "If one value always serves", path, "VALUE")


def lacks_field(entity: Entity, access: AccessPath, key: Key) -> MissingFact:
    """Returns the fact for a list whose rows lack one of their own fields, or a parent's key."""
    problem = f"The rows of {access.signature.name} lack {key}."
    if key.entity != entity.key:
        path, guess = ("entities", entity.name, "fields", "PATH", "is"), [f"{key.entity}.{key.field}"]
        return MissingFact(entity.key, Shortfall.LACKS_FIELD, problem, f"If a field holds {key}", path, guess)
    lacks = [each for each in access.returns.lacks or () if each != key.field] or None
    fact = _restated(access, fields={key.field: "PATH"}, lacks=lacks)
    return MissingFact(entity.key, Shortfall.LACKS_FIELD, problem, f"If they spell `{key.field}` otherwise", *fact)


def of_one_parent(entity: Entity, access: AccessPath, parent: str) -> MissingFact:
    tool, name = access.signature.name, short(parent)
    problem = f"{tool} lists the {entity.name} rows of one {name}. Name it under `of` in the find for {entity.name}."
    path, guess = ("entities", entity.name, "belongs_to"), parent.removeprefix(f"{entity.source}/")
    condition = f"If each {entity.name} has one {name}"
    return MissingFact(entity.key, Shortfall.OF_ONE_PARENT, problem, condition, path, guess)


def unlisted(entity: str, undescribed: str | None) -> MissingFact:
    """Returns the fact for an entity with no list. `undescribed` is a tool about it that has no result schema."""
    rows = [{"entity": short(entity), "at": "PATH[]", "covers": "all"}]
    join = "`parameters: {NAME: {is: SOURCE/ENTITY.KEY}}`"
    problem = "No read lists them. " + map_advice(f"If the key is another entity's, state {join}.")
    if undescribed:
        problem = f"{undescribed} may list them, but its result is not described. {map_advice('Probe it.')}"
    path = ("tools", undescribed or "TOOL", "returns")
    return MissingFact(entity, Shortfall.ABSENT, problem, f"If {undescribed or 'a tool'} lists them", path, rows)


def _restated(access: AccessPath, **changes: Any) -> tuple[FactPath, list[Json]]:
    """Returns a tool's whole `returns`, as it must be stated, with these rows changed: by default, to cover all."""
    rows, signature = access.returns, access.signature
    changed = rows.model_copy(update=changes or {"covers": "all", "as_": None})
    returns = signature.tool.metadata.facts.returns or ()
    others = [each for each in returns if (each.entity, each.at) != (rows.entity, rows.at)]
    return ("tools", signature.name, "returns"), [each.model_dump(exclude_none=True) for each in (changed, *others)]
