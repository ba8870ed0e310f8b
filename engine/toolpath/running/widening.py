"""A server's filter may be stricter than a find, as it is where case counts. So a lookup that finds nothing is made
again without the texts that its items are checked for anyway."""

from collections.abc import Iterator
from typing import Any

from toolpath.query.comparing import folded, values_at
from toolpath.query.finds import item_schema, properties_of
from toolpath.query.items import Item
from toolpath.reading.vocabulary import is_search_text, stems
from toolpath.running.events import RunState
from toolpath.running.lists import Lookup, Send, read_again
from toolpath_ingest.model import Json

Place = tuple[str, ...]


def read_unfiltered(state: RunState, lookup: Lookup, item: Item, send: Send) -> list[Any] | None:
    """The items that the server may have hidden, among others. None if no filter can be left out safely."""
    arguments, keys = lookup.arguments, []
    texts = list(_optional_texts(lookup.arguments, lookup.tool.parameters, ()))
    for key, value in _checked(item):
        places = [place for place, sent, schema in texts if _is_same(sent, value) and _filters(place, schema, key)]
        if len(places) == 1:  # of two, one stands for a condition that only the server can test
            arguments = _without(arguments, places[0])
            keys.append(key)
    members = read_again(state, lookup, arguments, send) if keys else None
    if members is None:
        return None
    return [member for member in members if all(values_at(member, key) for key in keys)] or None


def _checked(item: Item) -> Iterator[tuple[str, Any]]:
    if item.key is not None:
        yield item.key, item.value
    for condition in item.conditions:
        if condition.is_on_server and condition.operator == "eq" and not _is_about_an_id(condition.key):
            yield condition.key, condition.value


def _is_about_an_id(key: str) -> bool:
    """An id has one spelling."""
    return all("id" in stems(each) for each in key.split(","))


def _optional_texts(arguments: Json, schema: Json, outer: Place) -> Iterator[tuple[Place, str, Json]]:
    for name, value in arguments.items():
        inner = properties_of(schema).get(name, {})
        if isinstance(value, dict):
            yield from _optional_texts(value, inner, (*outer, name))
            continue
        text = value[0] if isinstance(value, list) and len(value) == 1 else value
        is_free = name not in schema.get("required", ()) and "enum" not in (item_schema(inner) or inner)
        if isinstance(text, str) and is_free:
            yield (*outer, name), text, inner


def _is_same(sent: str, value: Any) -> bool:
    return folded(sent).lstrip("#@") == folded(value).lstrip("#@")


def _filters(place: Place, schema: Json, key: str) -> bool:
    return is_search_text(place[-1], schema) or bool(stems(" ".join(place)) & stems(key))


def _without(arguments: Json, place: Place) -> Json:
    """An object that held nothing else goes too."""
    name, *rest = place
    others = {key: value for key, value in arguments.items() if key != name}
    inner = _without(arguments.get(name, {}), tuple(rest)) if rest else None
    return others | {name: inner} if inner else others
