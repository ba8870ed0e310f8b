"""Gives one of the caller's calls a source for each find in it, and for each input that it lacks."""

from collections import Counter
from dataclasses import replace
from typing import Any

from toolpath.planning.lookups import Contract, Lookup, Need
from toolpath.planning.matching import kind_fit
from toolpath.planning.routes import Routes
from toolpath.planning.scopes import from_scope, sibling
from toolpath.planning.shape import shape_of
from toolpath.planning.sources import Ask, Flow, Node, Route, Scope, Source, Unbound, Value, Wish
from toolpath.query.call import Call
from toolpath.query.finds import Find, Place, finds_in, item_schema, properties_of, read_find, schema_at
from toolpath.query.items import Item
from toolpath.reading.vocabulary import is_comma_separated
from toolpath.weights.planning import NEXT_READING
from toolpath_cypher.errors import BindingError
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json

Earlier = list[tuple[Node, Scope]]  # the request's calls so far, each with its keys


class Arguments:
    def __init__(self, routes: Routes, contract: Contract, earlier: Earlier) -> None:
        self.scope: Scope = {}
        self._routes = routes
        self._contract = contract
        self._parameters = contract.tool.parameters
        self._earlier = earlier
        self._sources: dict[Place, Source] = {}
        self._twins = {key for key, count in Counter(_surest_keys(contract)).items() if count > 1}

    def bind(self, call: Call, *, is_guessed: bool = False) -> dict[Place, Source]:
        """With `is_guessed`, a find that cannot be bound is left out, unless it is the "it" of a write."""
        finds = [(place, read_find(written)) for place, written in finds_in(call.arguments, self._parameters)]
        for name, value in call.arguments.items():
            self._sources[name,] = Value(value, "prompt", "as written")
        for place, value in _scalars(call.arguments, (), {place for place, _ in finds}):
            self._settle(place, Value(value))
        for place, find in sorted(finds, key=lambda pair: self._turn(pair[0])):
            try:
                self._bind_find(place, find)
            except Unbound as failure:
                if is_guessed and not (find.refers_back and self._contract.tool.effect == "write"):
                    return self._bind_without(call, place)
                raise BindingError(f"{call.name}: the find for {_path(place)} cannot be bound. {failure}") from None
        for name in self._missing(call):
            self._sources[name,] = self._supplied(self._contract.need_at(name))
            self._settle((name,), self._sources[name,])
        return self._sources

    def _bind_without(self, call: Call, place: Place) -> dict[Place, Source]:
        self.scope, self._sources = {}, {}
        return self.bind(Call(name=call.name, arguments=_without(call.arguments, place)), is_guessed=True)

    def _turn(self, place: Place) -> tuple[int, int]:
        """Parents come before their children."""
        names = list(self._parameters["properties"])
        position = names.index(place[0]) if place[0] in names else len(names)
        return -1 if place[0] in self._contract.settings else len(self._need_at(place).scope), position

    def _need_at(self, place: Place) -> Need:
        return self._contract.need_at(_path(place))

    def _settle(self, place: Place, source: Source) -> None:
        """Where a tool takes a field twice, as a transfer takes accounts, neither is the call's scope."""
        need = self._need_at(place)
        if need.is_key and need.key not in self._twins and "[]" not in _path(place):
            self.scope[need.key] = source
        if setting := self._contract.settings.get(_path(place)):
            self.scope[setting] = source

    def _bind_find(self, place: Place, find: Find) -> None:
        place = self._key_inside(place, find)
        schema = schema_at(self._parameters, place)
        route = self._cheapest(find, place, schema)
        source = route.source
        takes_commas = main_type(schema) == "string" and is_comma_separated(schema)
        if takes_commas and isinstance(source, Flow) and source.is_several:
            source = source.with_last_item(replace(source.last_item or Item(), joins=True))
        self._sources[place] = source
        self._settle(place, source)
        self._keep_parents(self._need_at(place), route)

    def _key_inside(self, place: Place, find: Find) -> Place:
        """A find that stands for an object, as for `service: {id, type}`, gives the key inside it."""
        schema = schema_at(self._parameters, place)
        inner = item_schema(schema) or schema
        if not properties_of(inner) or find.get or ("anyOf" in inner and main_type(inner) != "object"):
            return place
        is_listed, members = inner is not schema, properties_of(inner)
        within: Place = (*place, 0) if is_listed else place
        keys = [name for name in members if self._need_at((*within, name)).is_key]
        keys += [name for name in members if name.lower() == "id"]
        if not keys:
            raise Unbound(f"It is an object with {', '.join(members)}. Put the find on one of them.")
        constants = {name: each["enum"][0] for name, each in members.items() if len(each.get("enum", ())) == 1}
        self._sources[place] = Value([constants] if is_listed else constants, "default", "as written")
        key = max(keys, key=lambda name: kind_fit(find.kind, self._need_at((*within, name)).entity))
        return (*within, key)

    def _cheapest(self, find: Find, place: Place, schema: Json) -> Route:
        """Each further reading of the same words starts at a higher cost."""
        routes: list[Route] = []
        failures: list[Unbound] = []
        for at, reading in enumerate(find.readings()):
            if routes and (reading.is_last_resort or min(route.cost for route in routes) < NEXT_READING * at):
                continue
            try:
                route = self._first_reading(replace(reading, is_last_resort=False), place, schema)
                routes.append(replace(route, cost=route.cost + NEXT_READING * at))
            except Unbound as failure:
                failures.append(failure)
        if not routes:
            raise failures[0]
        return min(routes, key=lambda route: route.cost)

    def _first_reading(self, find: Find, place: Place, schema: Json) -> Route:
        if find.refers_back:
            source = self._from_earlier(self._need_at(place), is_meant=True, take_all=find.is_several)
            if source is None:
                raise Unbound("No earlier call has such a thing.")
            return Route(source)
        failures = []
        for each in self._routes.kinds.readings(find, self._contract, _path(place), schema):
            wish = Wish(find, self._contract, each.need, dict(self.scope), must_say=each.must_say)
            try:
                return self._routes.bind(wish)
            except Unbound as failure:
                failures.append(failure)
        raise failures[0]

    def _keep_parents(self, need: Need, route: Route) -> None:
        """The call's open scopes come from the way to its find. Any other key on that way is not the call's."""
        in_path = {each.name for each in self._contract.tool.metadata.api_contract.consumes if each.location == "path"}
        for other in self._contract.needs:
            are_both_in_path = {other.parameter, need.parameter} <= in_path
            is_parent = other.field in need.scope or other.entity == need.entity or are_both_in_path
            is_open = other.key not in self.scope and other.key not in self._twins and other.key != need.key
            source = from_scope(other, route.scope) or sibling(route.source, other.field)
            if is_parent and is_open and source:
                self.scope[other.key] = source

    def _missing(self, call: Call) -> list[str]:
        """What the caller knows comes first, and then the children, since they bring their parents along."""
        required = self._parameters.get("required", ())
        names = [name for name in self._parameters["properties"] if name not in call.arguments]
        wanted = [name for name in names if name in required or name in self._contract.linked or self._is_given(name)]
        return sorted(wanted, key=lambda name: (self._is_given(name), self._turn((name,))), reverse=True)

    def _is_given(self, name: str) -> bool:
        return self._routes.inputs.given(self._contract, self._contract.need_at(name)) is not None

    def _supplied(self, need: Need) -> Source:
        inputs, contract = self._routes.inputs, self._contract
        if need.key not in self._twins and need.field and (source := from_scope(need, self.scope)):
            return source
        is_scope = need.parameter in contract.settings or any(need.field in other.scope for other in contract.needs)
        is_harmless = is_scope or contract.tool.effect == "read"
        if source := inputs.given(contract, need) or self._from_earlier(need, is_meant=is_harmless):
            return source
        if source := self._as_it_is(need) if need.is_key else self._beside_a_find(need):
            return source
        route = inputs.missing(contract, need, dict(self.scope), "one" if is_scope else "ask", ())
        self._keep_parents(need, route)
        if isinstance(route.source, Ask) and not is_scope:  # a question of its own, which no other call shares
            return replace(route.source, topic=f"{route.source.topic} {len(self._earlier)} {need.parameter}")
        return route.source

    def _as_it_is(self, need: Need) -> Flow | None:
        """An update that requires an order's `location_id` is not meant to move the order."""
        tool = self._contract.tool
        changed = [each for each in self._contract.needs if tool.operation.endswith(f"{{{each.parameter}}}")]
        if tool.metadata.ai_metadata.action != "update" or not changed or changed[0].entity == need.entity:
            return None
        source = self._sources.get((changed[0].parameter,))
        return sibling(source, need.field) if isinstance(source, Flow) and not source.is_several else None

    def _beside_a_find(self, need: Need) -> Source | None:
        """A longitude comes from the same result as its latitude."""
        plain = [source for place, source in self._sources.items() if not self._need_at(place).is_key]
        return next(filter(None, (sibling(source, need.field) for source in plain)), None)

    def _from_earlier(self, need: Need, *, is_meant: bool, take_all: bool = False) -> Source | None:
        """The thing of an earlier call. Unless it is known to be meant, a write takes only one that was just made."""
        if not need.is_key or need.key in self._twins:
            return None
        for node, scope in reversed(self._earlier):
            source = from_scope(need, scope) if is_meant else None
            if source := source or _from_result(node, need, is_meant=is_meant, take_all=take_all):
                parents = {key: each for key, each in scope.items() if key.partition("/")[2] in need.scope}
                self.scope = parents | self.scope
                return source
        return None


def _from_result(node: Node, need: Need, *, is_meant: bool, take_all: bool) -> Flow | None:
    tool = node.contract.tool
    for output in node.contract.outputs if tool.source == need.source else ():
        lookup = Lookup(node.contract, "produces", output.path, output.field, output.confidence, "")
        is_listed = "[]" in output.path
        may_take = is_meant or is_listed or tool.metadata.ai_metadata.action == "create"
        if output.field == need.field and may_take and not shape_of(lookup).is_inside_another:
            items = (Item(take="all") if take_all else Item(),) * is_listed
            whole = Item(take="all", is_itself=True) if node.is_repeated and not is_listed else None
            return Flow(node, output.path, items, whole, output.field, "an earlier call", output.confidence)
    return None


def _surest_keys(contract: Contract) -> list[str]:
    """Required parameters count alone, since an optional one is often another spelling of the same."""
    required = [need for need in contract.needs if need.required and need.is_key]
    return [need.key for need in required if contract.need_at(need.place) is need]


def _scalars(value: Any, place: Place, finds: set[Place]) -> list[tuple[Place, Any]]:
    if place in finds or isinstance(value, list) or value is None:
        return []
    if isinstance(value, dict):
        return [pair for key, member in value.items() for pair in _scalars(member, (*place, key), finds)]
    return [(place, value)]


def _without(arguments: Json, place: Place) -> Json:
    """A list goes whole, since what is left of it would be a silent change."""
    name, rest = place[0], place[1:]
    if rest and isinstance(rest[0], str):
        return arguments | {str(name): _without(arguments[str(name)], rest)}
    return {key: value for key, value in arguments.items() if key != name}


def _path(place: Place) -> str:
    return "".join("[]" if isinstance(key, int) else f".{key}" for key in place).removeprefix(".")
