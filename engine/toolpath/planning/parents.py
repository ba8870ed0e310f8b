"""Binds `of`, and a find inside `where`: how one lookup is tied to another thing."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from toolpath.planning.conditions import undeclared_key
from toolpath.planning.costs import unsaid_words
from toolpath.planning.detours import Detours
from toolpath.planning.draft import Draft
from toolpath.planning.lookups import Need, attribute_of
from toolpath.planning.matching import MEANT, NESTED, PART, SYNONYM, headline_of, kind_fit, name_fit
from toolpath.planning.scopes import agreed
from toolpath.planning.sending import place_words
from toolpath.planning.shape import Member, shape_of
from toolpath.planning.sources import Flow, Route, Unbound, Wish
from toolpath.planning.ties import Binder, Tie, is_plainly_named
from toolpath.query.finds import Find
from toolpath.reading import vocabulary
from toolpath.reading.synonyms import member_names
from toolpath.reading.vocabulary import stems
from toolpath.weights import planning as weights
from toolpath_ingest.inference.names import SPELLINGS, split_key
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.text.words import nouns


class _Option(NamedTuple):
    """A parameter or a member that could hold the other thing's key. `rank` settles equal fits."""

    fit: float
    rank: tuple[int, ...]
    member: Member
    need: Need


class Parents:
    def __init__(self, binder: Binder, draft: Draft) -> None:
        self._binder = binder
        self._draft = draft

    def bind(self, tie: Tie) -> None:
        """Each way returns whether it applies. The first one that does and can be bound is taken."""
        ways: list[Callable[[Tie], bool]] = [self._by_member, self._by_unkeyed_member]
        if tie.operator in ("eq", "in"):
            ways = [self._by_being_personal, self.bind_enclosing, self._by_parameter, *ways]
            detours = Detours(self._binder, self._draft)
            ways += [self._by_its_name, self._by_its_only_parent]
            ways += [detours.by_each_parent, detours.by_a_shown_parent, detours.by_its_mention]
        failures = []
        for way in ways:
            try:
                if way(tie):
                    return
            except Unbound as failure:
                failures.append(failure)
        relation = f" as its {tie.role}" if tie.role else ""
        wanted = self._draft.find.kind or self._draft.shape.entity
        other = "signed-in user" if tie.find.is_me else tie.find
        raise failures[0] if failures else self._draft.failure(f"Nothing ties the {wanted} to the {other}{relation}.")

    def _by_being_personal(self, tie: Tie) -> bool:
        """A list of "my repositories" also has those that I only work on, so an owner in the address is checked."""
        draft = self._draft
        if not (tie.find.is_me and tie.role is None and vocabulary.is_personal(draft.tool)):
            return False
        if narrowing := unsaid_words(Find(draft.shape.entity), draft.lookup):  # such as those that I starred
            draft.cost += weights.NOT_MY_OWN * bool(narrowing & unsaid_words(draft.find, draft.lookup))
            return True
        for member in draft.shape.members:
            if member.field == f"{draft.shape.entity}.owner":
                owner = Need("", member.key, member.field, draft.tool.source, confidence=1.0)
                for need in self._binder.kinds.handles_of(tie.find, draft.tool, owner):
                    draft.test(member.key, "eq", self._binder.bind(self._wish(tie.find, need)).source)
        return True

    def _by_parameter(self, tie: Tie) -> bool:
        draft = self._draft
        if tie.role and draft.shape.holder is None and draft.shape.key:
            return False  # whoever owns a contact need not own the company that it mentions
        options = []
        for at, place in enumerate(draft.open_places):
            if place_words(draft, place)[1] not in ("eq", "in") or vocabulary.leaves_none_out(place.key):
                continue
            is_required = draft.is_required(place)
            if tie.role and draft.shape.is_inside_another and not is_required:
                continue  # the filter is for the things around it
            for need in self._needs_at(place, tie):
                if fit := self._fit(tie, place, need):
                    is_own_key = attribute_of(need.field) in SPELLINGS  # a repository's name, and not its owner
                    rank = (is_required, is_plainly_named(place, need), is_own_key, at if is_required else 0)
                    options.append(_Option(fit, rank, place, need))
        if not options:
            return False
        fit, _, place, need = _the_best(options, tie)
        source = self._route(tie, need, is_address=draft.is_required(place)).source
        if tie.role is None:
            source = draft.scope[need.key] = agreed(source, need, draft.wish)
        draft.send(place, source, "its parent")
        draft.explained |= stems(need.entity)
        draft.pay_for(fit)
        tested = place_words(draft, place)[0] - vocabulary.KEY_WORDS
        same_key = [each for each in draft.shape.members if each.field == need.field]
        shown = [each for each in same_key if stems(" ".join(each.names)) - vocabulary.KEY_WORDS == tested]
        if len(shown) == 1 and not draft.is_required(place):
            draft.test(shown[0].key, "eq", source, is_on_server=True)
        return True

    def _needs_at(self, place: Member, tie: Tie) -> list[Need]:
        draft = self._draft
        if keys := [need for need in draft.lookup.contract.needs_at(place.path) if need.is_key]:
            if draft.is_required(place):
                # The owner in a comment's address is its repository's, and so plays no role for the comment.
                return [need for need in keys if tie.role is None or need.field not in draft.wish.need.scope]
            picks_the_thing_itself = keys[0].entity == draft.shape.entity and is_plainly_named(place, keys[0])
            return [] if picks_the_thing_itself else keys
        is_named = stems(place.names[-1]) - stems("id") == stems(tie.role or tie.find.kind)
        if not (is_named or tie.role) or main_type(place.schema) == "boolean" or "enum" in place.schema:
            return []
        return self._binder.kinds.needs_of(tie.find, draft.tool, draft.need_at(place), place.schema)

    def _by_member(self, tie: Tie) -> bool:
        """The item shows the other thing's key, as an order shows its `customer_id`."""
        draft = self._draft
        options = []
        for member in draft.shape.members:
            is_its_own = member.key == draft.shape.key or (len(member.names) == 1 and self._is_own_key(member))
            field = draft.shape.likely_field(member)
            if field and not is_its_own and len(member.names) <= 2:
                need = Need("", member.key, field, draft.tool.source, confidence=1.0)
                if (member.field or self._is_worth_a_guess(tie, member, need)) and (
                    fit := self._fit(tie, member, need)
                ):
                    rank = (is_plainly_named(member, need), attribute_of(need.field) == "id", -len(member.names))
                    options.append(_Option(fit, rank, member, need))
        if not options:
            return False
        fit, _, member, need = _the_best(options, tie)
        source = self._route(tie, need).source
        spellings = [each.member.key for each in options if nouns(each.member.key) == nouns(member.key)]
        draft.test(",".join(spellings), tie.operator, source)  # `assignee.id` or `assignees.id`
        draft.cost += weights.PARENT_NOT_SENT
        draft.pay_for(fit)
        return True

    def _is_worth_a_guess(self, tie: Tie, member: Member, need: Need) -> bool:
        """An unsure key must be named for the tie. A lookup that requires such a thing is better given it."""
        is_required = any(each.required and each.entity == need.entity for each in self._draft.lookup.contract.needs)
        is_named = is_plainly_named(member, need) or stems(need.entity) <= stems(member.names[-1])
        if is_required:  # but an employee's page needs an employee, and shows another as the manager
            return tie.role is not None and need.entity == self._draft.shape.entity
        return tie.role is not None or is_named

    def _is_own_key(self, member: Member) -> bool:
        return (member.field or "").startswith(f"{self._draft.shape.entity}.") and len(stems(member.names[0])) == 1

    def _by_unkeyed_member(self, tie: Tie) -> bool:
        """No edge says what the member holds, but it is named for the role."""
        draft = self._draft
        members = [each for each in draft.shape.members if main_type(each.schema) != "boolean"]
        members = [each for each in members if each.key != draft.shape.key]
        said = tie.role or tie.find.kind
        match = draft.matcher.member(said, members, draft.shape.entity, by_meaning=False) if said else None
        named = match.members[0] if match and match.fit >= SYNONYM else None
        needs = self._binder.kinds.needs_of(tie.find, draft.tool, Need("", said, source=draft.tool.source))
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

    def bind_enclosing(self, tie: Tie) -> bool:
        """The result lists the parents, and the thing lies inside each: the assignee of the issue called X."""
        draft = self._draft
        if not draft.shape.is_inside_another or draft.arguments or draft.enclosing or tie.role:
            return False
        for output in draft.lookup.contract.outputs:
            lookup = replace(draft.lookup, path=output.path, field=output.field, confidence=output.confidence)
            shape, need = shape_of(lookup), Need("", output.path, output.field, draft.tool.source, confidence=1.0)
            parents_path = f"{shape.list_path}.{shape.holder}".strip(".")
            is_around = shape.holder is not None and draft.path.startswith(parents_path)
            is_listed = output.path != draft.path and shape.list_path and not shape.is_inside_another
            if is_around and is_listed and tie.find.kind and self._is_of_its_kind(tie.find, need):
                route = self._binder.through(self._wish(tie.find, self._in_calls_scope(need, tie)), lookup)
                assert isinstance(route.source, Flow)
                draft.enclosing = route.source
                draft.explained |= {*lookup.contract.subject}
                draft.cost += route.cost - weights.LOOKUP_STEP
                return True
        return False

    def _is_of_its_kind(self, find: Find, need: Need) -> bool:
        fit = self._binder.kinds.fit(find, need)
        return fit >= SYNONYM or (0 < fit <= MEANT and find.name is not None)

    def _in_calls_scope(self, need: Need, tie: Tie) -> Need:
        """In a call on one issue, another issue is of the same repository, unless its find says where it is."""
        alike = [each for each in self._draft.wish.consumer.needs if each.entity == need.entity and each.required]
        return replace(need, scope=alike[0].scope) if alike and not tie.find.of else need

    def _by_its_name(self, tie: Tie) -> bool:
        """No edge says what `domain` takes, but the parent is a domain and has a name."""
        draft, parent = self._draft, tie.find
        if tie.role or parent.name is None or parent.is_qualified or parent.id is not None:
            return False
        for place in draft.open_places:
            says_id = "id" in nouns(f"{place.key} {place.schema.get('description', '')}")
            takes_a_name = main_type(place.schema) == "string" and not says_id and "enum" not in place.schema
            if takes_a_name and not draft.need_at(place).is_key and kind_fit(parent.kind, place.key) >= NESTED:
                draft.send(place, parent.name, "its parent")
                draft.cost += weights.UNDECLARED_MEMBER
                return True
        return False

    def _by_its_only_parent(self, tie: Tie) -> bool:
        """An API about podcasts calls them shows. Episodes are listed by nothing else, and the name is checked."""
        draft = self._draft
        needs = [draft.need_at(place) for place in draft.open_places if draft.is_required(place)]
        needs = [need for need in needs if need.is_key and need.key not in draft.scope]
        if tie.role or tie.find.name is None or len(needs) != 1 or draft.shape.is_inside_another:
            return False
        if not draft.shape.list_path or not self._binder.kinds.is_only_spoken_of(tie.find, draft.tool.source):
            return False
        draft.pay_for(0.0)
        return self._by_parameter(Tie(replace(tie.find, kind=needs[0].entity.replace("_", " "))))

    def _fit(self, tie: Tie, member: Member, need: Need) -> float:
        if tie.role is None:
            return self._binder.kinds.fit(tie.find, need)
        if self._binder.kinds.is_another(tie.find, need):
            return 0.0  # an issue is nobody's author, so the relation is meant the other way round
        names = [name for name in member.names if not stems(name) <= vocabulary.FILTER_WRAPPERS | stems("id any in")]
        said = [name.removesuffix(".any") for name in (names[:1] if member.inside else names[-1:])]
        named = Member(member.path, member.schema, tuple(said) or member.names, need.field)
        role, *other_names = member_names(tie.role)
        if (fit := name_fit(stems(role), named, "")) >= SYNONYM:
            return fit
        for at, name in enumerate([*other_names, f"{role} {need.entity}"], 1):  # the input is in `input_file_id`
            if name_fit(stems(name), named, "") >= SYNONYM:
                return SYNONYM - at / 100
        is_its_head = nouns(role) == split_key(member.names[-1])[0][-1:]  # a vet is in `attending_vet_id`
        return PART if is_its_head and not member.inside else 0.0

    def _wish(self, find: Find, need: Need) -> Wish:
        draft = self._draft
        return Wish(find, draft.lookup.contract, need, draft.scope, draft.wish.trail)

    def _route(self, tie: Tie, need: Need, *, is_address: bool = False) -> Route:
        draft = self._draft
        route = self._binder.bind(replace(self._wish(tie.find, need), is_address=is_address))
        draft.cost += route.cost
        draft.scope |= route.scope if tie.role is None else {}
        return route


def _the_best(options: list[_Option], tie: Tie) -> _Option:
    """An issue may have a user as its author and as its assignee, and only the find's writer knows which."""
    best = max(options, key=lambda option: (option.fit, option.rank))
    equals = [each for each in options if (each.fit, each.rank) == (best.fit, best.rank)]
    rivals = {each.member.key for each in equals if each.need.entity == best.need.entity}
    holders = {nouns(key.rpartition(".")[0] or key) for key in rivals}
    if len(holders) > 1 and not is_plainly_named(best.member, best.need):
        raise Unbound(f"The {tie.find} could be {' or '.join(sorted(rivals))}. Say which with `as`.")
    return best
