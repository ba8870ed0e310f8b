"""Binds `of`, and a find inside `where`: how one lookup is tied to another thing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from toolpath.calls.finds import Find, Operator
from toolpath.planning.conditions import place_words, undeclared_key
from toolpath.planning.draft import Draft
from toolpath.planning.kinds import Kinds
from toolpath.planning.lookups import Lookup, Need, attribute_of
from toolpath.planning.matching import SYNONYM, headline_of, name_fit
from toolpath.planning.scopes import agreed
from toolpath.planning.shape import Member, Shape
from toolpath.planning.sources import Flow, Route, Unbound, Wish
from toolpath.reading import vocabulary
from toolpath.reading.vocabulary import stems
from toolpath.weights import planning as weights
from toolpath_ingest.entities.names import SPELLINGS


class Binder(Protocol):
    kinds: Kinds

    def bind(self, wish: Wish) -> Route: ...

    def through(self, wish: Wish, lookup: Lookup) -> Route: ...


@dataclass(frozen=True)
class Tie:
    """Another thing, and what it is to the wanted one. Without a role, it is simply its parent."""

    find: Find
    role: str | None = None
    operator: Operator = "eq"


class Parents:
    def __init__(self, binder: Binder, draft: Draft) -> None:
        self._binder = binder
        self._draft = draft

    def bind(self, tie: Tie) -> None:
        """Each way returns whether it applies. The first one that does and can be bound is taken."""
        ways: list[Callable[[Tie], bool]] = [self._by_member, self._by_unkeyed_member]
        if tie.operator in ("eq", "in"):
            ways = [self._by_being_personal, self._by_enclosing, self._by_parameter, *ways, self._by_each_parent]
        failures = []
        for way in ways:
            try:
                if way(tie):
                    return
            except Unbound as failure:
                failures.append(failure)
        relation = f" as its {tie.role}" if tie.role else ""
        wanted = self._draft.find.kind or self._draft.shape.entity
        raise failures[0] if failures else self._draft.failure(f"Nothing ties a {wanted} to the {tie.find}{relation}.")

    def _by_being_personal(self, tie: Tie) -> bool:
        return tie.find.is_me and tie.role is None and vocabulary.is_personal(self._draft.tool)

    def _by_parameter(self, tie: Tie) -> bool:
        draft = self._draft
        options: list[tuple[tuple[float, ...], Member, Need]] = []
        for at, place in enumerate(draft.open_places):
            if place_words(draft, place)[1] not in ("eq", "in"):
                continue
            for need in self._needs_at(place, tie):
                if fit := self._fit(tie, place, need):
                    is_own_key = attribute_of(need.field) in SPELLINGS  # a repository's name, and not its owner
                    rank = (fit, draft.is_required(place), _is_plainly_named(place, need), is_own_key)
                    options.append(((*rank, at if draft.is_required(place) else 0), place, need))
        if not options:
            return False
        (fit, *_), place, need = _the_best(options, tie)
        route = self._route(tie, need)
        source = agreed(route.source, need, draft.wish) if tie.role is None else route.source
        draft.send(place, source, "its parent")
        draft.scope |= {need.key: source} if tie.role is None else {}
        draft.explained |= stems(need.entity)
        draft.pay_for(fit)
        shown = [each for each in draft.shape.members if each.field == need.field and _is_named_alike(each, place)]
        if len(shown) == 1 and not draft.is_required(place):
            draft.test(shown[0].key, "eq", source, is_on_server=True)
        return True

    def _needs_at(self, place: Member, tie: Tie) -> list[Need]:
        draft = self._draft
        if keys := [need for need in draft.lookup.contract.needs_at(place.path) if need.is_key]:
            is_same_kind = keys[0].entity == draft.shape.entity
            return [] if is_same_kind and not draft.is_required(place) and _is_plainly_named(place, keys[0]) else keys
        is_named = stems(place.names[-1]) - stems("id") == stems(tie.role or tie.find.kind)
        if (is_named or tie.role) and place.schema.get("type") != "boolean" and "enum" not in place.schema:
            return self._binder.kinds.needs_of(tie.find, draft.need_at(place))
        return []

    def _by_member(self, tie: Tie) -> bool:
        """The item shows the other thing's key, as an order shows its `customer_id`."""
        draft = self._draft
        options: list[tuple[tuple[float, ...], Member, Need]] = []
        for member in draft.shape.members:
            is_its_own = member.key == draft.shape.key or (len(member.names) == 1 and self._is_own_key(member))
            if member.field and not is_its_own and len(member.names) <= 2:
                need = Need("", member.key, member.field, draft.tool.source, confidence=1.0)
                if fit := self._fit(tie, member, need):
                    rank = (fit, _is_plainly_named(member, need), attribute_of(need.field) == "id", -len(member.names))
                    options.append((rank, member, need))
        if not options:
            return False
        (fit, *_), member, need = _the_best(options, tie)
        source = self._route(tie, need).source
        draft.test(member.key, tie.operator, source)
        draft.cost += weights.PARENT_NOT_SENT
        draft.pay_for(fit)
        return True

    def _is_own_key(self, member: Member) -> bool:
        return (member.field or "").startswith(f"{self._draft.shape.entity}.") and len(stems(member.names[0])) == 1

    def _by_unkeyed_member(self, tie: Tie) -> bool:
        """No edge says what the member holds, but it is named for the role."""
        draft, members = self._draft, self._draft.shape.members
        said = tie.role or tie.find.kind
        match = draft.matcher.member(said, members, draft.shape.entity, by_meaning=False) if said else None
        named = match.members[0] if match and match.fit >= SYNONYM else None
        needs = self._binder.kinds.needs_of(tie.find, Need("", said, source=draft.tool.source))
        if not needs or (named is None and (draft.shape.open_object is None or (tie.find.is_me and not tie.role))):
            return False
        source = self._route(tie, needs[0]).source
        if named is None:
            draft.test(undeclared_key(draft, said), tie.operator, source, is_undeclared=True)
        else:
            inner = headline_of(named, members) if named.is_object else []
            draft.test(",".join(each.key for each in inner or [named]), tie.operator, source)
        draft.cost += weights.PARENT_NOT_SENT + weights.UNDECLARED_MEMBER
        return True

    def _by_enclosing(self, tie: Tie) -> bool:
        """The result lists the parents, and the thing lies inside each: the assignee of the issue called X."""
        draft = self._draft
        if not draft.shape.is_inside_another or draft.arguments or draft.enclosing or tie.role:
            return False
        for output in draft.lookup.contract.outputs:
            lookup = replace(draft.lookup, path=output.path, field=output.field, confidence=output.confidence)
            shape, need = Shape(lookup), Need("", output.path, output.field, draft.tool.source, confidence=1.0)
            is_around = shape.holder is not None and draft.path.startswith(
                f"{shape.list_path}.{shape.holder}".strip(".")
            )
            is_listed = output.path != draft.path and shape.list_path and not shape.is_inside_another
            if is_around and is_listed and tie.find.kind and self._binder.kinds.fit(tie.find, need) >= SYNONYM:
                route = self._binder.through(self._wish(tie.find, need), lookup)
                assert isinstance(route.source, Flow)
                draft.enclosing = route.source
                draft.explained |= {*lookup.contract.subject}
                draft.cost += route.cost - weights.LOOKUP_STEP
                return True
        return False

    def _by_each_parent(self, tie: Tie) -> bool:
        """`of` skips a level: the tasks of a project, where only each of its sections lists tasks."""
        draft = self._draft
        open_keys = [(place, draft.need_at(place)) for place in draft.open_places if draft.is_required(place)]
        open_keys = [(place, need) for place, need in open_keys if need.is_key and need.key not in draft.scope]
        if not open_keys or tie.role or draft.wish.trail or open_keys[-1][1].entity == draft.shape.entity:
            return False
        place, need = open_keys[-1]
        every = Find(need.entity.replace("_", " "), of=(tie.find,), take="all")
        route = self._binder.bind(replace(self._wish(every, need), trail=(draft.wish.need.key,)))
        draft.send(place, route.source, "each of its parents")
        draft.scope |= route.scope | {need.key: route.source}
        draft.cost += route.cost + weights.SKIPPED_LEVEL
        return True

    def _fit(self, tie: Tie, member: Member, need: Need) -> float:
        if tie.role is None:
            return self._binder.kinds.fit(tie.find, need)
        names = [name for name in member.names if not stems(name) <= vocabulary.FILTER_WRAPPERS | stems("id any in")]
        named = Member(
            member.path, member.schema, tuple(names[:1] if member.inside else names[-1:]) or member.names, need.field
        )
        fits = [name_fit(stems(name), named, frozenset()) for name in vocabulary.names_of_role(tie.role)]
        return next(
            (fit if at == 0 else min(fit, SYNONYM) - at / 100 for at, fit in enumerate(fits) if fit >= SYNONYM), 0.0
        )

    def _wish(self, find: Find, need: Need) -> Wish:
        draft = self._draft
        return Wish(find, draft.lookup.contract, need, draft.scope, draft.wish.trail)

    def _route(self, tie: Tie, need: Need) -> Route:
        draft = self._draft
        route = self._binder.bind(self._wish(tie.find, need))
        draft.cost += route.cost
        draft.scope |= route.scope if tie.role is None else {}
        return route


def _the_best(
    options: list[tuple[tuple[float, ...], Member, Need]], tie: Tie
) -> tuple[tuple[float, ...], Member, Need]:
    """An issue may have a user as its author and as its assignee, and only the find's writer knows which."""
    best = max(options, key=lambda option: option[0])
    rivals = {member.key for rank, member, need in options if rank == best[0] and need.entity == best[2].entity}
    if len({key.rpartition(".")[0] or key for key in rivals}) > 1 and not _is_plainly_named(*best[1:]):
        raise Unbound(f"The {tie.find} could be {' or '.join(sorted(rivals))}. Say which with `as`.")
    return best


def _is_plainly_named(member: Member, need: Need) -> bool:
    """`customer_id` is, and `referrer_id` is not."""
    said = stems(" ".join(member.names)) - vocabulary.FILTER_WRAPPERS - vocabulary.KEY_WORDS
    return said <= stems(need.entity) or vocabulary.are_same_kind(said, stems(need.entity))


def _is_named_alike(member: Member, place: Member) -> bool:
    return stems(" ".join(member.names)) - vocabulary.KEY_WORDS == stems(place.names[-1]) - vocabulary.KEY_WORDS
