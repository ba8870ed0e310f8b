"""Ties a lookup to a thing that it neither takes nor shows, by way of a further lookup."""

from toolpath.planning.draft import Draft
from toolpath.planning.lookups import Need
from toolpath.planning.matching import is_person
from toolpath.planning.sources import Flow, Route, Unbound, Wish
from toolpath.planning.ties import Binder, Tie, is_plainly_named
from toolpath.query.finds import Find
from toolpath.weights import planning as weights


class Detours:
    """Each way returns whether it applies."""

    def __init__(self, binder: Binder, draft: Draft) -> None:
        self._binder = binder
        self._draft = draft

    def by_each_parent(self, tie: Tie) -> bool:
        """`of` skips a level: the tasks of a project, where only each of its sections lists tasks."""
        draft = self._draft
        open_keys = [(place, draft.need_at(place)) for place in draft.open_places if draft.is_required(place)]
        open_keys = [(place, need) for place, need in open_keys if need.is_key and need.key not in draft.scope]
        if not open_keys or open_keys[-1][1].entity == draft.shape.entity or not self._may_skip_a_level(tie):
            return False
        place, need = open_keys[-1]
        route = self._each_of(tie, need)
        if not isinstance(route.source, Flow) or not route.source.is_several:
            return False  # a level up: not all of a repository's commits are those of one of its issues
        draft.send(place, route.source, "each of its parents")
        draft.scope |= route.scope | {need.key: route.source}
        draft.cost += route.cost + weights.SKIPPED_LEVEL
        return True

    def by_a_shown_parent(self, tie: Tie) -> bool:
        """The same where the item shows the level between: the bookings of a hotel, where each has only its room."""
        draft = self._draft
        if is_person(tie.find.kind) or not self._may_skip_a_level(tie):
            return False
        routes = {}
        for key, need in self._shown_parents().items():
            try:
                route = self._each_of(tie, need)
            except Unbound:
                continue
            if isinstance(route.source, Flow) and route.source.is_several:
                routes[key] = route
        if len(routes) != 1:
            return False
        key, route = routes.popitem()
        draft.test(key, "eq", route.source)
        draft.cost += route.cost + weights.SKIPPED_LEVEL + weights.PARENT_NOT_SENT
        return True

    def by_its_mention(self, tie: Tie) -> bool:
        """A product shows only its supplier's id, and the supplier's address is on the list of all suppliers."""
        draft, find = self._draft, self._draft.find
        wants_more = find.get or find.sort or find.name or any(not isinstance(each.value, Find) for each in find.where)
        if not wants_more or tie.find not in find.of or draft.shape.is_inside_another or not draft.shape.list_path:
            return False
        need = Need("", draft.shape.key, draft.lookup.field, draft.tool.source, confidence=1.0)
        bare = Find(find.kind, of=(tie.find,), relation=tie.role, take="all")
        try:
            route = self._binder.bind(Wish(bare, draft.lookup.contract, need, draft.scope, draft.wish.trail))
        except Unbound:
            return False
        if not isinstance(route.source, Flow) or route.source.confidence > weights.OWN_KEY_CONFIDENCE:
            return False  # that is a list of the things themselves, and needs no second one
        draft.test(draft.shape.key, "eq", route.source)
        draft.cost += route.cost + weights.WHOLE_LIST_FOR_ONE
        return True

    def _may_skip_a_level(self, tie: Tie) -> bool:
        draft = self._draft
        if tie.role or draft.wish.trail:
            return False
        if draft.shape.is_inside_another or draft.tool.metadata.ai_metadata.action == "get":  # a guess upon a guess
            return False
        calls = 2 if tie.find.name is None else 3  # this lookup, that of each parent, and that of the name
        return draft.cost + calls * weights.LOOKUP_STEP + weights.SKIPPED_LEVEL < draft.to_beat

    def _shown_parents(self) -> dict[str, Need]:
        """By their members' keys. A person is none: an issue is not an organisation's because its author is."""
        shape, parents = self._draft.shape, {}
        for member in shape.members:
            need = Need("", member.key, shape.likely_field(member) or "", self._draft.tool.source, confidence=1.0)
            is_a_thing = need.field and need.entity != shape.entity and not is_person(need.entity)
            if is_a_thing and "[]" not in member.path and is_plainly_named(member, need):
                parents[member.key] = need
        return parents

    def _each_of(self, tie: Tie, need: Need) -> Route:
        draft = self._draft
        every = Find(need.entity.replace("_", " "), of=(tie.find,), take="all")
        return self._binder.bind(Wish(every, draft.lookup.contract, need, draft.scope, (draft.wish.need.key,)))
