"""Finds: how a model says which thing it means where an id is due, as in `{"find": "customer", "name": "Ada"}`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from toolpath_cypher.errors import BindingError
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json

Operator = Literal["eq", "ne", "lt", "lte", "gt", "gte", "in", "contains", "starts"]
Take = int | Literal["one", "all", "ask"]  # "ask" leaves it to the user, even if only one thing matches
Place = tuple[str | int, ...]  # the way to a value inside a call's arguments

KEYS = ("find", "name", "id", "of", "as", "where", "sort", "take", "skip", "get")
MAX_DEPTH = 6
MAX_PARTS = 20
MAX_TEXT = 2000


@dataclass(frozen=True)
class Where:
    """One condition, in its writer's own words. The value may be a Find."""

    field: str
    operator: Operator
    value: Any


@dataclass(frozen=True)
class Find:
    """An empty `kind` is a thing of any kind, as "Ada" is in "Ada's orders"."""

    kind: str
    name: str | None = None
    id: str | int | None = None
    of: tuple["Find", ...] = ()
    relation: str | None = None
    where: tuple[Where, ...] = ()
    sort: str | None = None
    take: Take = "one"
    skip: int = 0
    get: str | None = None
    # Only the rules that read a prompt write these three.
    refers_back: bool = False  # as "it" does, to the thing of an earlier call
    otherwise: "Find | None" = None  # what else the same words may mean
    is_last_resort: bool = False  # it leaves some of those words out, so it counts only if no fuller reading binds

    def all_finds(self) -> Iterator["Find"]:
        """Itself, and every find within it."""
        yield self
        for inner in (*self.of, *(each.value for each in self.where), self.otherwise):
            if isinstance(inner, Find):
                yield from inner.all_finds()

    def readings(self) -> Iterator["Find"]:
        """Itself, and what else it may mean."""
        yield replace(self, otherwise=None)
        if self.otherwise:
            yield from self.otherwise.readings()

    @property
    def is_me(self) -> bool:
        return self.kind.lower() == "me"

    @property
    def is_several(self) -> bool:
        return self.take == "all" or (isinstance(self.take, int) and self.take > 1)

    @property
    def is_qualified(self) -> bool:
        """Whether it says more than a name or an id."""
        return bool(self.of or self.relation or self.where or self.sort or self.skip or self.get)

    def __str__(self) -> str:
        label = self.name if self.name is not None else self.id
        return (self.kind or "thing") + ("" if label is None else f" {label!r}")


def is_find(value: Any, schema: Json) -> bool:
    """Where the schema has a property called `find`, or wants free-form data, the same object is plain data."""
    if isinstance(value, Find):
        return True
    if not isinstance(value, Mapping) or "find" not in value:
        return False
    schema = item_schema(schema) or schema
    properties = properties_of(schema)
    if "find" in properties:
        return False
    if main_type(schema) == "object" and "anyOf" not in schema:
        return bool(properties)
    return main_type(schema) is not None or value.keys() <= set(KEYS)


def finds_in(arguments: Json, parameters: Json) -> Iterator[tuple[Place, Any]]:
    """Each find among a call's arguments, as it was written, with its place."""
    for name, value in arguments.items():
        yield from _finds_at(value, schema_at(parameters, (name,)), (name,))


def _finds_at(value: Any, schema: Json, place: Place) -> Iterator[tuple[Place, Any]]:
    if is_find(value, schema):
        yield place, value
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _finds_at(member, schema_at(schema, (key,)), (*place, key))


def schema_at(schema: Json, place: Place) -> Json:
    """The schema at a place. It is empty where nothing is said."""
    for key in place:
        found = item_schema(schema) if isinstance(key, int) else properties_of(schema).get(key)
        schema = found or {}
    return schema


def properties_of(schema: Json) -> Json:
    merged: Json = {}
    for variant in (*reversed(schema.get("anyOf", ())), schema):
        merged |= variant.get("properties", {})
    return merged


def item_schema(schema: Json) -> Json | None:
    """What a list holds, or None if the schema wants no list."""
    for variant in (schema, *schema.get("anyOf", ())[:1]):
        if "anyOf" not in variant and main_type(variant) == "array":
            return dict(variant.get("items", {}))
    return None


def read_find(written: Any, depth: int = 1) -> Find:
    """Raises BindingError, with a message from which a model can mend the find."""
    if isinstance(written, Find):
        return written
    if depth > MAX_DEPTH:
        raise BindingError(f"Finds are nested deeper than the limit of {MAX_DEPTH}.")
    if not isinstance(written, Mapping) or not (kind := _text(written, "find")):
        raise BindingError('A find is an object that says its kind of thing, such as {"find": "order"}.')
    if unknown := [str(key)[:100] for key in written if key not in KEYS]:
        raise BindingError(f"A find has no key {unknown[0]!r}. Its keys are {', '.join(KEYS)}; fields go in `where`.")
    if isinstance(written.get("id"), bool) or not isinstance(written.get("id"), str | int | None):
        raise BindingError("A find's `id` is a string or a whole number.")
    if not isinstance(written.get("id", ""), str | int) or written.get("name", "") is None:
        raise BindingError("A find's `id` or `name` cannot be null. Leave the key out.")
    parents = written.get("of") or []
    return Find(
        kind=kind,
        name=_text(written, "name"),
        id=written.get("id"),
        of=tuple(read_find(each, depth + 1) for each in _few(parents if isinstance(parents, list) else [parents])),
        relation=_text(written, "as"),
        where=tuple(_few(list(_conditions(written.get("where") or {}, depth)))),
        sort=_text(written, "sort"),
        take=_take(written),
        skip=_count(written.get("skip") or 0, "skip", least=0),
        get=_text(written, "get"),
    )


def _text(written: Mapping[str, Any], key: str) -> str | None:
    value = written.get(key)
    if value is None:
        return None
    if key == "name" and type(value) in (int, float):
        return str(value)
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_TEXT:
        raise BindingError(f"A find's `{key}` is a text of 1 to {MAX_TEXT:,} characters.")
    return value.strip()


def _take(written: Mapping[str, Any]) -> Take:
    take = written.get("take")
    if take is None or take == "one":
        return "one"
    return "all" if take == "all" else _count(take, "take", least=1)


def _count(value: Any, key: str, least: int) -> int:
    if type(value) not in (int, str) or not str(value).isdecimal() or not least <= int(str(value)[:10]) < 10**9:
        others = ', "one" or "all"' if key == "take" else ""
        raise BindingError(f"A find's `{key}` is a whole number from {least}{others}.")
    return int(value)


def _conditions(where: Any, depth: int) -> Iterator[Where]:
    if not isinstance(where, Mapping):
        raise BindingError('A find\'s `where` is an object, such as {"status": "open", "price": {"gt": 50}}.')
    for field, test in where.items():
        if isinstance(test, Mapping) and "find" not in test:
            tests = test
        else:
            tests = {"in" if isinstance(test, list) else "eq": test}
        if not tests or not str(field).strip():
            raise BindingError(f"The condition on {field!r} is empty.")
        for operator, value in tests.items():
            if operator not in get_args(Operator):
                raise BindingError(f"{operator!r} is no operator. Choose from {', '.join(get_args(Operator))}.")
            yield Where(str(field)[:MAX_TEXT], operator, _operand(field, operator, value, depth))


def _operand(field: str, operator: str, value: Any, depth: int) -> Any:
    if isinstance(value, Mapping):
        return read_find(value, depth + 1)
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str | int | float | None) for each in values):
        raise BindingError(f"The condition on {field!r} takes plain values or one find.")
    if operator == "in":
        return values
    if isinstance(value, list) or (value is None and operator not in ("eq", "ne")):
        raise BindingError(f"`{operator}` on {field!r} takes one value. For any of several, write `in`.")
    return value


def _few(parts: list[Any]) -> list[Any]:
    if len(parts) > MAX_PARTS:
        raise BindingError(f"A find has more than the limit of {MAX_PARTS} parents or conditions.")
    return parts
