"""The inputs that nobody gave. They come from the call's other arguments, then from the graph, then from the user."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from toolpath.planning.conditions import bind_condition
from toolpath.planning.draft import Draft
from toolpath.planning.known import Known
from toolpath.planning.lookups import Contract, Need
from toolpath.planning.matching import SYNONYM, is_person, kind_fit
from toolpath.planning.scopes import from_scope, sibling
from toolpath.planning.sources import Ask, Flow, Limit, Route, Scope, Unbound, Value, Wish, asks_in
from toolpath.query.finds import Find, Take, Where, item_schema, properties_of
from toolpath.reading import pages, vocabulary
from toolpath.weights import planning as weights
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import words


class Binder(Protocol):
    def bind(self, wish: Wish) -> Route: ...


class Inputs:
    def __init__(self, binder: Binder, known: Known) -> None:
        self._binder = binder
        self._known = known

    def complete(self, draft: Draft) -> None:
        """Give a lookup all that it requires."""
        contract, wish = draft.lookup.contract, draft.wish
        for name, setting in contract.settings.items():
            if setting in draft.scope:
                draft.arguments.setdefault((name,), draft.scope[setting])
        if wish.trail and not draft.find.is_qualified:
            self._use_entities(draft)
        for name in reversed(draft.tool.parameters.get("required", ())):  # a child brings its parents along
            if any(place[0] == name for place in draft.arguments):
                continue
            need, schema = contract.need_at(name), draft.tool.parameters["properties"].get(name, {})
            route = self._settled(draft, need) or _for_kind(draft, schema) or _for_whole_list(draft, name, schema)
            if route is None:
                _check_may_ask(draft, need, schema)
                route = self.missing(contract, need, draft.scope, "one", (*wish.trail, wish.need.key))
                route = Route(route.source, route.cost + weights.OPEN_SCOPE, route.scope)
            draft.arguments[name,] = route.source
            draft.scope |= route.scope | ({need.key: route.source} if need.is_key else {})
            draft.cost += route.cost

    def given(self, contract: Contract, need: Need) -> Value | None:
        return self._known.value_for(contract.tool, need.parameter, need.field)

    def missing(self, contract: Contract, need: Need, scope: Scope, take: Take, trail: tuple[str, ...]) -> Route:
        """`trail` holds the keys that this one is on the way to."""
        schema = contract.tool.parameters["properties"].get(need.parameter, {})
        is_linked = need.parameter in contract.linked | contract.declared
        if not need.is_key and not is_linked and (preset := _preset(schema)):
            return Route(preset)
        has_choices = "enum" in (item_schema(schema) or schema)

        def ask(reason: str, limit: Limit = "") -> Route:
            if need.is_key:
                return Route(Ask(need.key, reason, limit), weights.ASKING_FOR_KEY)
            cost = weights.ASKING_FOR_CHOICE if has_choices else weights.ASKING_FOR_VALUE
            topic = contract.settings.get(need.parameter, f"{contract.tool.name}/{need.parameter}")
            return Route(Ask(topic, reason), cost)

        if need.key in trail:
            return ask(f"Its producers need {need.field} themselves.", "cycle")
        if len(trail) >= weights.LONGEST_CHAIN:
            return ask(f"Its chain would be longer than {weights.LONGEST_CHAIN} steps.", "depth_limit")
        may_follow_from_entities = need.field and self._known.entities and not has_choices and not trail
        if not (need.is_key or is_linked or may_follow_from_entities):
            return ask("The request does not give it.")
        find = Find(need.entity.replace("_", " "), take=take)
        wish = Wish(find, contract, need, scope, trail or ("",))
        route = self._produced(wish, ask)
        if trail and need.entity == "user" and isinstance(route.source, Ask):
            # Where users cannot be listed, the things under `/users/{id}` are the signed-in user's.
            mine = self._produced(replace(wish, find=Find("me")), ask)
            return route if isinstance(mine.source, Ask) else mine
        return route

    def _produced(self, wish: Wish, ask: Callable[[str, Limit], Route]) -> Route:
        try:
            route = self._binder.bind(wish)
        except Unbound as failure:
            return ask(str(failure), failure.limit or "no_producer")
        asks = asks_in(route.source)
        if limits := [each for each in asks if each.limit]:  # one id is as hard to give as another
            is_dead_end = limits[0].limit == "no_producer"
            return ask("Its producers need more than is given." if is_dead_end else limits[0].reason, limits[0].limit)
        return ask("The request does not give it.", "") if asks and not wish.need.is_key else route

    def _settled(self, draft: Draft, need: Need) -> Route | None:
        wanted = draft.wish.need
        is_the_thing_itself = need.key == wanted.key and not draft.wish.is_for_detail
        if need.is_key and not is_the_thing_itself and (source := from_scope(need, draft.scope)):
            is_borrowed = from_scope(need, draft.wish.scope) is not None and need.field not in wanted.scope
            if not is_borrowed or draft.wish.is_for_detail or need.entity in draft.borrowed:
                return Route(source)
            if _is_in_it(draft) or _is_only_mentioned(draft):
                return Route(source)
            draft.borrowed.add(need.entity)
            return Route(source, weights.BORROWED_SCOPE)
        if need.is_key and not is_the_thing_itself and (source := _beside_another(draft, need)):
            return Route(source)
        if value := self.given(draft.lookup.contract, need):
            return Route(value, -weights.GIVEN_VALUE_USED * (value.origin != "context"))
        return None

    def _use_entities(self, draft: Draft) -> None:
        """With `entities={"email": ...}`, the customer that nobody named is the one with that address."""
        for place in draft.open_places:
            value = self.given(draft.lookup.contract, draft.need_at(place)) if len(place.place) == 1 else None
            if value and value.origin == "entity" and not draft.is_required(place):
                bind_condition(draft, Where(place.key, "eq", value.value))
                draft.arguments[place.place] = value
                draft.cost -= weights.GIVEN_VALUE_USED


def _beside_another(draft: Draft, need: Need) -> Flow | None:
    """In `/projects/{account}/{slug}`, the account is the one that the project shows."""
    keys = [each for place, each in draft.arguments.items() if place[0] in draft.tool.parameters.get("required", ())]
    return next(filter(None, (sibling(each, need.field) for each in keys)), None)


def _is_in_it(draft: Draft) -> bool:
    """Whatever is read, changed or deleted in a list is on that list, and so is a team whose members are changed."""
    need, tool = draft.wish.need, draft.wish.consumer.tool
    acts_on_it = tool.effect == "read" or tool.metadata.ai_metadata.action in ("delete", "update")
    is_there = acts_on_it or f"{{{need.parameter}}}/" in tool.operation
    return is_there and need.collection is not None and need.collection == draft.lookup.collection


def _is_only_mentioned(draft: Draft) -> bool:
    """An organisation's new invitation names its teams, and adds none to it. People may come from anywhere."""
    consumer, entity = draft.wish.consumer, draft.shape.entity
    if not draft.wish.need.parameter:  # it only leads to the thing that the call takes
        return True
    makes_another = consumer.tool.metadata.ai_metadata.action == "create" and not vocabulary.stems(entity) & {
        *consumer.subject
    }
    return makes_another and not is_person(entity)


def _check_may_ask(draft: Draft, need: Need, schema: Json) -> None:
    name = draft.tool.name
    if vocabulary.is_query_language(schema):
        raise Unbound(f"{name} needs a query in a language of its own.")
    if need.is_key and need.entity == draft.shape.entity and need.key not in draft.wish.need.scope:
        raise Unbound(f"{name} needs a {need.entity} itself.", "cycle")
    if vocabulary.is_search_text(need.parameter, schema) and not draft.wish.trail:
        raise draft.failure("The find has no `name` to search for.")


def _for_kind(draft: Draft, schema: Json) -> Route | None:
    """A search's `type` must be the kind of thing that is needed."""
    for value in (item_schema(schema) or schema).get("enum", ()):
        if isinstance(value, str) and kind_fit(value, draft.shape.entity) >= SYNONYM:
            return Route(Value(value, "default", "the kind of thing that is needed"))
    return None


def _for_whole_list(draft: Draft, name: str, schema: Json) -> Route | None:
    """Nobody need be asked where a list starts, how long its pages are, or for a map of filters."""
    if not draft.shape.list_path or "default" in schema:
        return None
    is_paged = any(" ".join(words(each.key)) in pages.POSITIONS for each in draft.places)
    value: int | Json | None = pages.opening_value(name, schema) if is_paged else None
    if main_type(schema) == "object" and not schema.get("required"):
        value = {}
    return None if value is None else Route(Value(value, "default", "the whole list"))


def _preset(schema: Json) -> Value | None:
    choices: list[Any] = schema.get("enum", [])
    if "default" in schema or len(choices) == 1:
        return Value(schema.get("default", *choices[:1]), "default", "default")
    if properties_of(schema) and not schema.get("required"):
        return Value({}, "default", "none of its members is required")
    return None
