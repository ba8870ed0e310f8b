"""A tool's parameters as places in its arguments, and values in the form that each takes."""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from toolpath.planning.schema.signatures import Signature
from toolpath.planning.sources import Column, Constant, Source
from toolpath.query.ordering import DAY, YEAR_OR_MONTH, moment
from toolpath.query.references import literal
from toolpath.query.validation import fits
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import FieldFacts
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import item_schema, main_type, place_of, properties_of, schema_at
from toolpath_ingest.text.words import canonical

_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "pattern")


def schema_of(signature: Signature, path: str) -> Json:
    return schema_at(signature.tool.parameters, place_of(path, signature.tool.parameters))


def required_places(signature: Signature) -> list[str]:
    """Returns the places that must be given, down to the required members of required objects."""
    stated = (path for path, facts in signature.parameters.items() if facts.required)
    return list(dict.fromkeys([*_required(signature.tool.parameters, ""), *stated]))


def required_filters(signature: Signature) -> list[str]:
    """Returns the required places that take no key, and that only a find's `where` can fill."""
    paging = signature.tool.metadata.facts.paging
    paged = (paging.parameter, paging.size) if paging else ()
    return [
        path
        for path in required_places(signature)
        if path not in signature.keys and path not in paged and lookup_default(signature, path) is None
        if not signature.facts(path).searches and signature.facts(path).widest is None
    ]


def lookup_default(signature: Signature, path: str) -> Constant | None:
    """Returns `default_value`, unless the map requires this filter because its default hides rows."""
    facts = signature.facts(path)
    return None if facts.required and facts.filters and facts.value is None else default_value(signature, path)


def default_value(signature: Signature, path: str) -> Constant | None:
    """Returns the value that a parameter gets when nothing else gives one."""
    stated, schema = signature.facts(path).value, schema_of(signature, path)
    if stated == "$uuid":
        return Constant(str(uuid.uuid4()), "default", "a new UUID")
    if stated is not None and not is_field_reference(stated):
        return Constant(literal(stated), "default", "the map's value")
    choices: list[Any] = schema.get("enum", [])
    if schema.get("default") is not None or len(choices) == 1:
        return Constant(literal(schema.get("default", *choices[:1])), "default", "default")
    if main_type(schema) == "object" and not schema.get("required"):
        return Constant({}, "default", "none of its members is required")
    return None


def with_stated_value(tool: ToolSchema) -> list[str]:
    """Returns the parameters that the map fills when a call leaves them out."""
    facts = tool.metadata.facts.parameters.items()
    return [
        name
        for name, each in facts
        if each.value is not None and not each.selects and name in tool.parameters["properties"]
    ]


def is_field_reference(value: Any) -> bool:
    """Returns whether a value in the map names a field, as `$me.email` and `$invoice.version` do."""
    return isinstance(value, str) and value.startswith("$") and "." in value


def formatted(source: Source, signature: Signature, path: str) -> Source:
    """Returns a key inside its parameter's template, or several keys joined into the one text that it takes."""
    facts = signature.facts(path)
    if isinstance(source, Column):
        joins = facts.joins == "," and source.is_several and not facts.form
        return replace(source, form=facts.form or "{}", joins=joins and item_schema(schema_of(signature, path)) is None)
    if isinstance(source, Constant) and facts.form:
        before, _, after = facts.form.partition("{}")
        return replace(source, value=f"{before}{str(source.value).removeprefix(before)}{after}")
    return source


def as_argument(value: Any, schema: Json, field: FieldFacts, *, margin: int = 0) -> Any:
    """Returns a value as a parameter takes it, or None if it cannot. A time is moved by `margin` days."""
    schema = item_schema(schema) or schema
    value = _converted(value, schema, field, margin)
    return value if is_in_bounds(value, schema) else None


def is_in_bounds(value: Any, schema: Json) -> bool:
    bounds = {keyword: schema[keyword] for keyword in _BOUNDS if keyword in schema}
    return not bounds or fits(value, bounds)


def _converted(value: Any, schema: Json, field: FieldFacts, margin: int) -> Any:
    if choices := schema.get("enum"):
        return next((each for each in choices if canonical(str(each)) == canonical(str(value))), None)
    kind = main_type(schema)
    if field.type == "time":
        return _time(value, schema, field, margin)
    if kind in ("integer", "number") and isinstance(value, str):
        return int(value) if value.isdecimal() else None
    if kind == "integer" and isinstance(value, float):
        return int(value) if value.is_integer() else None
    return value if kind != "boolean" or isinstance(value, bool) else {"true": True, "false": False}.get(str(value))


def _time(value: Any, schema: Json, field: FieldFacts, margin: int) -> Any:
    time = moment(value, field.unit)
    if time is None or YEAR_OR_MONTH.fullmatch(str(value)):  # such a period is tested on the rows
        return None
    time += timedelta(days=margin)
    epoch = int(time.timestamp() * (1000 if field.unit == "ms" else 1))
    if main_type(schema) in ("integer", "number"):
        return epoch
    if field.unit in ("s", "ms") and schema.get("format") not in ("date", "date-time"):
        return str(epoch)
    if schema.get("format") == "date" or (DAY.fullmatch(str(value)) and schema.get("format") != "date-time"):
        return time.date().isoformat()
    return time.isoformat().replace("+00:00", "Z")


def _required(schema: Json, outer: str) -> Iterator[str]:
    for name in schema.get("required", ()):
        inner = properties_of(schema).get(name, {})
        if main_type(inner) == "object" and inner.get("required"):
            yield from _required(inner, join(outer, name))
        else:
            yield join(outer, name)
