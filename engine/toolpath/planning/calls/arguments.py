"""One call's arguments while it is being planned."""

from collections.abc import Iterator
from typing import Any

from toolpath.planning.binding.bound import Projection
from toolpath.planning.parameters import formatted, with_stated_value
from toolpath.planning.routing.route import Route
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import Place, path_of


class Arguments:
    """A place is a position in the arguments, such as `("items", 0, "sku")`. A find there is pending until routed."""

    def __init__(self, entities: EntityMap, signature: Signature, written: Json, finds: set[Place]) -> None:
        self.entities = entities
        self.signature = signature
        self.schema = signature.tool.parameters
        self.sources: dict[Place, Source] = {(name,): Constant(value) for name, value in written.items()}  # as sent
        self.values: dict[Place, Source] = dict(_scalars(written, (), finds))  # each single value, unformatted
        self.finds: dict[Place, Projection] = {}

    def set(self, name: str, source: Source) -> None:
        self.sources[name,] = self.values[name,] = source

    def set_from(self, place: Place, route: Route, key: Key) -> None:
        self.values[place] = route[key]
        self.sources[place] = formatted(route[key], self.signature, path_of(place))

    def lacking(self) -> list[str]:
        """Returns the parameters that the schema or the map requires, and that have no source yet."""
        signature = self.signature
        stated = [name for name, each in signature.parameters.items() if each.required]
        if signature.effect == "read":  # a caller may mean the default project, which a lookup may not
            stated = [name for name in stated if name not in signature.keys]
        names = dict.fromkeys([*self.schema.get("required", ()), *stated, *with_stated_value(signature.tool)])
        present = {place[0] for place in self.sources}
        return [name for name in names if name not in present and name in self.schema["properties"]]

    def keys_at(self, place: Place) -> tuple[Key, ...]:
        return self.signature.keys.get(path_of(place), ())

    def location(self, place: Place) -> str | None:
        return self.signature.location(path_of(place))

    def is_in_path(self, place: Place) -> bool:
        return self.location(place) == "path"

    def is_present(self, place: Place) -> bool:
        return place in self.values or place in self.finds

    def is_pending(self, place: Place) -> bool:
        return place in self.finds and place not in self.values

    def has_find_for(self, place: Place, entity: str) -> bool:
        return place in self.finds and self.finds[place].bound.entity.key == entity


def _scalars(value: Any, place: Place, finds: set[Place]) -> Iterator[tuple[Place, Source]]:
    if isinstance(value, dict) and place not in finds:
        for key, member in value.items():
            yield from _scalars(member, (*place, key), finds)
    elif isinstance(value, list):
        for at, member in enumerate(value):
            yield from _scalars(member, (*place, at), finds) if isinstance(member, dict) else ()
    elif place not in finds and value is not None:
        yield place, Constant(value)
