"""Gives one of the caller's calls a source for each find in it, and for each input that it lacks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from toolpath.planning.binding.binder import Binder
from toolpath.planning.binding.bound import BoundFind, Comparison, Projection
from toolpath.planning.binding.suggestions import FixableError
from toolpath.planning.calls.missing import MissingInputs
from toolpath.planning.calls.passing import bind_argument
from toolpath.planning.calls.subjects import check_finds, identifying, subjects
from toolpath.planning.known import KnownValues
from toolpath.planning.parameters import formatted, is_field_reference, with_stated_value
from toolpath.planning.routing.route import Route
from toolpath.planning.routing.routes import Router
from toolpath.planning.routing.scope import CallScope, restrict_to_parent_kind, restrict_to_parents, shared_scopes
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source
from toolpath.query.call import Call
from toolpath.query.finds import Find, finds_in, read_find
from toolpath_cypher.queries.plan import CalledRow
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import item_schema, main_type, place_of, properties_of, schema_at
from toolpath_ingest.text.words import canonical


class Arguments:
    def __init__(self, binder: Binder, called: CalledRow, known: KnownValues, favoured: Mapping[str, float]) -> None:
        self.signature = Signature(called["signature"], binder.entities.session.tools)
        self.sources: dict[Place, Source] = {}
        self.keys: dict[Key, Source] = {}  # what the call is about, for the calls after it
        self.routes: list[tuple[str, BoundFind, Route]] = []
        self._binder = binder
        self._entities = binder.entities
        self._called = called
        self._known = known
        self._favoured = favoured
        self._parameters = self.signature.tool.parameters
        self._values: dict[Place, Source] = {}  # each plain value in the arguments
        self._finds: dict[Place, Projection] = {}

    def bind(self, call: Call, missing: MissingInputs) -> None:
        written = [(place, read_find(each)) for place, each in finds_in(call.arguments, self._parameters)]
        self.sources = {(name,): Constant(value) for name, value in call.arguments.items()}
        self._values = dict(_scalars(call.arguments, (), {place for place, _ in written}))
        for name in self._parameters["properties"]:
            if name not in call.arguments and (known := missing.at_hand(call, self.signature, name)):
                self.sources[name,] = self._values[name,] = known
        entities = [key.entity for place, _ in written for key in self.signature.keys.get(path_of(place), ())]
        kinds = {each.kind for _, find in written for each in find.all_finds()}
        qualified = {each for each in kinds if "/" in each}
        self._entities.load([*entities, *qualified], kinds - qualified, [self.signature.tool.source])
        for place, find in written:
            place = self._key_inside(place, find)
            self._finds[place] = bind_argument(self._binder, find, self.signature, path_of(place))
        check_finds(self._entities, self.signature, self._finds, self._values)
        self._read_given_rows()
        self._narrow()
        for name in self._lacking() if self._finds else ():
            is_of_a_row = any((name,) in self._row_fields(each.bound.entity) for each in self._finds.values())
            if self.signature.location(name) == "header" and not is_of_a_row:  # its lookups take it too
                self._supply(name, missing)
        for place in self._in_turn():  # a child brings its parents along
            if self._is_pending(place):
                self._route(place, self._finds[place])
        for name in reversed(self.signature.in_order(self._lacking())):
            if (name,) not in self.sources:
                self._supply(name, missing)
        self.keys = {key: self._values[place] for place, key in self._own_keys().items() if place in self._values}

    def _key_inside(self, place: Place, find: Find) -> Place:
        """Returns the place of the key, where a find stands for an object such as `service: {id, type}`."""
        schema = schema_at(self._parameters, place)
        inner = item_schema(schema) or schema
        members = properties_of(inner)
        if not members or find.get or ("anyOf" in inner and main_type(inner) != "object"):
            return place
        within: Place = place if inner is schema else (*place, 0)
        keys = {name: self.signature.keys.get(path_of((*within, name)), ()) for name in members}
        names = [name for name in members if keys[name]] or [name for name in members if name.lower() == "id"]
        if not names:
            raise FixableError(
                f"{path_of(place)} is an object with {', '.join(members)}. Put the find on one of them.", find
            )
        constants = {name: each["enum"][0] for name, each in members.items() if len(each.get("enum", ())) == 1}
        self.sources[place] = Constant(constants if inner is schema else [constants], "default")
        kind = canonical(find.kind)
        return (
            *within,
            max(names, key=lambda name: any(kind in self._entities[key.entity].names for key in keys[name])),
        )

    def _read_given_rows(self) -> None:
        """Turns a plain key into a find, where the map fills another parameter from its row, as with a version."""
        if not any(is_field_reference(self.signature.facts(name).value) for name in self._lacking()):
            return
        for place, key in self._own_keys().items():
            if place in self._values and self._row_fields(entity := self._entities[key.entity]):
                self._finds[place] = Projection(
                    BoundFind(entity, given={key.field: self._values.pop(place)}), key.field
                )

    def _own_keys(self, beside: Place = ()) -> dict[Place, Key]:
        return subjects(self._entities, self.signature, self._finds, {*self._values, *self._finds}, beside)

    def _narrow(self) -> None:
        """Makes the parts of a compound key, such as a repository's owner and name, describe one row."""
        for place, pick in list(self._finds.items()):
            keys = self._own_keys(place)
            key = keys.get(place)
            if key is None or key.entity != pick.bound.entity.key:
                continue
            partners = {
                other: each
                for other, each in keys.items()
                if self._is_partner(other, each, key) and self._is_present(other)
            }
            tests = [
                Comparison((each.field,), "eq", self._values.get(other) or self._finds[other])
                for other, each in partners.items()
                if other not in self._finds or self._finds[other].rows != pick.rows
            ]
            if not pick.bound.given and len(self._finds) == 1 and not self._is_in_path(place):
                tests += identifying(self.signature, pick.bound.entity, self._values)
            self._finds[place] = Projection(replace(pick.bound, where=(*tests, *pick.bound.where)), pick.field)

    def _is_partner(self, place: Place, key: Key, of: Key) -> bool:
        return key.entity == of.entity and key != of and path_of(place) in self.signature.required

    def _in_turn(self) -> list[Place]:
        """The finds' places, children before their parents. A row in the path may settle the parents of the others."""
        order = self.signature.in_order(map(path_of, self._finds))
        above = {place: self._above(pick.bound) for place, pick in self._finds.items()}

        def depth(place: Place) -> tuple[bool, bool, int, int]:
            is_parent = any(self._finds[place].bound.entity.key in each for each in above.values())
            return not is_parent, self._is_in_path(place), len(above[place]), order.index(path_of(place))

        return sorted(self._finds, key=depth, reverse=True)

    def _above(self, bound: BoundFind) -> set[str]:
        """Its ancestors, and the entities whose keys its lists take."""
        listed = (
            key.entity for each in bound.entity.lists if each.name == bound.listed for key in each.signature.needs
        )
        return {*self._entities.ancestors(bound.entity.key), *listed} - {bound.entity.key}

    def _parents(self, place: Place, own: Mapping[Place, Key]) -> dict[str, BoundFind]:
        """The call's other keys as finds, by entity."""
        groups: dict[str, dict[Place, Key]] = {}
        for other, key in own.items():
            is_same = place in own and key.entity == own[place].entity
            if self._is_present(other) and not is_same and not self._is_destination(other, key, place):
                groups.setdefault(key.entity, {})[other] = key
        parents: dict[str, BoundFind] = {}
        for entity, places in groups.items():
            found = [
                self._finds[each].bound for each in places if self._is_for(each, entity) and self._is_pending(each)
            ]
            given = {} if found else {key.field: self._value(each, parents) for each, key in places.items()}
            parents[entity] = found[0] if found else BoundFind(self._entities[entity], given=given)
        for name in sorted(parents, key=lambda name: len(self._entities.ancestors(name))):  # each lies in the last
            outer = {each: parents[each] for each in self._entities.enclosing(name) if each in parents}
            parents[name] = restrict_to_parents(self._entities, parents[name], outer, is_binding=True)
        return parents

    def _is_destination(self, other: Place, key: Key, place: Place) -> bool:
        """Whether another key says where the thing is moved to, and so not where it is looked for."""
        side_of, taken = self.signature.tool.metadata.api_contract.side_of, self.signature.keys.get(path_of(place), ())
        is_in_body = self._is_in_path(place) and self._location(other) not in ("path", "header")
        is_target = side_of(path_of(other)) == "to" and side_of(path_of(place)) != "to"
        is_needed = path_of(other) in self.signature.required and self.signature.effect == "read"
        is_within = any(
            key.entity in self._entities.enclosing(each.entity)
            or path_of(other) in shared_scopes(self._entities[each.entity], self.signature)
            for each in taken
        )
        return (is_in_body or is_target) and not (is_needed or is_within)

    def _is_for(self, place: Place, entity: str) -> bool:
        pick = self._finds.get(place)
        return pick is not None and pick.bound.entity.key == entity

    def _value(self, place: Place, parents: Mapping[str, BoundFind]) -> Source:
        """Returns a place's value. Its find is routed now if that has not happened yet."""
        if place not in self._values:
            pick = self._finds[place]
            key = Key(pick.bound.entity.key, pick.field)
            self._put(place, self._routes(place, parents).to(pick.bound, {key}), key)
        return self._values[place]

    def _routes(self, place: Place, parents: Mapping[str, BoundFind]) -> Router:
        name = place[0]
        linked = {
            each["tool"]: 1.0
            for each in self._called["links"]
            if each["parameter"] == name and each["evidence"] != "declared"
        }

        def is_banned(tool: str, path: str) -> bool:
            return any(
                ban["tool"] == tool and ban["parameter"] in (None, name) and ban["path"] in (None, path)
                for ban in self._called["bans"]
            )

        settings = {str(each[0]): source for each, source in self._values.items() if len(each) == 1}
        favoured = {**self._favoured, **linked}
        adds = self.signature.adds and not self._is_in_path(place)
        scope = CallScope(self._known, parents, self.signature, settings, favoured, adds=adds, is_banned=is_banned)
        return Router(self._entities, scope)

    def _route(self, place: Place, pick: Projection) -> None:
        """Fills the place, and every other that the same row settles."""
        scopes = shared_scopes(pick.bound.entity, self.signature)
        for other in self._finds:  # the lookups take these too
            is_setting = path_of(other) in scopes and path_of(other) not in self.signature.keys
            if other != place and (is_setting or self._location(other) == "header"):
                self._value(other, {})
        entities, bound, own = self._entities, pick.bound, self._own_keys(place)
        key, parents = Key(bound.entity.key, pick.field), self._parents(place, own)
        others, wanted = dict[Place, Key](), dict[Place, Key]()
        taken = {each.entity for each in self.signature.keys.get(path_of(place), ())}
        if key.entity in taken:
            bound = restrict_to_parents(entities, bound, self._binding(place, bound, own, parents), is_binding=True)
            others = {other: each for other, each in own.items() if other != place}
            bound = replace(
                restrict_to_parent_kind(entities, bound, others.values()), paired=frozenset(others.values())
            )
            partners = {other for other, each in others.items() if place in own and self._is_partner(other, each, key)}
            wanted = self._due_from_row(bound, others, partners, parents)
            wanted |= self._row_fields(bound.entity) if self._is_subject(place) else {}
        else:  # a pod's `secret` lies in the pod's namespace
            shared = {each for one in taken for each in entities.enclosing(one)} & {*entities.enclosing(key.entity)}
            lacking = {other: each for other, each in own.items() if not self._is_present(other)}
            wanted = {other: each for other, each in lacking.items() if each.entity in shared}
        route = self._routes(place, parents).to(bound, {key, *wanted.values()})
        if taken and key.entity not in taken and not wanted and bound.take == "all" and len(self._finds) == 1:
            route = route.distinct_by(key)  # two messages of one thread stand for one thread
        self.routes.append((path_of(place), bound, route))
        wanted |= self._optional_parents(route) if key.entity in taken else {}
        named = {
            each
            for semi_join in bound.semi_joins
            for each in (semi_join.relation.other, *entities.ancestors(semi_join.relation.other))
        }
        for other, each in others.items():
            is_lacking = self._is_in_path(other) and self._is_in_path(place) and not self._is_present(other)
            # A list that was read under the call's own find pairs each row with one of that find's.
            is_read_under = self._is_pending(other) and each in route.held and each.entity in parents.keys() - named
            if each.entity != key.entity and ((is_lacking and route.source(each)) or is_read_under):
                wanted[other] = each
        for other, each in ({place: key} | wanted).items():
            self._put(other, route, each)
        self._keep_as_it_is(place, route)

    def _binding(
        self, place: Place, bound: BoundFind, own: Mapping[Place, Key], parents: Mapping[str, BoundFind]
    ) -> dict[str, BoundFind]:
        """The call's parents that a found row must lie under. A find in the body may name another than the path's."""
        above = self._entities.ancestors(bound.entity.key)
        if not self._is_in_path(place):
            is_free = any(each.relation.is_parent for each in bound.semi_joins)
            addressed = {key.entity for other, key in own.items() if self._is_in_path(other) and not is_free}
            above = [each for each in above if each in addressed or each in self._entities.enclosing(bound.entity.key)]
        above += [key.entity for key in self._scope_keys(bound.entity).values()]
        return {each: parents[each] for each in above if each in parents}

    def _scope_keys(self, entity: Entity) -> dict[str, Key]:
        keys = self.signature.keys
        return {name: keys[name][0] for name in shared_scopes(entity, self.signature) if name in keys}

    def _optional_parents(self, route: Route) -> dict[Place, Key]:
        """Returns the optional parameters that take the row's parent, so that it is written where it was read."""
        signature, within = self.signature, self._entities.enclosing(route.entity.key)
        taken = Counter(keys[0].entity for keys in signature.keys.values())
        sole = {name: keys[0] for name, keys in signature.keys.items() if taken[keys[0].entity] == 1}
        parents = {name: key for name, key in sole.items() if key.entity in within}
        return {
            (name,): key
            for name, key in (parents | self._scope_keys(route.entity)).items()
            if signature.location(name) and (name,) not in self.sources and route.source(key)
            if signature.tool.metadata.api_contract.side_of(name) != "to"
        }

    def _is_subject(self, place: Place) -> bool:
        """Whether `$card.version` means this place's card, in a call that may take another card too."""
        keys = self.signature.keys
        rivals = [
            other
            for other in (*self._values, *self._finds)
            if path_of(other) != path_of(place) and keys.get(path_of(other), ())[:1] == keys[path_of(place)][:1]
        ]
        return all(self._is_in_path(place) and not self._is_in_path(other) for other in rivals)

    def _due_from_row(
        self, bound: BoundFind, others: Mapping[Place, Key], partners: set[Place], parents: Mapping[str, BoundFind]
    ) -> dict[Place, Key]:
        """The places that each found row must fill itself, so that none is written under another's parent."""
        within = self._entities.enclosing(bound.entity.key)
        tied = {each.relation.other for each in bound.semi_joins if each.other is parents.get(each.relation.other)}
        named = [each.relation.other for each in bound.semi_joins if each.relation.listed]
        listed = {each for key in named for each in (key, *self._entities.enclosing(key))}

        def is_due(other: Place, key: Key) -> bool:
            is_bound = key.entity in tied or other in partners
            if source := self._values.get(other):
                return is_bound and source.is_several
            if other in self._finds:
                return is_bound or (key.entity in within and not self._is_for(other, key.entity))
            # A member is removed from the team that the find names.
            return is_bound or key.entity in within or (key.entity in listed and self._is_in_path(other))

        return {other: key for other, key in others.items() if is_due(other, key)}

    def _row_fields(self, entity: Entity) -> dict[Place, Key]:
        """The parameters that the map fills with a field of the found row, such as `$invoice.version`."""
        found = {}
        for path, facts in self.signature.parameters.items():
            name, _, field = str(facts.value)[1:].partition(".")
            place = place_of(path, self._parameters)
            if is_field_reference(facts.value) and canonical(name) in entity.names and not self._is_present(place):
                found[place] = Key(entity.key, field)
        return found

    def _keep_as_it_is(self, place: Place, route: Route) -> None:
        """Fills a required foreign key from the row, since an update is not meant to move it."""
        if self.signature.tool.metadata.ai_metadata.action != "update" or not self._is_in_path(place):
            return
        for name in self._lacking():
            targets = route.entity.foreign_keys.get(name, ())
            if set(targets) & set(self.signature.keys.get(name, ())) and route.source(Key(route.entity.key, name)):
                self._put((name,), route, Key(route.entity.key, name))

    def _put(self, place: Place, route: Route, key: Key) -> None:
        source = route.source(key)
        assert source is not None
        self._values[place] = source
        self.sources[place] = formatted(source, self.signature, path_of(place))

    def _lacking(self) -> list[str]:
        stated = [name for name, each in self.signature.parameters.items() if each.required]
        if self.signature.effect == "read":  # a caller may mean the default project, as a lookup may not
            stated = [name for name in stated if name not in self.signature.keys]
        names = dict.fromkeys([*self._parameters.get("required", ()), *stated, *with_stated_value(self.signature.tool)])
        present = {place[0] for place in self.sources}
        return [name for name in names if name not in present and name in self._parameters["properties"]]

    def _supply(self, name: str, missing: MissingInputs) -> None:
        own, signature = self._own_keys(), self.signature
        key = own.get((name,))
        is_scope = key is not None and any(key.entity in self._entities.ancestors(each.entity) for each in own.values())
        source = (
            self._routes((name,), self._parents((name,), own)).field_of_me(signature, name)
            or (key and missing.earlier(key, is_meant=is_scope or signature.effect == "read"))
            or missing.supplied(signature, name, self._called["links"], is_scope, partial(self._route, (name,)))
        )
        if source:
            self.sources[name,] = self._values[name,] = source

    def _is_present(self, place: Place) -> bool:
        return place in self._values or place in self._finds

    def _is_in_path(self, place: Place) -> bool:
        return self._location(place) == "path"

    def _is_pending(self, place: Place) -> bool:
        return place in self._finds and place not in self._values

    def _location(self, place: Place) -> str | None:
        return self.signature.location(path_of(place))


def _scalars(value: Any, place: Place, finds: set[Place]) -> Iterator[tuple[Place, Source]]:
    if isinstance(value, dict) and place not in finds:
        for key, member in value.items():
            yield from _scalars(member, (*place, key), finds)
    elif isinstance(value, list):
        for at, member in enumerate(value):
            yield from _scalars(member, (*place, at), finds) if isinstance(member, dict) else ()
    elif place not in finds and value is not None:
        yield place, Constant(value)
