"""Finds: how a model says which thing it means where an id is due, as in `{"find": "customer", "name": "Ada"}`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from toolpath.query.items import Take, is_several
from toolpath.query.predicates import Group, leaves, mapped
from toolpath_cypher.errors import FindError
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import Operator
from toolpath_ingest.model.paths import Place
from toolpath_ingest.model.schema import item_schema, main_type, properties_of, schema_at

KEYS = ("find", "name", "search", "id", "of", "as", "where", "any", "not", "sort", "take", "skip", "get")
MAX_DEPTH = 6
MAX_PARTS = 20
MAX_TEXT = 2000


@dataclass(frozen=True)
class Where:
    """One condition, as it was written. The value may be a Find, and for `in` it is a tuple."""

    field: str
    operator: Operator
    value: Any
    counts: bool = False  # it tests the size of a list or of a child relation

    @property
    def values(self) -> tuple[Any, ...]:
        """The members of an `in`, or else the one value."""
        return self.value if isinstance(self.value, tuple) else (self.value,)


@dataclass(frozen=True)
class Find:
    kind: str
    name: str | None = None
    id: str | int | None = None
    of: tuple["Find", ...] = ()
    relation: str | None = None
    where: tuple[Where | Group[Where], ...] = ()
    sort: str | None = None
    take: Take = "one"
    skip: int = 0
    get: str | None = None
    search: str | None = None

    @property
    def is_me(self) -> bool:
        return self.kind.rpartition("/")[2].lower() == "me"

    @property
    def is_several(self) -> bool:
        return is_several(self.take)

    def all_finds(self) -> Iterator["Find"]:
        """Yields this find, and every find nested in it."""
        yield self
        for inner in (*self.of, *(each.value for each in leaves(self.where))):
            if isinstance(inner, Find):
                yield from inner.all_finds()

    def changed(self, change: Callable[["Find"], "Find"]) -> "Find":
        """Returns a copy with `change` applied to it, or if that changes nothing, to each nested find."""
        if (new := change(self)) != self:
            return new

        def in_condition(each: Where) -> Where:
            return replace(each, value=each.value.changed(change)) if isinstance(each.value, Find) else each

        return replace(self, of=tuple(each.changed(change) for each in self.of), where=mapped(self.where, in_condition))

    def written(self, take: Take = "one") -> Json:
        """Returns the JSON that `read_find` reads as this find, with the same default for `take`."""
        of = [each.written() for each in self.of]
        groups = {each.kind: each.parts for each in self.where if isinstance(each, Group)}
        options = [_written(each.parts if isinstance(each, Group) else (each,)) for each in groups.get("any", ())]
        members = {
            "find": self.kind,
            "name": self.name,
            "search": self.search,
            "id": self.id,
            "of": of[0] if len(of) == 1 else of or None,
            "as": self.relation,
            "where": _written(self.where) or None,
            "any": options or None,
            "not": _written(groups.get("not", ())) or None,
            "sort": self.sort,
            "skip": self.skip or None,
            "take": None if self.take == take else self.take,
            "get": self.get,
        }
        return {key: value for key, value in members.items() if value is not None}

    def __str__(self) -> str:
        label = next((each for each in (self.name, self.id, self.search) if each is not None), None)
        return self.kind + ("" if label is None else f" {label!r}")


def _written(conditions: tuple[Where | Group[Where], ...]) -> Json:
    fields: dict[str, Json] = {}
    for each in conditions:
        if isinstance(each, Where):
            value = each.value.written() if isinstance(each.value, Find) else each.value
            tests = fields.setdefault(each.field, {})
            tests = tests.setdefault("count", {}) if each.counts else tests
            tests[each.operator] = list(value) if isinstance(value, tuple) else value
    return {field: _plain(tests) for field, tests in fields.items()}


def _plain(tests: Json) -> Any:
    """Returns the tests without a redundant `eq`."""
    if list(tests) == ["eq"]:
        return tests["eq"]
    return tests | {"count": _plain(tests["count"])} if "count" in tests else tests


def is_find(value: Any, schema: Json) -> bool:
    """Returns whether a value is a find. It is plain data if its schema has a `find` property or is free-form."""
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
    """Yields each find among a call's arguments, as it was written, with its place."""
    for name, value in arguments.items():
        yield from _finds_at(value, schema_at(parameters, (name,)), (name,))


def _finds_at(value: Any, schema: Json, place: Place) -> Iterator[tuple[Place, Any]]:
    if is_find(value, schema):
        yield place, value
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _finds_at(member, schema_at(schema, (key,)), (*place, key))


def read_find(written: Any, depth: int = 1, take: Take = "one") -> Find:
    """Raises FindError, with a message from which a model can mend the find."""
    if isinstance(written, Find):
        return written
    if depth > MAX_DEPTH:
        raise FindError(f"Finds are nested deeper than the limit of {MAX_DEPTH}.")
    if not isinstance(written, Mapping) or not (kind := _text(written, "find")):
        raise FindError('A find is an object that says its kind of thing, such as {"find": "order"}.')
    if unknown := [str(key)[:100] for key in written if key not in KEYS]:
        raise FindError(f"A find has no key {unknown[0]!r}. Its keys are {', '.join(KEYS)}; fields go in `where`.")
    if isinstance(written.get("id"), bool) or not isinstance(written.get("id"), str | int | None):
        raise FindError("A find's `id` is a string or a whole number.")
    if not isinstance(written.get("id", ""), str | int) or written.get("name", "") is None:
        raise FindError("A find's `id` or `name` cannot be null. Leave the key out.")
    if written.get("of") == [] and written.get("take") == "all":
        raise FindError("A find's `of` is an empty list. To take the rows of every parent, leave it out.")
    parents = written.get("of") or []
    return Find(
        kind=kind,
        name=_text(written, "name"),
        id=written.get("id"),
        of=tuple(read_find(each, depth + 1) for each in _few(parents if isinstance(parents, list) else [parents])),
        relation=_text(written, "as"),
        where=read_conditions(written, depth),
        sort=_text(written, "sort"),
        take=_take(written, take),
        skip=_count(written.get("skip") or 0, "skip", least=0),
        get=_text(written, "get"),
        search=_text(written, "search"),
    )


def read_conditions(written: Mapping[str, Any], depth: int = 1) -> tuple[Where | Group[Where], ...]:
    """Returns the conditions under `where`, `any` and `not`."""

    def group(key: str, where: Any) -> tuple[Where, ...]:
        if not (conditions := tuple(_few(list(_conditions(where, depth))))) and key != "where":
            raise FindError(f"A find's `{key}` holds an empty condition.")
        return conditions

    conditions: list[Where | Group[Where]] = [*group("where", written.get("where") or {})]
    if (options := written.get("any")) is not None:
        if not isinstance(options, list) or not options:
            raise FindError('A find\'s `any` is a list of conditions, such as [{"tag": "ml"}, {"owner": "ops"}].')
        groups = [group("any", each) for each in _few(options)]
        conditions.append(Group("any", tuple(each[0] if len(each) == 1 else Group("all", each) for each in groups)))
    if written.get("not") is not None:
        conditions.append(Group("not", group("not", written["not"])))
    return tuple(conditions)


def _text(written: Mapping[str, Any], key: str) -> str | None:
    value = written.get(key)
    if value is None:
        return None
    if key == "name" and type(value) in (int, float):
        return str(value)
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_TEXT:
        raise FindError(f"A find's `{key}` is a text of 1 to {MAX_TEXT:,} characters.")
    return value.strip()


def _take(written: Mapping[str, Any], default: Take) -> Take:
    take = written.get("take")
    if take is None or take == "one":
        return default if take is None else "one"
    return "all" if take == "all" else _count(take, "take", least=1)


def _count(value: Any, key: str, least: int) -> int:
    if type(value) not in (int, str) or not str(value).isdecimal() or not least <= int(str(value)[:10]) < 10**9:
        others = ', "one" or "all"' if key == "take" else ""
        raise FindError(f"A find's `{key}` is a whole number from {least}{others}.")
    return int(value)


def _conditions(where: Any, depth: int) -> Iterator[Where]:
    if not isinstance(where, Mapping):
        raise FindError('A find\'s `where` is an object, such as {"status": "open", "price": {"gt": 50}}.')
    for field, test in where.items():
        yield from _tests(str(field)[:MAX_TEXT], test, depth)


def _tests(field: str, test: Any, depth: int, *, counts: bool = False) -> Iterator[Where]:
    tests = (
        test if isinstance(test, Mapping) and "find" not in test else {"in" if isinstance(test, list) else "eq": test}
    )
    if not tests or not field.strip():
        raise FindError(f"The condition on {field!r} is empty.")
    for operator, value in tests.items():
        if operator == "count" and not counts:
            yield from _tests(field, value, depth, counts=True)
        elif operator not in get_args(Operator):
            raise FindError(f"{operator!r} is no operator. Choose from {', '.join(get_args(Operator))}, count.")
        elif counts and any(type(each) is not int for each in (value if isinstance(value, list) else [value])):
            raise FindError(f"`count` on {field!r} takes whole numbers.")
        else:
            yield Where(field, cast(Operator, operator), _operand(field, operator, value, depth), counts)


def _operand(field: str, operator: str, value: Any, depth: int) -> Any:
    if isinstance(value, Mapping):
        return read_find(value, depth + 1)
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str | int | float | None) for each in values):
        raise FindError(f"The condition on {field!r} takes plain values or one find.")
    if operator == "in":
        return tuple(values)
    if isinstance(value, list) or (value is None and operator not in ("eq", "ne")):
        raise FindError(f"`{operator}` on {field!r} takes one value. For any of several, write `in`.")
    if value == "" and operator not in ("eq", "ne"):
        raise FindError(f"`{operator}` on {field!r} has an empty text. To find empty fields, write null.")
    return value


def _few(parts: list[Any]) -> list[Any]:
    if len(parts) > MAX_PARTS:
        raise FindError(f"A find has more than the limit of {MAX_PARTS} parents or conditions.")
    return parts
