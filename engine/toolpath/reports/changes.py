"""How two versions of one tool differ, and whether a caller of the first is broken by the second.

An input may only accept more, and a result may only promise more.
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


class SchemaChange(BaseModel):
    """`where` is the input or the path in the result that it is about, if any."""

    tool: str = ""
    code: str
    where: str = ""
    message: str
    breaking: bool


def changes_between(old: ToolSchema, new: ToolSchema) -> list[SchemaChange]:
    changes = [
        *_input_changes(old.parameters, new.parameters, ""),
        *_transport_changes(old, new),
        *_result_changes(old.declared_output or {}, new.declared_output or {}, ""),
        *_effect_changes(old, new),
    ]
    if new.deprecated and not old.deprecated:
        changes.append(_harmless("deprecated", "", "It is deprecated."))
    if old.name != new.name:
        changes.append(_harmless("renamed", "", f"Its source calls it {new.name}. The catalog keeps its name."))
    return changes or [_harmless("described", "", "Its description, tags or links differ.")]


def _input_changes(old: Json, new: Json, place: str) -> Iterator[SchemaChange]:
    if "anyOf" in old or "anyOf" in new:
        yield from _variant_changes(old, new, place)
        return
    if refused := _types_lost(old, new):
        yield _breaking("input_type", place, f"{place} was {_kinds(old)} and is {_kinds(new)}.")
    elif _types_lost(new, old):
        yield _harmless("input_widened", place, f"{place} was {_kinds(old)} and is {_kinds(new)}.")
    if not refused:
        yield from _value_changes(old, new, place)
        yield from _member_changes(old, new, place)
    if isinstance(old.get("items"), dict) and isinstance(new.get("items"), dict):
        yield from _input_changes(old["items"], new["items"], f"{place}[]")


def _variant_changes(old: Json, new: Json, place: str) -> Iterator[SchemaChange]:
    """Each form that was accepted needs one that still accepts it."""
    for before in old.get("anyOf", [old]):
        readings = [list(_input_changes(before, after, place)) for after in new.get("anyOf", [new])]
        yield from min(readings, key=_distance)


def _distance(changes: list[SchemaChange]) -> tuple[bool, bool, int]:
    return any(each.breaking for each in changes), any(each.code == "input_type" for each in changes), len(changes)


def _value_changes(old: Json, new: Json, place: str) -> Iterator[SchemaChange]:
    if "enum" in new and "enum" not in old:
        yield _breaking("input_narrowed", place, f"{place} takes only {_listed(new['enum'])}.")
    elif "enum" in new:
        if gone := _lacking(old["enum"], new["enum"]):
            yield _breaking("input_narrowed", place, f"{place} no longer takes {_listed(gone)}.")
        if added := _lacking(new["enum"], old["enum"]):
            yield _harmless("input_widened", place, f"{place} also takes {_listed(added)}.")
    for keyword in (*_LOWER_BOUNDS, *_UPPER_BOUNDS, *_RULES, "default"):
        before, after = old.get(keyword), new.get(keyword)
        if before != after:
            message = f"The {keyword} of {place} was {_shown(before)} and is {_shown(after)}."
            if keyword == "default":
                yield _harmless("input_default", place, message)
            elif _is_tighter(keyword, old, new):
                yield _breaking("input_narrowed", place, message)
            else:
                yield _harmless("input_widened", place, message)


def _lacking(values: list[object], others: list[object]) -> list[object]:
    """Documents write the values of a text's enum with and without quotes."""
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
    if keyword == "format":  # naming the format that values always had refuses none
        return keyword in old and (old[keyword], new[keyword]) not in _WIDER_FORMATS
    return True


def _member_changes(old: Json, new: Json, holder: str) -> Iterator[SchemaChange]:
    before, after = old.get("properties", {}), new.get("properties", {})
    if holder and not after:  # an open object takes anything
        return
    for name in before | after:
        place = join(holder, name)
        was_required, is_required = name in old.get("required", ()), name in new.get("required", ())
        if name not in after:
            yield _breaking("input_removed", place, f"The input {place} is gone.")
        elif is_required and not was_required:
            yield _breaking(
                "input_required", place, f"The {'' if name in before else 'new '}input {place} is required."
            )
        elif name not in before:
            yield _harmless("input_added", place, f"The new input {place} is optional.")
        elif was_required and not is_required:
            yield _harmless("input_widened", place, f"The input {place} is optional.")
        if name in before and name in after:
            yield from _input_changes(before[name], after[name], place)
    if holder and new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield _breaking("input_narrowed", holder, f"{holder} takes no members but those that it lists.")


def _transport_changes(old: ToolSchema, new: ToolSchema) -> Iterator[SchemaChange]:
    if old.operation != new.operation:
        yield _breaking("tool_moved", "", f"It was {old.operation} and is {new.operation}. The catalog keeps its name.")
    inputs = {each.name: each for each in old.metadata.api_contract.consumes}
    for each in new.metadata.api_contract.consumes:
        if each.name in inputs and _wire(inputs[each.name]) != _wire(each):
            message = f"{each.name} was sent as {_wire(inputs[each.name])} and is sent as {_wire(each)}."
            yield _breaking("input_moved", each.name, message)
    for login in _logins(old):
        if not any(other <= login for other in _logins(new)):
            yield _breaking("auth_changed", "", "A login that was enough no longer is.")
            break
    before, after = old.metadata.openapi, new.metadata.openapi
    if before and after:
        if before.body_media_type and after.body_media_type not in (None, before.body_media_type):
            message = f"Its body was {before.body_media_type} and is {after.body_media_type}."
            yield _breaking("media_type_changed", "", message)
        if before.servers != after.servers:
            yield _harmless("server_changed", "", f"It is served at {_listed([each.url for each in after.servers])}.")


def _wire(each: Input) -> str:
    return f"{each.wire_name} in the {each.location.removeprefix('whole_')}"


def _logins(tool: ToolSchema) -> list[set[tuple[str | None, ...]]]:
    """Each alternative, as what a caller must have. A scheme's own name is only a label."""
    logins = []
    for schemes in tool.metadata.api_contract.auth or [[]]:
        login: set[tuple[str | None, ...]] = set()
        for scheme in schemes:
            login.add((scheme.kind, scheme.location, scheme.parameter))
            login.update(("scope", scope) for scope in scheme.scopes)
        logins.append(login)
    return logins


def _result_changes(old: Json, new: Json, path: str) -> Iterator[SchemaChange]:
    subject = f"{path} in the result" if path else "The result"
    if old and not new and not path:
        yield _breaking("output_removed", path, "The result is no longer described.")
        return
    if declared_types(new) and _types_lost(new, old):
        yield _breaking("output_type", path, f"{subject} was {_kinds(old)} and is {_kinds(new)}.")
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
            yield _breaking("output_removed", child, f"The result no longer has {child}.")
        elif name in before:
            yield from _result_changes(before[name], after[name], child)
        else:
            yield _harmless("output_added", child, f"The result also has {child}.")


def _effect_changes(old: ToolSchema, new: ToolSchema) -> Iterator[SchemaChange]:
    if old.effect != new.effect:
        message = f"Its effect was {old.effect} and is {new.effect}."
        is_breaking = old.effect == "read" and new.effect_basis == "declared"  # a new guess says nothing of the API
        yield SchemaChange(code="effect_changed", message=message, breaking=is_breaking)


def _types_lost(first: Json, second: Json) -> bool:
    """Whether a value of the first schema's types may have none of the second's. No type means any."""
    allowed = set(declared_types(second))
    if "number" in allowed:
        allowed.add("integer")
    return bool(allowed) and not set(declared_types(first) or ["anything"]) <= allowed


def _kinds(schema: Json) -> str:
    return " or ".join(declared_types(schema)) or "of any type"


def _listed(values: list[object]) -> str:
    rest = f" and {len(values) - _VALUES_SHOWN} more" if len(values) > _VALUES_SHOWN else ""
    return ", ".join(map(_shown, values[:_VALUES_SHOWN])) + rest


def _shown(value: object) -> str:
    return "not set" if value is None else repr(value)[:80]


def _breaking(code: str, where: str, message: str) -> SchemaChange:
    return SchemaChange(code=code, where=where, message=message, breaking=True)


def _harmless(code: str, where: str, message: str) -> SchemaChange:
    return SchemaChange(code=code, where=where, message=message, breaking=False)
