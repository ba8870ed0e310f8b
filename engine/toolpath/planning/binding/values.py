"""Checks a predicate's value against its field, so that no value silently matches nothing."""

from dataclasses import replace
from typing import Any

from toolpath.planning.binding import suggestions
from toolpath.planning.errors import FixableError, to_state
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.query.finds import Find, Where
from toolpath.query.ordering import YEAR_OR_MONTH, moment, number
from toolpath_ingest.text.words import canonical, folded

RANGES = ("lt", "lte", "gt", "gte")


def checked_value(entities: Entities, entity: Entity, find: Find, where: Where, path: str, value: Any) -> Any:
    """Returns the value as the API spells it. Raises if the field cannot hold it."""
    facts = entity.field(path)
    if value is None or where.operator in ("contains", "starts"):
        return value
    if choices := facts.values or facts.order:
        for form in (str, folded, lambda each: canonical(str(each))):
            if same := [each for each in choices if form(each) == form(value)]:
                return same[0]
        if not (where.operator in RANGES and number(value) is not None and not facts.order):
            raise suggestions.unknown_value(entities, entity, find, where, path, value)
    elif value != "":
        _check_type(entity, find, path, where, value)
        _check_is_key(entity, find, path, value)
    return value


def check_order(entity: Entity, find: Find, path: str) -> None:
    """Raises for a sort or a range over an enum whose order is not known."""
    facts = entity.field(path)
    if facts.values and not facts.order and any(number(each) is None for each in facts.values if each is not None):
        advice = to_state("Or", entity.source, "entities", entity.name, "fields", path, "order", facts.values)
        raise FixableError(f"The values of {entity.name}.{path} have no known order. Use `in`. {advice}", find)


def check_name(entities: Entities, entity: Entity, find: Find) -> None:
    """Raises if the entity has no name field and the find's name cannot be its key."""
    if find.name is None or entity.facts.name:
        return
    fields = (pair for pair in entity.facts.fields.items() if pair[0] not in entity.keys)
    texts = [path for path, each in fields if each.type == "string" and not (each.is_ or each.values)]
    texts.sort(key=lambda path: path.count("."))
    is_numbered = any(map(entity.is_numeric, entity.name_fields))
    if (is_numbered and number(find.name) is None) or (texts and " " in find.name.strip()):
        advice = to_state("Or", entity.source, "entities", entity.name, "name", "FIELD")
        message = f"The map knows no name of {entity.name}. Test a field in `where`. {advice}"
        raise FixableError(message, find, texts, suggestions.name_as_text(entities, entity, find, texts))


def _check_is_key(entity: Entity, find: Find, path: str, value: Any) -> None:
    """Raises for a name that is compared with the key of an unknown entity, which cannot be looked up."""
    is_unjoined = entity.field(path).format == "key" and path not in (*entity.foreign_keys, *entity.keys)
    is_own = canonical(path) == canonical(f"{entity.name} id")  # such an id is often a name that a user chose
    is_name = isinstance(value, str) and (" " in value or (value.isalpha() and value.istitle()))
    if is_unjoined and is_name and not is_own:
        message = f"{value!r} looks like a name, and the map does not say whose key {entity.name}.{path} holds."
        advice = to_state("Or", entity.source, "entities", entity.name, "fields", path, "is", "SOURCE/ENTITY.KEY")
        raise FixableError(f"{message} Give the key, or test the text with `starts`. {advice}", find)


def _check_type(entity: Entity, find: Find, path: str, where: Where, value: Any) -> None:
    match entity.field(path).type:
        case "time" if isinstance(value, bool) or not (moment(value) or YEAR_OR_MONTH.fullmatch(str(value))):
            wanted = "a time, such as 2024-05-31"
        case "boolean" if folded(value) not in ("true", "false", "0", "1"):
            wanted = "true or false"
        case "integer" | "number" if number(value) is None:
            wanted = "a number"
        case _:
            return
    is_set = replace(where, operator="ne" if value is True else "eq", value=None)  # `{"closed_at": true}`
    fixes = [suggestions.with_predicate(find, where, is_set)] if isinstance(value, bool) else []
    raise FixableError(f"{entity.name}.{path} is {wanted}, and not {value!r}.", find, fixes=fixes)
