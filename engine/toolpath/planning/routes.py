"""The cheapest route to one value. Cypher offers the lookups, and each is tried with all that the find says."""

import math
from collections.abc import Iterator
from dataclasses import replace

from toolpath.planning import parts
from toolpath.planning.conditions import bind_condition, with_named_thing
from toolpath.planning.costs import cost_of_words, least_cost
from toolpath.planning.draft import Draft
from toolpath.planning.finishing import add_comforts, flow_of
from toolpath.planning.keys import GivenKeys
from toolpath.planning.kinds import Kinds
from toolpath.planning.known import Known
from toolpath.planning.lookups import Lookup, Lookups, Need, entity_of
from toolpath.planning.matching import SYNONYM, Matcher, is_person
from toolpath.planning.missing import Inputs
from toolpath.planning.naming import bind_name
from toolpath.planning.parents import Parents
from toolpath.planning.plan import Alternative
from toolpath.planning.qualifiers import bind_qualifiers
from toolpath.planning.scopes import keep_in_scope
from toolpath.planning.shape import key_shown_by, shape_of
from toolpath.planning.sources import Flow, Route, Unbound, Wish
from toolpath.planning.ties import Tie
from toolpath.planning.unlinked import unlinked_lookups, within_the_call
from toolpath.query.finds import Find, properties_of
from toolpath.reading import vocabulary
from toolpath.reading.vocabulary import stems
from toolpath.weights import planning as weights


class Routes:
    def __init__(
        self, lookups: Lookups, matcher: Matcher, known: Known, *, takes_unknown: bool, may_write: bool
    ) -> None:
        """With `takes_unknown`, a tool of unknown effect may serve as a lookup. It will need approval."""
        self.kinds = Kinds(lookups, matcher)
        self.inputs = Inputs(self, known)
        self._given = GivenKeys(self)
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
                outcome = self._given.stated(wish) or self._given.named_by_key(wish) or self._looked_up(wish)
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
            bind_name(draft, find.name)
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
        elif wish.need.parameter and not wish.trail:
            parts.bind_namesake(draft)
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

    def _looked_up(self, wish: Wish) -> Route:
        offered = self._lookups.of(wish.consumer, wish.need, wish.find)
        usable = [each for each in offered if self._may_use(each, wish)]
        listing = [each for each in usable if each.kind != "shows"]
        if _ranges_over_all(wish.find) and any(map(_lists_them, listing)):
            listing = [each for each in listing if each.kind == "feeds" or not shape_of(each).is_a_mention]
        routes, failures = self._compare(wish, listing)
        if not routes or wish.find.id is not None:
            routes += self._detailed(wish, [each for each in usable if each.kind == "shows"])
        if not routes and self._may_do_without_edges(wish, offered):
            unlinked = unlinked_lookups(self._lookups, wish)
            routes, more = self._compare(within_the_call(wish, unlinked), unlinked)
            failures = more + failures
        if routes:
            return _with_alternatives(sorted(routes, key=lambda route: route.cost))
        if fallback := self._given.without_lookup(wish, offered):
            return fallback
        raise failures[0] if failures else _no_lookup(wish, offered)

    def _may_do_without_edges(self, wish: Wish, offered: list[Lookup]) -> bool:
        """Only for a find that the caller wrote, and not where people may have removed the edges."""
        is_written = bool(wish.find.kind) and not (wish.trail or self._takes_unknown or wish.find.is_me)
        return is_written and not any(map(_lists_them, offered)) and not wish.consumer.is_curated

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
        inside = {each: weights.INSIDE_OTHERS * shape_of(each).is_inside_another for each in lookups}
        for lookup in sorted(lookups, key=lambda each: floors[each] + inside[each]):
            may_win = all(floors[lookup] < route.cost for route in routes)
            if len(routes) >= weights.ROUTES_COMPARED * (3 if may_win else 1):
                continue
            if may_win or _is_quickly_tried(wish.find, lookup):
                try:
                    routes.append(self.through(wish, lookup, min((each.cost for each in routes), default=math.inf)))
                except Unbound as failure:
                    failures[lookup] = failure
        # A lookup of the things themselves has the fields that the find's writer needs to hear of.
        telling = sorted(failures, key=inside.__getitem__)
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


def _lists_them(lookup: Lookup) -> bool:
    return bool(shape_of(lookup).list_path) and not shape_of(lookup).is_inside_another


def _ranges_over_all(find: Find) -> bool:
    """The "active employees" are not to be picked from those whom other things happen to mention."""
    return bool(find.where or find.sort) and not (find.of or find.relation) and find.name is None and find.id is None


def _is_quickly_tried(find: Find, lookup: Lookup) -> bool:
    """Such a lookup is worth binding only to be shown as an alternative."""
    needs_a_key = any(need.required and need.is_key for need in lookup.contract.needs)
    return not (needs_a_key or find.of or find.where or find.sort)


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
    return Unbound(f"No tool that only reads returns any {kind or 'value'} for it.", "no_producer")
