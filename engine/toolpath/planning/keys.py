"""The finds that need no lookup, since they give the key itself."""

from dataclasses import replace
from typing import Any

from toolpath.planning.lookups import Lookup, Need, attribute_of
from toolpath.planning.scopes import agreed
from toolpath.planning.sources import Ask, Route, Value, Wish
from toolpath.planning.ties import Binder
from toolpath.query.finds import Find, Where
from toolpath.reading import labels, vocabulary
from toolpath.reading.vocabulary import stems
from toolpath.weights import planning as weights
from toolpath_ingest.inference.names import HANDLE_WORDS, SPELLINGS


class GivenKeys:
    def __init__(self, binder: Binder) -> None:
        self._binder = binder

    def stated(self, wish: Wish) -> Route | None:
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
            others = [each for each in keys if each.key not in values and self._binder.kinds.fit(parent, each)]
            if not others:
                return None
            fits = {
                each: (self._binder.kinds.fit(parent, each), attribute_of(each.field) in SPELLINGS) for each in others
            }
            key = max(reversed(others), key=fits.__getitem__)
            found = self._binder.bind(
                Wish(parent, wish.consumer, key, route.scope, wish.trail, is_address=wish.is_address)
            )
            scope = found.scope | {key.key: agreed(found.source, key, wish)}
            route = Route(route.source, route.cost + found.cost, scope)
        return route

    def named_by_key(self, wish: Wish) -> Route | None:
        """The pods of the namespace "prod" need no list of namespaces, which the caller may not be allowed to read."""
        name, need = wish.find.name, wish.need
        if not wish.is_address or name is None or wish.find.id is not None:
            return None
        if name.count("/") == 1 and len(need.scope) == 1:  # "acme/site" has its owner in it
            owner, name = name.split("/")
            owners_key = f"{need.source}/{need.scope[0]}"
            if wish.scope.get(owners_key, Value(owner)) != Value(owner) or not labels.is_spelled_as_a_key(owner):
                return None
            wish = replace(wish, scope=wish.scope | {owners_key: Value(owner)})
        if wish.scope.get(need.key, Value(name)) != Value(name):
            return None  # only a lookup can tell whether the call means the same one
        if attribute_of(need.field) not in HANDLE_WORDS or not labels.is_spelled_as_a_key(name):
            return None
        route = self.stated(replace(wish, find=replace(wish.find, name=None, id=name)))
        others = [
            each.key for each in wish.consumer.needs if each.required and each.is_key and each.place != need.place
        ]
        return route if route and all(key in route.scope for key in others) else None

    def without_lookup(self, wish: Wish, offered: list[Lookup]) -> Route | None:
        find = wish.find
        if find.is_me and not find.is_qualified:
            return _me_without_lookup(offered)
        if find.name is None or find.id is not None or not _could_be_the_key(find.name, wish.need):
            return None
        stated = self.stated(replace(wish, find=replace(find, name=None, id=find.name)))
        return stated and replace(stated, cost=stated.cost + weights.ASKING_FOR_VALUE)


def _me_without_lookup(offered: list[Lookup]) -> Route:
    """The tool that shows one user may say which word stands for the signed-in one."""
    for tool in (each.tool for each in offered if each.kind == "shows"):
        for schema in tool.parameters["properties"].values():
            if word := vocabulary.word_for_me(schema):
                return Route(Value(word, "default", "its word for the signed-in user"))
    return Route(Ask("me", "No tool says who the signed-in user is.", "no_producer"), weights.ASKING_FOR_VALUE)


def _could_be_the_key(name: str, need: Need) -> bool:
    attribute = attribute_of(need.field)
    takes_a_name = need.is_key and (attribute in HANDLE_WORDS or attribute not in SPELLINGS)
    return takes_a_name and (" " not in name or attribute == "name")


def _is_stated_by(where: Where, key: Need, wanted: Need) -> bool:
    """As `{"season_number": 2}` states a parameter, and `{"number": 7}` an issue's own key."""
    if where.operator != "eq" or isinstance(where.value, Find | list | None):
        return False
    names = [key.field, key.place] if key != wanted else [key.field, attribute_of(key.field)]
    is_text_for_id = isinstance(where.value, str) and attribute_of(key.field) in HANDLE_WORDS
    return stems(where.field) in map(stems, names) and not is_text_for_id
