"""Plans one call: routes each find in its arguments, and gives each missing input a source."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from toolpath.planning.binding.binder import Binder
from toolpath.planning.binding.bound import BoundFind, Projection
from toolpath.planning.calls import row_values
from toolpath.planning.calls.arguments import Arguments
from toolpath.planning.calls.consistency import check_finds, with_call_predicates
from toolpath.planning.calls.missing import MissingInputs
from toolpath.planning.calls.passing import bind_argument, key_inside
from toolpath.planning.calls.subjects import binding_parents, is_destination, subjects
from toolpath.planning.parameters import is_field_reference
from toolpath.planning.routing.route import Route
from toolpath.planning.routing.router import Router
from toolpath.planning.routing.scope import CallScope, restrict_to_parent_kind, restrict_to_parents, shared_scopes
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Source
from toolpath.query.call import Call
from toolpath.query.finds import finds_in, read_find
from toolpath_cypher.queries.plan import CalledRow
from toolpath_ingest.model.paths import Place, path_of


class CallPlanner:
    def __init__(self, binder: Binder, call: Call, called: CalledRow, missing: MissingInputs) -> None:
        self._binder, self._entities, self._call, self._called = binder, binder.entities, call, called
        self._missing = missing
        self._signature = Signature(called["signature"], binder.entities.session.tools)
        written = finds_in(call.arguments, self._signature.tool.parameters)
        self._written = {place: read_find(each) for place, each in written}
        self.arguments = Arguments(self._entities, self._signature, call.arguments, {*self._written})
        self.routes: list[tuple[str, BoundFind, Route]] = []  # by parameter, for `--explain`

    def plan(self) -> dict[Key, Source]:
        """Fills `arguments`. Returns the keys of the call's subjects, which later calls may refer to."""
        arguments = self.arguments
        for name in arguments.schema["properties"]:
            if (name,) not in arguments.sources and (known := self._missing.given(self._call, self._signature, name)):
                arguments.set(name, known)
        self._bind_finds()
        for name in arguments.lacking() if arguments.finds else ():
            rows = (each.bound.entity for each in arguments.finds.values())
            is_from_row = any((name,) in row_values.mapped_fields(arguments, each) for each in rows)
            if arguments.location((name,)) == "header" and not is_from_row:  # the lookups take it too
                self._supply(name)
        for place in self._children_first():
            if arguments.is_pending(place):
                self._route(place, arguments.finds[place])
        for name in reversed(self._signature.in_order(arguments.lacking())):
            if (name,) not in arguments.sources:
                self._supply(name)
        return {key: arguments.values[place] for place, key in subjects(arguments).items() if place in arguments.values}

    def _bind_finds(self) -> None:
        arguments, signature = self.arguments, self._signature
        taken = [key.entity for place in self._written for key in arguments.keys_at(place)]
        kinds = {each.kind for find in self._written.values() for each in find.all_finds()}
        qualified = {each for each in kinds if "/" in each}
        self._entities.load([*taken, *qualified], kinds - qualified, [signature.tool.source])  # in one query
        for written_at, find in self._written.items():
            place = key_inside(arguments, written_at, find)
            arguments.finds[place] = bind_argument(self._binder, find, signature, path_of(place))
        check_finds(arguments)
        # A plain key becomes a find if the map fills another parameter from its row, as with a version.
        if any(is_field_reference(signature.facts(name).value) for name in arguments.lacking()):
            for place, key in subjects(arguments).items():
                if place in arguments.values and row_values.mapped_fields(arguments, self._entities[key.entity]):
                    bound = BoundFind(self._entities[key.entity], keys={key.field: arguments.values.pop(place)})
                    arguments.finds[place] = Projection(bound, key.field)
        for place in arguments.finds:
            arguments.finds[place] = with_call_predicates(arguments, place)

    def _children_first(self) -> list[Place]:
        """Returns the finds' places in routing order. A child's row fills its parents, and so does one in the path."""
        finds, above = self.arguments.finds, {}
        order = self._signature.in_order(map(path_of, finds))
        for place, (bound, _) in finds.items():
            lists = (each for each in bound.entity.lists if each.name == bound.list_name)
            listed_under = {key.entity for each in lists for key in each.signature.needs}
            above[place] = {*self._entities.ancestors(bound.entity.key), *listed_under} - {bound.entity.key}

        def depth(place: Place) -> tuple[bool, bool, int, int]:
            is_parent = any(finds[place].key.entity in each for each in above.values())
            return not is_parent, self.arguments.is_in_path(place), len(above[place]), order.index(path_of(place))

        return sorted(finds, key=depth, reverse=True)

    def _route(self, place: Place, projection: Projection) -> None:
        """Fills a place from its find, and every other place that the same row settles."""
        arguments = self.arguments
        scopes = shared_scopes(projection.bound.entity, self._signature)
        for other in arguments.finds:  # the lookups take these too
            is_setting = path_of(other) in scopes and not arguments.keys_at(other)
            if other != place and (is_setting or arguments.location(other) == "header"):
                self._value(other, {})
        keys = subjects(arguments, beside=place)
        if any(each.entity == projection.key.entity for each in arguments.keys_at(place)):
            scope_keys = {name: self._signature.keys[name][0] for name in scopes if name in self._signature.keys}
            route, filled = self._route_to_key(place, projection, keys, scope_keys)
        else:
            route, filled = self._route_to_value(place, projection, keys)
        for other, key in ({place: projection.key} | filled).items():
            arguments.set_from(other, route, key)
        for other, key in row_values.unchanged_keys(arguments, place, route).items():
            arguments.set_from(other, route, key)

    def _route_to_key(
        self, place: Place, projection: Projection, keys: dict[Place, Key], scope_keys: dict[str, Key]
    ) -> tuple[Route, dict[Place, Key]]:
        """Routes a find for the entity that its parameter takes. Returns the other places that each row fills too."""
        arguments, entities, parents = self.arguments, self._entities, self._parents(place, keys)
        others = {other: key for other, key in keys.items() if other != place}
        binding = [*binding_parents(arguments, place, projection.bound, keys), *(k.entity for k in scope_keys.values())]
        under = {each: parents[each] for each in binding if each in parents}
        bound = restrict_to_parents(entities, projection.bound, under, is_strict=True)
        bound = restrict_to_parent_kind(entities, bound, others.values())
        bound = replace(bound, distinct_with=frozenset(others.values()))
        filled = row_values.required_of_row(arguments, place, Projection(bound, projection.field), keys, parents)
        route = self._router(place, parents).to(bound, {projection.key, *filled.values()})
        self.routes.append((path_of(place), bound, route))
        filled |= row_values.optional_parents(arguments, route, scope_keys)
        return route, filled | row_values.met_on_route(arguments, place, bound, route, others, parents.keys())

    def _route_to_value(
        self, place: Place, projection: Projection, keys: dict[Place, Key]
    ) -> tuple[Route, dict[Place, Key]]:
        """Routes a find that passes on a plain field, or a foreign key."""
        arguments, bound, parents = self.arguments, projection.bound, self._parents(place, keys)
        filled = row_values.shared_parents(arguments, place, bound, keys)
        route = self._router(place, parents).to(bound, {projection.key, *filled.values()})
        if arguments.keys_at(place) and not filled and bound.take == "all" and len(arguments.finds) == 1:
            route = route.distinct_by(projection.key)  # two messages of one thread stand for one thread
        self.routes.append((path_of(place), bound, route))
        return route, filled

    def _parents(self, place: Place, keys: Mapping[Place, Key]) -> dict[str, BoundFind]:
        """Returns the call's other subjects as finds, by entity, each restricted to those that it lies within."""
        arguments, entities = self.arguments, self._entities
        groups: dict[str, dict[Place, Key]] = {}
        for other, key in keys.items():
            is_same = place in keys and key.entity == keys[place].entity
            if arguments.is_present(other) and not is_same and not is_destination(arguments, other, key, place):
                groups.setdefault(key.entity, {})[other] = key
        parents: dict[str, BoundFind] = {}
        for entity, places in groups.items():
            finds = (each for each in places if arguments.has_find_for(each, entity))
            if pending := list(filter(arguments.is_pending, finds)):
                parents[entity] = arguments.finds[pending[0]].bound
            else:
                known = {key.field: self._value(each, parents) for each, key in places.items()}
                parents[entity] = BoundFind(entities[entity], keys=known)
        for name in sorted(parents, key=lambda name: len(entities.ancestors(name))):
            outer = {each: parents[each] for each in entities.enclosing(name) if each in parents}
            parents[name] = restrict_to_parents(entities, parents[name], outer, is_strict=True)
        return parents

    def _value(self, place: Place, parents: Mapping[str, BoundFind]) -> Source:
        """Returns a place's value. Its find is routed now, if it is still pending."""
        if place not in self.arguments.values:
            bound, key = self.arguments.finds[place].bound, self.arguments.finds[place].key
            self.arguments.set_from(place, self._router(place, parents).to(bound, {key}), key)
        return self.arguments.values[place]

    def _router(self, place: Place, parents: Mapping[str, BoundFind]) -> Router:
        links = (each for each in self._called["links"] if each["parameter"] == place[0])
        favoured = {**self._missing.favoured, **{each["tool"]: 1.0 for each in links if each["evidence"] != "declared"}}
        bans = [each for each in self._called["bans"] if each["parameter"] in (None, place[0])]

        def is_banned(tool: str, path: str) -> bool:
            return any(each["tool"] == tool and each["path"] in (None, path) for each in bans)

        values = {str(each[0]): source for each, source in self.arguments.values.items() if len(each) == 1}
        adds = self._signature.adds and not self.arguments.is_in_path(place)
        scope = CallScope(self._missing.known, parents, self._signature, values, favoured, adds, is_banned)
        return Router(self._entities, scope)

    def _supply(self, name: str) -> None:
        """Fills a required input from the signed-in user, an earlier call, a lookup or a question to the user."""
        signature, keys = self._signature, subjects(self.arguments)
        key = keys.get((name,))
        is_parent = key is not None and any(key.entity in self._entities.ancestors(k.entity) for k in keys.values())
        source = (
            self._router((name,), self._parents((name,), keys)).field_of_me(signature, name)
            or (key and self._missing.earlier(key, is_meant=is_parent or signature.effect == "read"))
            or self._missing.supply(signature, name, self._called["links"], is_parent, partial(self._route, (name,)))
        )
        if source:
            self.arguments.set(name, source)
