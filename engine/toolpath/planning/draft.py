"""One lookup while a find's parts are bound to it: what it will be sent, and which of its items count."""

from dataclasses import replace
from typing import Any

from toolpath.planning.lookups import Lookup, Need
from toolpath.planning.matching import Matcher
from toolpath.planning.shape import Member, shape_of
from toolpath.planning.sources import Flow, Node, Source, Unbound, Value, Wish
from toolpath.query.finds import Operator, Place
from toolpath.query.items import Condition, Item
from toolpath.query.references import whole_reference
from toolpath.weights.planning import INEXACT_MATCH
from toolpath_ingest.jsonschema.schemas import join

_FIELDS_SHOWN = 40


class Draft:
    def __init__(self, wish: Wish, lookup: Lookup, matcher: Matcher, to_beat: float) -> None:
        self.to_beat = to_beat  # the cost of the best route so far
        self.wish = wish
        self.find = wish.find
        self.lookup = lookup
        self.tool = lookup.tool
        self.matcher = matcher
        self.shape = shape_of(lookup)
        self.path = lookup.path
        self.arguments: dict[Place, Source] = {
            (name,): Value(value, "default", "the kind of thing that is needed")
            for name, value in lookup.selector.items()
            if name in self.tool.parameters["properties"]
        }
        self.item = Item()
        self.enclosing: Flow | None = None  # the parent, where the thing lies inside it in this very result
        self.scope = dict(wish.scope)
        self.explained: set[str] = set()  # the lookup's words that the find accounts for
        self.borrowed: set[str] = set()  # the call's things that it looks within; one may have two keys
        self.notes: list[str] = []
        self.cost = 0.0
        for name, value in lookup.selector.items():
            if (name,) not in self.arguments:
                self.test(join(self.shape.holder or "", name), "eq", value)

    @property
    def places(self) -> list[Member]:
        return self.shape.places

    @property
    def open_places(self) -> list[Member]:
        return [each for each in self.places if each.place not in self.arguments]

    @property
    def node(self) -> Node:
        return self.enclosing.node if self.enclosing else Node(self.lookup.contract, self.arguments)

    def need_at(self, place: Member) -> Need:
        return self.lookup.contract.need_at(place.path)

    def is_required(self, place: Member) -> bool:
        return len(place.place) == 1 and place.place[0] in self.tool.parameters.get("required", ())

    def send(self, place: Member, value: Any, why: str) -> None:
        self.arguments[place.place] = value if isinstance(value, Source) else Value(value, "prompt", why)

    def test(self, key: str, operator: Operator, value: Any, **flags: bool) -> None:
        """The value is a Source, or is written as an argument is."""
        if isinstance(value, Value):
            value = value.value
        if reference := whole_reference(value):
            condition = Condition(key, operator, str(reference)[1:-1], refers=True, **flags)
        else:
            condition = Condition(key, operator, unescaped(value), **flags)
        if condition not in self.item.conditions:
            self.item = replace(self.item, conditions=(*self.item.conditions, condition))

    def pay_for(self, fit: float) -> None:
        self.cost += INEXACT_MATCH * (1 - fit)

    def failure(self, what: str) -> Unbound:
        """An error from which a model can mend its find."""
        shown = [each.key for each in sorted(self.shape.members, key=lambda each: len(each.names))]
        taken = [each.key for each in self.places]
        offers = [f"{verb} {_listed(names)}" for verb, names in (("shows", shown), ("takes", taken)) if names]
        return Unbound(f"{what} {self.tool.name} {'; it '.join(offers) or 'does not say what it shows'}.")


def unescaped(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(unescaped, value))
    return value.replace("\\$", "$") if isinstance(value, str) else value


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _FIELDS_SHOWN} more" if len(names) > _FIELDS_SHOWN else ""
    return ", ".join(names[:_FIELDS_SHOWN]) + more
