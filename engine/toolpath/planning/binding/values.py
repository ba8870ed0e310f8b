"""Checks a condition's value against its field, so that none silently matches nothing."""

from dataclasses import replace
from typing import Any

from toolpath.planning.binding.suggestions import FixableError, fact, unknown_value, with_condition
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.query.finds import Find, Where
from toolpath.query.ordering import YEAR_OR_MONTH, moment, number
from toolpath_cypher.errors import map_advice
from toolpath_ingest.text.words import canonical, folded

RANGES = ("lt", "lte", "gt", "gte")


def spelled(entities: Entities, entity: Entity, find: Find, where: Where, path: str, value: Any) -> Any:
    """The value as the API spells it, if the field can hold it."""
    facts = entity.field(path)
    choices = facts.values or facts.order
    if choices and value is not None and where.operator not in ("contains", "starts"):
        for form in (str, folded, lambda each: canonical(str(each))):
            if same := [each for each in choices if form(each) == form(value)]:
                return same[0]
        if where.operator in RANGES and number(value) is not None and not facts.order:
            return value
        raise unknown_value(entities, entity, find, where, path, value)
    if value not in (None, "") and where.operator not in ("contains", "starts"):
        _check_type(entity, find, path, where, value)
        _check_no_name(entity, find, path, value)
    return value


def _check_no_name(entity: Entity, find: Find, path: str, value: Any) -> None:
    """Raises for a name that is compared with a key of no known entity, since it would silently match nothing."""
    is_unjoined = entity.field(path).format == "key" and path not in (*entity.foreign_keys, *entity.keys)
    if is_unjoined and isinstance(value, str) and (" " in value or (value.isalpha() and value.istitle())):
        line = fact(entity.source, "entities", entity.name, "fields", path, "is", "SOURCE/ENTITY.KEY")
        message = f"{value!r} looks like a name, and the map does not say whose key {entity.name}.{path} holds."
        advice = map_advice(f"Or state: {line}")
        raise FixableError(f"{message} Give the key, or test the text with `starts`. {advice}", find)


def _check_type(entity: Entity, find: Find, path: str, where: Where, value: Any) -> None:
    kind = entity.field(path).type
    fits = {
        "time": not isinstance(value, bool) and bool(moment(value) or YEAR_OR_MONTH.fullmatch(str(value))),
        "boolean": folded(value) in ("true", "false", "0", "1"),
        "integer": number(value) is not None,
        "number": number(value) is not None,
    }
    if not fits.get(kind or "", True):
        wanted = {"time": "a time, such as 2024-05-31", "boolean": "true or false"}.get(kind or "", "a number")
        is_set = replace(where, operator="ne" if value is True else "eq", value=None)
        fixes = [with_condition(find, where, is_set)] if isinstance(value, bool) else []
        raise FixableError(f"{entity.name}.{path} is {wanted}, and not {value!r}.", find, fixes=fixes)


def check_order(entity: Entity, find: Find, path: str) -> None:
    facts = entity.field(path)
    if facts.values and not facts.order and any(number(each) is None for each in facts.values if each is not None):
        order = fact(entity.source, "entities", entity.name, "fields", path, "order", facts.values)
        message = f"The values of {entity.name}.{path} have no known order. Use `in`."
        raise FixableError(f"{message} {map_advice(f'Or state it: {order}')}", find)
