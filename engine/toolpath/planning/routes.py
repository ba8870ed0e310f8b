"""The second pass: the best of the sound routes to a bound find's rows. The route query offers the access paths."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import get_args

from toolpath.planning.binding import Binder
from toolpath.planning.bound import ANY_KEY, Bound, Comparison, Tie, described
from toolpath.planning.entities import Access, Entity, Key, Signature
from toolpath.planning.joins import Joins, Untestable
from toolpath.planning.parameters import in_form, is_field_reference, place_of, preset, required_places
from toolpath.planning.parents import Filled, Parents, with_ties
from toolpath.planning.plan import Alternative
from toolpath.planning.pushdown import push_down
from toolpath.planning.refusals import no_route
from toolpath.planning.relations import MINE, foreign_keys
from toolpath.planning.route import Cost, NoRoute, Route
from toolpath.planning.scope import Scope, scoped
from toolpath.planning.sources import Constant, Invocation, Rows, Source
from toolpath.query.columns import compound
from toolpath.query.finds import Find
from toolpath.query.items import Item
from toolpath.query.references import literal
from toolpath.weights.planning import LONGEST_CHAIN
from toolpath_ingest.model.map import Evidence, Returns
from toolpath_ingest.text.words import canonical

Attempt = Callable[[], Route]


class Routes:
    def __init__(self, binder: Binder, scope: Scope) -> None:
        self._binder = binder
        self._entities = binder.entities
        self._scope = scope
        self._parents = Parents(binder, scope, self.to)
        self._found: dict[tuple[Bound, frozenset[Key]], Route | NoRoute] = {}
        self._trail: list[Bound] = []

    def to(self, bound: Bound, wanted: set[Key], *, reads_rows: bool = False) -> Route:
        """A route that gives each of `wanted` for every row. With `reads_rows`, keys alone will not do."""
        task = bound, frozenset(wanted)
        if task not in self._found:
            self._check_trail(bound)
            self._trail.append(bound)
            try:
                self._found[task] = self._best(self._normalised(bound, wanted), wanted, reads_rows)
            except NoRoute as failure:
                self._found[task] = failure
            finally:
                self._trail.pop()
        if isinstance(outcome := self._found[task], NoRoute):
            raise outcome
        return outcome

    def _check_trail(self, bound: Bound) -> None:
        unasked = [each.entity for each in self._trail if each.find is None]
        if bound.find is None and (unasked.count(bound.entity) > 1 or len(unasked) > LONGEST_CHAIN):
            raise NoRoute(f"The lookups for {bound.entity.name} would go round in a circle, or be too many.", None)

    def _normalised(self, bound: Bound, wanted: set[Key]) -> Bound:
        """With its scope, the field of its id, and the parents that it shares with what it is tied to."""
        bound = scoped(self._binder, bound, self._scope.parents)
        if ANY_KEY in bound.given:
            bound = replace(bound, given={_id_field(bound, wanted): bound.given[ANY_KEY]})
        within = self._entities.ancestors(bound.entity, only_within=True)
        for tie in bound.ties:
            shared = set(within) & set(self._entities.ancestors(tie.other.entity, only_within=True))
            if shared and not tie.relation.is_belonging:
                own, theirs = (_ties_to(shared, each) for each in (bound, tie.other))
                if own and not theirs:
                    other = with_ties(tie.other, self._retied(tie.other.entity, own))
                    bound = replace(
                        bound, where=tuple(Tie(tie.relation, other) if each is tie else each for each in bound.where)
                    )
                elif not own:
                    bound = with_ties(bound, self._retied(bound.entity, theirs))
        return bound

    def _retied(self, entity: Entity, ties: list[Tie]) -> list[Tie]:
        return [Tie(found, each.other) for each in ties if (found := self._binder.belonging(entity, each.other.entity))]

    def _best(self, bound: Bound, wanted: set[Key], reads_rows: bool) -> Route:
        """Each tier needs fewer requests than the next, so a later one is tried only if an earlier one fails."""
        failures: list[NoRoute] = []
        for attempts in self._tiers(bound, wanted, reads_rows):
            routes = []
            for attempt in attempts:
                try:
                    routes.append(attempt())
                except NoRoute as failure:
                    failures.append(failure)
            if routes:
                return _with_alternatives(sorted(routes, key=lambda route: route.cost))
        raise no_route(bound, failures)

    def _tiers(self, bound: Bound, wanted: set[Key], reads_rows: bool) -> Iterator[Iterable[Attempt]]:
        entity = bound.entity
        if bound.is_me:
            yield (partial(self._list, bound, wanted, each) for each in entity.accesses if _is_me(each, entity))
            return
        if bound.given:
            yield [partial(self._in_hand, bound, wanted, reads_rows)]
            tests = (Comparison((path,), "eq", source) for path, source in bound.given.items())
            bound = replace(bound, given={}, where=(*tests, *bound.where))
        fields = [key.field for key in wanted if key.entity == entity.key]
        lists = [each for each in entity.lists if _may_serve(each, bound) and self._scope.allows(each, fields)]
        named = [each for each in lists if self._parents.are_named(bound, each)]
        mentions = [(tie, *pair) for tie in bound.ties for pair in tie.relation.backward if not bound.listed]
        yield [
            *(partial(self._mention, bound, wanted, reads_rows, *each) for each in mentions),
            *(partial(self._list, bound, wanted, each) for each in named),
        ]
        yield [partial(self._list, bound, wanted, each) for each in lists if each not in named]
        spelled = [path for path in entity.facts.name or () if path in (*fields, *entity.keys)]
        if bound.name is not None and spelled:  # nothing lists them, but the name is a key
            given: dict[str, Source] = {
                spelled[0]: Constant(literal(bound.name), evidence="the name, which is its key")
            }
            yield [partial(self._in_hand, replace(bound, name=None, given=given), wanted, reads_rows)]

    def _in_hand(self, bound: Bound, wanted: set[Key], reads_rows: bool) -> Route:
        """The key is given, so at most the row itself is read."""
        entity = bound.entity
        within = self._entities.ancestors(entity, only_within=True)
        held, cost = {Key(entity.key, path): source for path, source in bound.given.items()}, Cost()
        needed = {
            key
            for each in entity.reads[:1]
            for place in each.signature.required
            for key in each.signature.keys[place][:1]
        }
        own = _ties_to(set(within), bound)
        rest = [each for each in bound.where if each not in own[:1]]
        is_plain = not (rest or bound.name or bound.is_name_or_key or reads_rows) and all(
            key in held for key in wanted if key.entity == entity.key
        )
        if bound.listed or bound.search or len({each.relation.other for each in own}) < len(own):
            raise NoRoute("", None)
        for tie in own[:1]:
            parent = with_ties(tie.other, self._retied(tie.other.entity, own[1:]))
            kin = {parent.entity.key, *self._entities.ancestors(parent.entity)}
            route = self.to(
                parent,
                {key for key in (wanted if is_plain else wanted | needed) if key.entity in kin} or _usual_key(parent),
            )
            if route.is_several:
                raise NoRoute("", None)
            held |= {
                key: source
                for key in (*route.keys, *wanted, *needed)
                if key not in held and (source := route.source(key))
            }
            cost, rest = route.cost, [each for each in rest if each not in own]
        base = Route(entity, held=held, cost=cost)
        if not (rest or bound.name or reads_rows) and all(key in held for key in wanted):
            return base
        return self._read(base, replace(bound, where=tuple(rest), given={}, sort=None), wanted)

    def _mention(self, bound: Bound, wanted: set[Key], reads_rows: bool, tie: Tie, path: str, target: str) -> Route:
        """The other's rows hold the key, or the thing itself, as an issue holds its labels."""
        entity, other = bound.entity, tie.other.entity
        is_object = path.endswith(f".{target}") and not other.field(path).last_segment_of
        holder = path.removesuffix(f".{target}") if is_object else path
        is_shortened = any(
            each.returns.covers == "some" and each.returns.at.endswith(holder) for each in entity.accesses
        )
        is_polymorphic = len({key.entity for key in other.foreign_keys[path]}) > 1
        if bound.search or is_polymorphic or ("[]" in path and (is_shortened or tie.relation.listed is not None)):
            raise NoRoute(f"The {holder} of a {other.name} may not be all of them.", bound.find)
        within = self._entities.ancestors(entity, only_within=True)
        outer = self.to(
            tie.other, {Key(other.key, path), *(key for key in wanted if key.entity in within)}, reads_rows=True
        )
        assert outer.rows is not None
        shown = {each: each for each in entity.facts.fields if is_object and f"{holder}.{each}" in other.facts.fields}
        shown = {each: each for each in shown if outer.column(Key(other.key, f"{holder}.{each}"))} or {target: "@"}
        returns = Returns(
            entity=entity.name, fields=shown, lacks=[each for each in entity.facts.fields if each not in shown]
        )
        at = holder if is_object or "[]" in path else str(outer.column(Key(other.key, path)))
        returns.at = at
        filled = Filled([each for each in bound.where if each is not tie], cost=outer.cost)
        filled.held = {
            key: source for key in (*outer.keys, *wanted) if key.entity in within and (source := outer.source(key))
        }
        filled.columns = {
            key: column for key, column in outer.columns.items() if key.entity in within and column.startswith("^")
        }
        if outer.is_several and within and not filled.columns:
            raise NoRoute(f"The {holder} of several {other.name} rows cannot be told apart.", bound.find)
        return self._select(bound, wanted, filled, returns, outer.rows, reads_rows=reads_rows)

    def _list(self, bound: Bound, wanted: set[Key], access: Access) -> Route:
        filled = self._parents.fill(bound, access)
        filled.cost = self._cost_of(access, filled).after(filled.cost)
        return self._select(bound, wanted, filled, access.returns, access)

    def _listed(self, bound: Bound, wanted: set[Key]) -> Route:
        """The route that reads a relation's own list."""
        (tie,) = bound.ties
        names = (tie.relation.listed, MINE if tie.relation.is_own else tie.relation.listed)
        for access in (each for each in bound.entity.lists if each.name in names):
            try:
                filled = self._parents.fill(bound, access)
                if tie not in filled.rest:
                    filled.cost = self._cost_of(access, filled).after(filled.cost)
                    return self._select(bound, wanted, filled, access.returns, access)
            except NoRoute:
                continue
        raise Untestable

    def _read(self, base: Route, bound: Bound, wanted: set[Key]) -> Route:
        """One read for each of `base`'s rows, for what they do not show."""
        routes, failure = [], NoRoute("", None)
        for access in base.entity.reads:
            signature = access.signature
            keys = {
                place: next((key for key in signature.keys[place] if base.source(key)), None)
                for place in signature.required
            }
            if None in keys.values():
                continue
            filled = Filled(list(bound.where), held={key: source for key in base.keys if (source := base.source(key))})
            for place, key in keys.items():
                assert key is not None
                filled.held[key] = source = base.source(key) or filled.held[key]
                filled.arguments[place] = in_form(source, signature, place)
                filled.columns |= {} if signature.facts(place).form else {key: f"^{place}"}
            filled.held |= {key: source for key in wanted if key not in filled.held and (source := base.source(key))}
            own = self._cost_of(access, filled)
            filled.cost = (
                own
                if base.rows is None
                else base.cost._replace(
                    fan_outs=own.fan_outs, lookups=1, unpushed=0, distance=base.cost.distance + own.distance
                )
            ).after(base.cost)
            try:
                routes.append(self._select(bound, wanted, filled, access.returns, access, is_last=True))
            except NoRoute as error:
                failure = error
        if not routes:
            raise failure
        return min(routes, key=lambda route: route.cost)

    def _select(
        self,
        bound: Bound,
        wanted: set[Key],
        filled: Filled,
        returns: Returns,
        origin: Access | Rows,
        *,
        reads_rows: bool = False,
        is_last: bool = False,
    ) -> Route:
        """Pushes the find down to some rows. What they cannot answer is left to a read of each."""
        entity, signature = bound.entity, origin.signature if isinstance(origin, Access) else None
        shape = Route(entity, None, returns, filled.held, _parent_columns(entity, returns) | filled.columns)
        joins = Joins(self._entities, bound, shape, self.to, self._listed)
        lowered, late = {}, []
        for at, test in enumerate(filled.rest):
            try:
                lowered[at] = joins.lowered(test)
            except Untestable:
                late.append(test)
        pushed = push_down(bound, list(lowered.values()), returns, signature, filled.arguments)
        late += [filled.rest[at] for at, test in lowered.items() if test in pushed.late]
        source = self._invocation(bound, signature, returns, pushed.arguments) if signature else origin
        assert not isinstance(source, Access)
        is_deferred = bool(late) or pushed.is_name_late or pushed.is_sort_late
        item = self._item(bound, pushed.item, shape, source, wanted, is_deferred)
        cost = filled.cost.after(joins.cost).after(Cost(unpushed=-pushed.count))
        evidence = origin.evidence
        route = replace(shape, rows=Rows(source, returns.at, item, evidence), cost=cost)
        lacking = [key for key in wanted if route.source(key) is None]
        if not (is_deferred or lacking or (reads_rows and returns.lacks and entity.reads)):
            return route
        missing = [
            *map(described, late),
            *["the name"] * pushed.is_name_late,
            *[f"the sort by {bound.sort}"] * pushed.is_sort_late,
        ]
        where = signature.name if signature else returns.at
        failure = NoRoute(f"{where} cannot answer for {', '.join([*missing, *map(str, lacking)])}.", bound.find)
        if is_last:
            raise failure
        rest = Bound(
            entity, take="any" if bound.take == "any" else "all" if route.is_several else "one", find=bound.find
        )
        if is_deferred:
            sort = bound.sort if pushed.is_sort_late or pushed.item.sort not in (None, "-#") else None
            rest = replace(
                bound, where=tuple(late), name=bound.name if pushed.is_name_late else None, search=None, sort=sort
            )
        try:
            return self._read(route, rest, wanted)
        except NoRoute:
            raise failure from None

    def _item(
        self, bound: Bound, item: Item, shape: Route, origin: Invocation | Rows, wanted: set[Key], is_deferred: bool
    ) -> Item | None:
        assert shape.returns is not None
        is_list, is_inside = "[]" in shape.returns.at, isinstance(origin, Rows)
        if (origin.is_several and (is_list or is_inside)) or item.also:
            item = replace(item, distinct=self._identity(shape, wanted))
        if is_deferred:
            return replace(
                item,
                sort=item.sort if item.sort == "-#" else None,
                is_presorted=False,
                take="any",
                is_itself=not shape.returns.at.endswith("[]"),
            )
        item = replace(item, skip=bound.skip, take=bound.take, is_confirmed=bound.is_confirmed)
        is_bare = replace(item, take=None) == Item()
        if not shape.returns.at.endswith("[]"):
            return None if is_bare and not origin.is_several and not is_inside else replace(item, is_itself=True)
        if is_bare and not origin.is_several and bound.take in (1, "ask"):
            return Item(0) if bound.take == 1 else Item()
        is_narrowed = item.key is not None or bool(item.conditions)
        return (
            replace(item, take=None) if bound.take == "one" and is_narrowed and not (item.sort or item.skip) else item
        )

    def _identity(self, shape: Route, wanted: set[Key]) -> str:
        """A row's key with its parents' keys. A row that is wanted with a parent counts once under each."""
        entity, within = shape.entity, self._entities.ancestors(shape.entity, only_within=True)
        first = (entity.facts.key or [[]])[0]
        own = [shape.column(Key(entity.key, path)) for path in ([first] if isinstance(first, str) else first)]
        parents = [column for key, column in shape.columns.items() if key.entity in within or key in wanted]
        if not own or None in own or (within and not parents):
            return ""
        return compound([*dict.fromkeys(map(str, (*parents, *own)))])

    def _invocation(self, bound: Bound, signature: Signature, returns: Returns, given: dict[str, Source]) -> Invocation:
        """The lookup with all else that it requires."""
        tool, required = signature.tool, required_places(signature)
        arguments = self._scope.settings(signature, required) | given
        is_searched = any(signature.facts(place).searches for place in given)
        if not is_searched and (returns.covers == "matches" or bound.search is not None):
            need = (
                "a `search`, or a `name` that it searches in" if bound.search is None else "another way than `search`"
            )
            raise NoRoute(f"{tool.name} serves {need}.", bound.find, fixes=_as_search(bound))
        if (paging := tool.metadata.facts.paging) and returns.at.endswith("[]"):
            if paging.size and paging.max:
                arguments.setdefault(paging.size, Constant(paging.max, "default", "the largest page"))
            if paging.parameter in required and paging.first is not None:
                arguments.setdefault(paging.parameter or "", Constant(paging.first, "default", "the first page"))
        stated = [place for place, facts in tool.metadata.facts.parameters.items() if facts.value is not None]
        for place in dict.fromkeys([*required, *stated]):
            if not any(each == place or each.startswith(f"{place}.") for each in arguments):
                known = self._scope.known.value_for(tool, place, None)
                if source := known or self.of_me(signature, place) or preset(signature, place):
                    arguments[place] = source
                elif place in required:
                    raise NoRoute(
                        f"{tool.name} requires `{signature.facts(place).filters or place}`. Give it in `where`.",
                        bound.find,
                    )
        return Invocation(signature, {place_of(place, tool.parameters): each for place, each in arguments.items()})

    def of_me(self, signature: Signature, place: str) -> Source | None:
        """The value of a parameter that the map fills with a field of the signed-in user."""
        value = signature.facts(place).value
        if not is_field_reference(value) or not value.startswith("$me."):
            return None
        me = self._entities.me(signature.tool.source)
        key = Key(me.key, value.removeprefix("$me."))
        return self.to(Bound(me, is_me=True), {key}).source(key)

    def _cost_of(self, access: Access, filled: Filled) -> Cost:
        return Cost(
            unlinked=access.signature.name not in self._scope.favoured,
            borrowed=bool(access.returns.own) and not filled.is_own,
            evidence=get_args(Evidence).index(access.evidence),
            fan_outs=any(each.is_several for each in filled.arguments.values()),
            lookups=1,
            deprecated=access.signature.tool.deprecated,
            distance=round(1 - access.closeness, 6),
        )


def _may_serve(access: Access, bound: Bound) -> bool:
    """A named list serves only a find that names it, and one thing stands for all only where it has no list."""
    ties = bound.ties
    names = {bound.listed} if bound.listed else {"", *(each.relation.listed for each in ties)}
    if access.name not in names and not (access.name == MINE and any(each.relation.is_own for each in ties)):
        return False
    if access.returns.covers != "one" or access.name:
        return True
    is_tied = any(access.places_of(each.relation.other) for each in ties)
    has_list = any(each.returns.covers != "one" and not each.name for each in bound.entity.lists)
    return (not has_list and (is_tied or bool(access.signature.required) or not bound.entity.reads)) or (
        is_tied and access.signature.required != []
    )


def _is_me(access: Access, entity: Entity) -> bool:
    return access.signature.name == entity.me and access.signature.effect == "read" and "[]" not in access.returns.at


def _ties_to(entities: set[str], bound: Bound) -> list[Tie]:
    return [each for each in bound.ties if each.relation.other in entities and each.relation.is_belonging]


def _usual_key(bound: Bound) -> set[Key]:
    return {Key(bound.entity.key, path) for path in [each for each in bound.given if each] or bound.entity.keys[:1]}


def _id_field(bound: Bound, wanted: set[Key]) -> str:
    """The key that is asked for, if the id can be one, and else the first that it can be."""
    entity, source = bound.entity, bound.given[ANY_KEY]
    value = source.value if isinstance(source, Constant) else ""
    singles = [each for each in entity.facts.key or () if isinstance(each, str)]
    asked = [key.field for key in sorted(wanted) if key.entity == entity.key]
    options = [*(each for each in asked if each in singles or not singles), *singles, *asked]

    def misfit(path: str) -> tuple[bool, bool]:
        is_numbered = entity.field(path).type in ("integer", "number")
        return is_numbered and not str(value).isdecimal(), isinstance(value, int) and path in (entity.facts.name or ())

    if not options:
        raise NoRoute(f"The map knows no key of {entity.name}.", bound.find)
    return min(options, key=misfit)


def _parent_columns(entity: Entity, returns: Returns) -> dict[Key, str]:
    """The foreign keys by which rows name their parents."""
    keys = [each for each in foreign_keys(entity) if each.other != entity.key]
    columns: dict[Key, str] = {}
    for each in keys:
        is_alone = each.other in entity.parents and sum(other.other == each.other for other in keys) == 1
        if is_alone or canonical(each.name) == canonical(each.other.partition("/")[2]):
            shown = ((target, entity.column(path, returns)) for path, target in each.forward if "[]" not in path)
            columns |= {Key(each.other, target): column for target, column in shown if column}
    return columns


def _as_search(bound: Bound) -> list[Find]:
    if bound.find is None:
        return []
    if bound.search is not None and bound.name is None:
        return [replace(bound.find, name=bound.search, search=None)]
    return [replace(bound.find, search=bound.name)] if bound.name is not None and bound.search is None else []


def _with_alternatives(routes: list[Route]) -> Route:
    best, *others = routes
    if best.rows is None:
        return best
    rivals = [each.rows for each in others if each.rows and each.rows.invocation is not best.rows.invocation]
    alternatives = [
        Alternative(tool=each.invocation.signature.name, path=each.at, score=-rank)
        for rank, each in enumerate(rivals, 1)
    ]
    return replace(best, rows=replace(best.rows, alternatives=tuple(alternatives[:3])))
