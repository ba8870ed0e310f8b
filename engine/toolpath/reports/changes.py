"""Compares two versions of a tool, and says which changes break a caller.

A change is compatible if an input accepts more values, or a result promises more.
"""

from collections.abc import Iterator

from pydantic import BaseModel

from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.jsonschema.keywords import declared_types
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.model.paths import join

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_RULES = ("pattern", "format", "multipleOf", "uniqueItems")
_WIDER_FORMATS = (("int32", "int64"), ("float", "double"))
_VALUES_SHOWN = 5
_BREAKING = frozenset(
    """tool_removed tool_moved input_removed input_required input_type input_narrowed input_moved media_type_changed
    auth_changed output_removed output_type""".split()
)


class SchemaChange(BaseModel):
    """`where` is the input, or the path in the result, that changed."""

    tool: str = ""
    code: str
    where: str = ""
    message: str
    breaking: bool


def changes_between(old: ToolSchema, new: ToolSchema | None) -> list[SchemaChange]:
    """Returns the changes from `old` to `new`, which is None if the tool was removed."""
    if new is None:
        return [_change("tool_removed", "", f"{old.operation} is gone.")]
    changes = [
        *_input_changes(old.parameters, new.parameters, ""),
        *_transport_changes(old, new),
        *_result_changes(old.declared_output or {}, new.declared_output or {}, ""),
        *_effect_changes(old, new),
    ]
    if new.deprecated and not old.deprecated:
        changes.append(_change("deprecated", "", "It is deprecated."))
    if old.name != new.name:
        changes.append(_change("renamed", "", f"Its source calls it {new.name}. The catalog keeps its name."))
    return changes or [_change("described", "", "Its description, tags or links differ.")]


def _input_changes(old: Json, new: Json, place: str) -> Iterator[SchemaChange]:
    if "anyOf" in old or "anyOf" in new:
        yield from _variant_changes(old, new, place)
        return
    if _types_lost(old, new):
        yield _change("input_type", place, f"{place} was {_types(old)} and is {_types(new)}.")
    else:
        if _types_lost(new, old):
            yield _change("input_widened", place, f"{place} was {_types(old)} and is {_types(new)}.")
        yield from _value_changes(old, new, place)
        yield from _member_changes(old, new, place)
    if isinstance(old.get("items"), dict) and isinstance(new.get("items"), dict):
        yield from _input_changes(old["items"], new["items"], f"{place}[]")


def _variant_changes(old: Json, new: Json, place: str) -> Iterator[SchemaChange]:
    """Yields the changes from each old variant to the closest new one."""
    for before in old.get("anyOf", [old]):
        candidates = [list(_input_changes(before, after, place)) for after in new.get("anyOf", [new])]
        yield from min(candidates, key=_distance)


def _distance(changes: list[SchemaChange]) -> tuple[bool, bool, int]:
    return any(each.breaking for each in changes), any(each.code == "input_type" for each in changes), len(changes)


def _value_changes(old: Json, new: Json, place: str) -> Iterator[SchemaChange]:
    if "enum" in new and "enum" not in old:
        yield _change("input_narrowed", place, f"{place} takes only {_listed(new['enum'])}.")
    elif "enum" in new:
        if gone := _difference(old["enum"], new["enum"]):
            yield _change("input_narrowed", place, f"{place} no longer takes {_listed(gone)}.")
        if added := _difference(new["enum"], old["enum"]):
            yield _change("input_widened", place, f"{place} also takes {_listed(added)}.")
    for keyword in (*_LOWER_BOUNDS, *_UPPER_BOUNDS, *_RULES, "default"):
        before, after = old.get(keyword), new.get(keyword)
        if before != after:
            code = "input_narrowed" if _is_tighter(keyword, old, new) else "input_widened"
            message = f"The {keyword} of {place} was {_shown(before)} and is {_shown(after)}."
            yield _change("input_default" if keyword == "default" else code, place, message)


def _difference(values: list[object], others: list[object]) -> list[object]:
    """Returns the values that `others` lacks. They compare as text, since documents quote them inconsistently."""
    known = set(map(str, others))
    return [value for value in values if str(value) not in known]


def _is_tighter(keyword: str, old: Json, new: Json) -> bool:
    if keyword not in new:
        return False
    if keyword in _LOWER_BOUNDS:
        floor = 0 if keyword in ("minLength", "minItems") else float("-inf")
        return bool(new[keyword] > old.get(keyword, floor))
    if keyword in _UPPER_BOUNDS:
        return bool(new[keyword] < old.get(keyword, float("inf")))
    if keyword == "format":  # a first `format` usually documents what was always so
        return keyword in old and (old[keyword], new[keyword]) not in _WIDER_FORMATS
    return True


def _member_changes(old: Json, new: Json, parent: str) -> Iterator[SchemaChange]:
    before, after = old.get("properties", {}), new.get("properties", {})
    if parent and not after:  # an open object takes anything
        return
    for name in before | after:
        place = join(parent, name)
        was_required, is_required = name in old.get("required", ()), name in new.get("required", ())
        if name not in after:
            yield _change("input_removed", place, f"The input {place} is gone.")
        elif is_required and not was_required:
            yield _change("input_required", place, f"The {'' if name in before else 'new '}input {place} is required.")
        elif name not in before:
            yield _change("input_added", place, f"The new input {place} is optional.")
        elif was_required and not is_required:
            yield _change("input_widened", place, f"The input {place} is optional.")
        if name in before and name in after:
            yield from _input_changes(before[name], after[name], place)
    if parent and new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield _change("input_narrowed", parent, f"{parent} takes no members but those that it lists.")


def _transport_changes(old: ToolSchema, new: ToolSchema) -> Iterator[SchemaChange]:
    if old.operation != new.operation:
        yield _change("tool_moved", "", f"It was {old.operation} and is {new.operation}. The catalog keeps its name.")
    inputs = {each.name: each for each in old.metadata.api_contract.consumes}
    for each in new.metadata.api_contract.consumes:
        if each.name in inputs and _sent_as(inputs[each.name]) != _sent_as(each):
            message = f"{each.name} was sent as {_sent_as(inputs[each.name])} and is sent as {_sent_as(each)}."
            yield _change("input_moved", each.name, message)
    if not all(any(needed <= held for needed in _auth_options(new)) for held in _auth_options(old)):
        yield _change("auth_changed", "", "Credentials that were sufficient no longer are.")
    before, after = old.metadata.openapi, new.metadata.openapi
    if before and after:
        if before.body_media_type and after.body_media_type not in (None, before.body_media_type):
            message = f"Its body was {before.body_media_type} and is {after.body_media_type}."
            yield _change("media_type_changed", "", message)
        if before.servers != after.servers:
            yield _change("server_changed", "", f"It is served at {_listed([each.url for each in after.servers])}.")


def _sent_as(each: Input) -> str:
    return f"{each.wire_name} in the {each.location.removeprefix('whole_')}"


def _auth_options(tool: ToolSchema) -> list[set[object]]:
    """Returns the credentials and scopes that each alternative needs. A scheme's name is only a label."""
    return [
        {need for each in schemes for need in ((each.kind, each.location, each.parameter), *each.scopes)}
        for schemes in tool.metadata.api_contract.auth or [[]]
    ]


def _result_changes(old: Json, new: Json, path: str) -> Iterator[SchemaChange]:
    subject = f"{path} in the result" if path else "The result"
    if old and not new and not path:
        yield _change("output_removed", path, "The result is no longer described.")
        return
    if declared_types(new) and _types_lost(new, old):
        yield _change("output_type", path, f"{subject} was {_types(old)} and is {_types(new)}.")
        if set(declared_types(old)).isdisjoint(declared_types(new)):
            return
    if "items" in old and "items" in new:
        yield from _result_changes(mapping_of(old["items"]), mapping_of(new["items"]), f"{path}[]")
    before, after = old.get("properties", {}), new.get("properties", {})
    if not after and path.removesuffix("[]"):  # a large schema is read only so deep, and stays open below that
        return
    for name in before | after:
        child = join(path, name)
        if name not in after:
            yield _change("output_removed", child, f"The result no longer has {child}.")
        elif name in before:
            yield from _result_changes(before[name], after[name], child)
        else:
            yield _change("output_added", child, f"The result also has {child}.")


def _effect_changes(old: ToolSchema, new: ToolSchema) -> Iterator[SchemaChange]:
    if old.effect != new.effect:
        message = f"Its effect was {old.effect} and is {new.effect}."
        is_breaking = old.effect == "read" and new.effect_basis == "declared"  # a new guess is no change in the API
        yield SchemaChange(code="effect_changed", message=message, breaking=is_breaking)


def _types_lost(first: Json, second: Json) -> bool:
    """Returns whether a value of the first schema's types may have none of the second's. No type means any."""
    allowed = set(declared_types(second))
    if "number" in allowed:
        allowed.add("integer")
    return bool(allowed) and not set(declared_types(first) or ["anything"]) <= allowed


def _types(schema: Json) -> str:
    return " or ".join(declared_types(schema)) or "of any type"


def _listed(values: list[object]) -> str:
    rest = f" and {len(values) - _VALUES_SHOWN} more" if len(values) > _VALUES_SHOWN else ""
    return ", ".join(map(_shown, values[:_VALUES_SHOWN])) + rest


def _shown(value: object) -> str:
    return "not set" if value is None else repr(value)[:80]


def _change(code: str, where: str, message: str) -> SchemaChange:
    return SchemaChange(code=code, where=where, message=message, breaking=code in _BREAKING)
