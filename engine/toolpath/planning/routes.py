"""The cheapest route to one value. Cypher offers the lookups, and each is tried with all that the find says."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolpath.calls.finds import Find, Where, properties_of
from toolpath.planning import parts
from toolpath.planning.conditions import bind_condition, with_named_thing
from toolpath.planning.costs import cost_of_words, least_cost
from toolpath.planning.draft import Draft
from toolpath.planning.finishing import add_comforts, flow_of
from toolpath.planning.kinds import Kinds
from toolpath.planning.known import Known
from toolpath.planning.lookups import Lookup, Lookups, Need, attribute_of, entity_of
from toolpath.planning.matching import SYNONYM, Matcher, is_person
from toolpath.planning.missing import Inputs
from toolpath.planning.parents import Parents, Tie
from toolpath.planning.plan import Alternative
from toolpath.planning.qualifiers import bind_qualifiers
from toolpath.planning.scopes import agreed, keep_in_scope
from toolpath.planning.shape import key_shown_by, shape_of
from toolpath.planning.sources import Ask, Flow, Route, Unbound, Value, Wish
from toolpath.reading import vocabulary
from toolpath.reading.vocabulary import stems
from toolpath.weights import planning as weights
from toolpath_ingest.entities.names import HANDLE_WORDS, SPELLINGS


class Routes:
    def __init__(
        self, lookups: Lookups, matcher: Matcher, known: Known, *, takes_unknown: bool, may_write: bool
    ) -> None:
        """With `takes_unknown`, a tool of unknown effect may serve as a lookup. It will need approval."""
        self.kinds = Kinds(lookups, matcher)
        self.inputs = Inputs(self, known)
        self._lookups = lookups
        self._matcher = matcher
        self._takes_unknown = takes_unknown
        self._may_write = may_write  # whether any of the request's calls may
        self._tried: list[tuple[Wish, Route | Unbound]] = []

    def bind(self, wish: Wish) -> Route:
        """Raises Unbound, with the reason why the likeliest lookup will not do."""
        outcome = next((outcome for earlier, outcome in self._tried if earlier == wish), None)
        if outcome is None:
            try:
                outcome = self._stated(wish) or self._looked_up(wish)
            except Unbound as failure:
                outcome = failure
            self._tried.append((replace(wish, scope=dict(wish.scope)), outcome))
        if isinstance(outcome, Unbound):
            raise outcome
        return outcome

    def through(self, wish: Wish, lookup: Lookup, to_beat: float = math.inf) -> Route:
        """The route that ends in this lookup. What needs no further lookup is bound first, so that it fails early."""
        draft, find = Draft(wish, lookup, self._matcher, to_beat), wish.find
        conditions = [with_named_thing(draft, where) for where in find.where]
        if find.name is not None:
            parts.bind_name(draft, find.name)
        if find.id is not None:
            parts.bind_id(draft, find.id)
        for where in conditions:
            if not isinstance(where.value, Find):
                bind_condition(draft, where)
        bind_qualifiers(draft, may_write=self._may_write)
        if find.sort:
            parts.bind_sort(draft, find.sort)
        if find.get:
            parts.bind_get(draft, find.get, wish.consumer.need_at(wish.need.place).field)
        self._bind_parents(draft)
        for where in conditions:
            if isinstance(where.value, Find):
                Parents(self, draft).bind(Tie(where.value, where.field, where.operator))
        if draft.enclosing is None:
            keep_in_scope(draft)
            self.inputs.complete(draft)
            add_comforts(draft)
        flow = flow_of(draft)
        return Route(flow, draft.cost + cost_of_words(draft, self._lookups.boosts), draft.scope)

    def _bind_parents(self, draft: Draft) -> None:
        parents, untied = Parents(self, draft), draft.find.of
        if draft.find.relation:
            untied = self._bind_relation(draft, parents, draft.find.relation)
        for parent in untied:
            parents.bind(Tie(parent))

    def _bind_relation(self, draft: Draft, parents: Parents, relation: str) -> tuple[Find, ...]:
        """Returns the parents that are still to be tied. The relation may have tied the first."""
        of = draft.find.of
        if parts.bind_relation(draft, relation):
            return of
        is_in_role = bool(of) and parts.lies_in_role(draft, relation)
        if of and not is_in_role and self._ties_by_role(parents, Tie(of[0], relation)):
            return of[1:]
        is_belonging = vocabulary.is_belonging(relation, of_a_person=is_person(draft.shape.entity))
        if of and is_belonging and not draft.shape.is_inside_another:
            draft.pay_for(SYNONYM)
            return of
        if is_in_role and parents.bind_enclosing(Tie(of[0])):
            draft.pay_for(SYNONYM)
            return of[1:]
        if is_in_role and not draft.shape.list_path:
            draft.explained |= draft.shape.words
            draft.pay_for(SYNONYM)
            return of
        if parts.bind_loose_relation(draft, relation):
            return of
        raise draft.failure(f"No list or relation is called {relation!r}.")

    def _ties_by_role(self, parents: Parents, tie: Tie) -> bool:
        try:
            parents.bind(tie)
        except Unbound:
            return False
        return True

    def _stated(self, wish: Wish) -> Route | None:
        """A find that gives the key itself needs no lookup. Its parents are the call's other keys."""
        find, need = wish.find, wish.need
        if find.is_me and not find.is_qualified:
            schema = wish.consumer.tool.parameters["properties"].get(need.parameter, {})
            word = vocabulary.word_for_me(schema)
            return None if word is None else Route(Value(word, "default", "its word for the signed-in user"))
        if find.name is not None or find.relation or find.sort or find.get or find.skip:
            return None
        keys = [each for each in wish.consumer.needs if each.is_key and each.required] if need.parameter else []
        values: dict[str, Any] = {} if find.id is None else {need.key: find.id}
        for where in find.where:
            key = next((each for each in [need, *keys] if _is_stated_by(where, each, need)), None)
            if key is None:
                return None
            values[key.key] = where.value
        if need.key not in values or (isinstance(find.id, int) and attribute_of(need.field) in HANDLE_WORDS):
            return None
        route = Route(Value(values[need.key]), 0.0, wish.scope | {key: Value(value) for key, value in values.items()})
        for parent in find.of:
            others = [each for each in keys if each.key not in values and self.kinds.fit(parent, each)]
            if not others:
                return None
            fits = {each: (self.kinds.fit(parent, each), attribute_of(each.field) in SPELLINGS) for each in others}
            key = max(reversed(others), key=fits.__getitem__)
            found = self.bind(Wish(parent, wish.consumer, key, route.scope, wish.trail))
            scope = found.scope | {key.key: agreed(found.source, key, wish)}
            route = Route(route.source, route.cost + found.cost, scope)
        return route

    def _looked_up(self, wish: Wish) -> Route:
        offered = self._lookups.of(wish.consumer, wish.need, wish.find)
        usable = [each for each in offered if self._may_use(each, wish)]
        routes, failures = self._compare(wish, [each for each in usable if each.kind != "shows"])
        if not routes or wish.find.id is not None:
            routes += self._detailed(wish, [each for each in usable if each.kind == "shows"])
        if routes:
            return _with_alternatives(sorted(routes, key=lambda route: route.cost))
        if fallback := self._without_lookup(wish, offered):
            return fallback
        raise failures[0] if failures else _no_lookup(wish, offered)

    def _may_use(self, lookup: Lookup, wish: Wish) -> bool:
        is_vouched = lookup.evidence == "manual" and lookup.kind == "feeds"
        if lookup.tool.effect != "read" and not (self._takes_unknown or wish.trail or is_vouched):
            return False
        said = f"{wish.find.kind} {wish.find.relation or ''}"
        if is_person(entity_of(lookup.field)) and vocabulary.is_other_way_round(said, lookup.tool.operation):
            return False
        is_about_kind = stems(wish.find.kind) <= {*lookup.contract.subject, *stems(lookup.path)}
        return is_about_kind or not wish.must_say

    def _compare(self, wish: Wish, lookups: list[Lookup]) -> tuple[list[Route], list[Unbound]]:
        """No route is cheaper than its last step's least cost, so most lookups need no further query."""
        routes: list[Route] = []
        failures: dict[Lookup, Unbound] = {}
        floors = {each: least_cost(wish, each, self._lookups.boosts) for each in lookups}
        for lookup in sorted(lookups, key=floors.__getitem__):
            may_win = all(floors[lookup] < route.cost for route in routes)
            if len(routes) >= weights.ROUTES_COMPARED * (3 if may_win else 1):
                break
            if may_win or _is_quickly_tried(wish.find, lookup):
                try:
                    routes.append(self.through(wish, lookup, min((each.cost for each in routes), default=math.inf)))
                except Unbound as failure:
                    failures[lookup] = failure
        # A lookup of the things themselves has the fields that the find's writer needs to hear of.
        telling = sorted(failures, key=lambda each: shape_of(each).is_inside_another)
        return routes, [failures[each] for each in telling]

    def _detailed(self, wish: Wish, lookups: list[Lookup]) -> Iterator[Route]:
        """What a list leaves out, each thing's own page may show."""
        find = wish.find
        if wish.is_for_detail or not (find.get or find.where or find.sort):
            return
        described = [each for each in lookups if properties_of(each.tool.output_schema or {})]
        for lookup in described or lookups:
            contract = lookup.contract
            keys = [each for each in contract.needs if each.required and each.entity == wish.need.entity]
            path = key_shown_by(lookup.tool, wish.need.field)
            if keys and (path or find.get):
                try:
                    yield self._through_detail(wish, replace(lookup, path=path or ""), contract.need_at(keys[-1].place))
                except Unbound:
                    continue

    def _through_detail(self, wish: Wish, lookup: Lookup, key: Need) -> Route:
        def listed(find: Find) -> Route:
            return self.bind(Wish(find, lookup.contract, key, wish.scope, wish.trail, is_for_detail=True))

        def can_list(find: Find) -> bool:
            try:
                return bool(listed(find))
            except Unbound:
                return False

        find = wish.find
        plain = replace(find, where=(), sort=None, get=None, take="all", skip=0)
        early = tuple(each for each in find.where if find.id is None and can_list(replace(plain, where=(each,))))
        late = tuple(each for each in find.where if each not in early)
        if not late and can_list(replace(find, get=None)):
            first = replace(find, get=None)
            then = Find(find.kind, get=find.get, take="all" if find.is_several else "one")
        else:
            first = replace(plain, where=early)
            then = replace(find, name=None, id=None, of=(), relation=None, where=late)
        route = listed(first)
        scope = route.scope | {key.key: route.source}
        shown = self.through(replace(wish, find=then, scope=scope, is_for_detail=True), lookup)
        return replace(shown, cost=shown.cost + route.cost + weights.DETAIL_OF_EACH * first.is_several)

    def _without_lookup(self, wish: Wish, offered: list[Lookup]) -> Route | None:
        find = wish.find
        if find.is_me and not find.is_qualified:
            return _me_without_lookup(offered)
        if find.name is None or find.id is not None or not _could_be_the_key(find.name, wish.need):
            return None
        stated = self._stated(replace(wish, find=replace(find, name=None, id=find.name)))
        return stated and replace(stated, cost=stated.cost + weights.ASKING_FOR_VALUE)


def _me_without_lookup(offered: list[Lookup]) -> Route:
    """The tool that shows one user may say which word stands for the signed-in one."""
    for tool in (each.tool for each in offered if each.kind == "shows"):
        for schema in tool.parameters["properties"].values():
            if word := vocabulary.word_for_me(schema):
                return Route(Value(word, "default", "its word for the signed-in user"), weights.LOOKUP_STEP)
    return Route(Ask("me", "No tool says who the signed-in user is.", "no_producer"), weights.ASKING_FOR_VALUE)


def _could_be_the_key(name: str, need: Need) -> bool:
    attribute = attribute_of(need.field)
    takes_a_name = need.is_key and (attribute in HANDLE_WORDS or attribute not in SPELLINGS)
    return takes_a_name and (" " not in name or attribute == "name")


def _is_quickly_tried(find: Find, lookup: Lookup) -> bool:
    """Such a lookup is worth binding only to be shown as an alternative."""
    needs_a_key = any(need.required and need.is_key for need in lookup.contract.needs)
    return not (needs_a_key or find.of or find.where or find.sort)


def _is_stated_by(where: Where, key: Need, wanted: Need) -> bool:
    """As `{"season_number": 2}` states a parameter, and `{"number": 7}` an issue's own key."""
    if where.operator != "eq" or isinstance(where.value, Find | list | None):
        return False
    names = [key.field, key.place] if key != wanted else [key.field, attribute_of(key.field)]
    is_text_for_id = isinstance(where.value, str) and attribute_of(key.field) in HANDLE_WORDS
    return stems(where.field) in map(stems, names) and not is_text_for_id


def _with_alternatives(routes: list[Route]) -> Route:
    best, *others = routes
    if not isinstance(best.source, Flow):
        return best
    alternatives = []
    for route in others:
        if isinstance(flow := route.source, Flow):
            score = round(best.cost - route.cost, 3)
            alternatives.append(Alternative(tool=flow.node.contract.tool.name, path=flow.path, score=score))
    return replace(best, source=replace(best.source, alternatives=tuple(alternatives[:3])))


def _no_lookup(wish: Wish, offered: list[Lookup]) -> Unbound:
    kind = wish.find.kind or wish.need.entity
    if wish.must_say:
        return Unbound(f"It takes a {wish.need.entity.replace('_', ' ')}, not a {kind}. Put the {kind} under `of`.")
    if unsure := [each.tool.name for each in offered if each.tool.effect == "unknown"]:
        return Unbound(
            f"Only {unsure[0]} returns a {kind}, and nothing says that it only reads. See set_effect.", "no_producer"
        )
    return Unbound(f"No tool that only reads returns a {kind or 'value'} for it.", "no_producer")
