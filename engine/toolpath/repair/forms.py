"""Normalizes what a model wrote into plain calls of known tools. Only guessing a tool's name needs the graph."""

from typing import Any

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.finds import is_find
from toolpath.query.parsing.literals import members_once
from toolpath.query.parsing.written import ModelOutput, Written
from toolpath.query.signatures import outline
from toolpath.query.validation import fits
from toolpath.repair.checks import issue_of
from toolpath.repair.names import ToolLookup, guess_tool_name, normalize_tool_name
from toolpath.repair.repeats import handle_repeats
from toolpath.repair.state import GraphRepair, Repair
from toolpath.repair.values import conform, rewrite_values
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import item_schema
from toolpath_ingest.text.names import nearest_spelling

# What models put around a call's arguments, mostly in the words of its schema.
_WRAPPERS = frozenset("properties arguments args parameters params kwargs input inputs body data payload".split())


def normalize_calls(repair: Repair, output: ModelOutput, lookup: ToolLookup) -> None:
    """Sets the repair's calls and tools. A positional argument that fits no parameter is an unresolved issue."""
    written = [each.copy() for each in output.calls]
    repair.calls = [each.call for each in written]
    repair.tools = dict(lookup({call.name for call in repair.calls}))
    for fix in output.fixes:
        repair.report("wrong_form", repair.calls[0], f"The calls are in a wrong form. {fix}")
        repair.log("reform", repair.calls[0], fix)
    for each in written:
        _unescape(repair, each)
        normalize_tool_name(repair, each.call, lookup)
    if repair.tools:  # beside real calls, the `sqrt(16)` in a sentence is only part of it
        written = [each for each in written if each.call.name in repair.tools or not _may_be_prose(each)]
        repair.calls = [each.call for each in written]
    for each in written:
        if isinstance(repair, GraphRepair) and each.call.name not in (*repair.tools, RESULT_CALL):
            guess_tool_name(repair, each.call)
        _normalize_arguments(repair, each, repair.tools.get(each.call.name))
    if not repair.unresolved:
        handle_repeats(repair)


def _may_be_prose(written: Written) -> bool:
    return written.is_in_prose and (written.is_record or not written.call.arguments)


def _normalize_arguments(repair: Repair, written: Written, tool: ToolSchema | None) -> None:
    call = written.call
    if written.positional and not _name_arguments(repair, call, written.positional, tool):
        fault = f"{len(written.positional)} of its arguments have no name, and no parameter is left for them."
        fault += f" The schema of the call is {outline(tool.parameters)}." if tool else ""
        repair.unresolved.append(repair.report("wrong_form", call, f"{call.name[:200]}: {fault}"))
    elif tool:
        _unwrap(repair, call, tool)
        conform(repair, call, tool)
        repair.issues += [issue_of(each, call, repair.position(call)) for each in rewrite_values(repair, call, tool)]
        if written.unquoted:
            repair.doubt(call, f"In {call.name}, is {', '.join(written.unquoted)} the text itself, and no variable?")
        if written.is_in_prose and not written.is_record and tool.effect != "read":
            repair.doubt(call, f"{call.name} may write, and stands inside a sentence. Is it meant to be called?")


def _log_form(repair: Repair, call: Call, fault: str, remedy: str) -> None:
    repair.report("wrong_form", call, f"{call.name}: {fault}")
    repair.log("reform", call, remedy)


def _unescape(repair: Repair, written: Written) -> None:
    r"""Undoes Markdown escapes if a name has one. In a value alone, `\_` may be meant, as in an SQL pattern."""
    call = written.call
    if not any("\\_" in name for name in (call.name, *call.arguments)):
        return
    named, positional = _unescaped(call.arguments), _unescaped(written.positional)
    if (named, positional) != (call.arguments, written.positional):
        call.arguments, written.positional = named, positional
        _log_form(
            repair, call, "its underscores are escaped as in Markdown.", "Take the backslash off each underscore."
        )


def _unescaped(value: Any) -> Any:
    if isinstance(value, dict):
        return members_once((_unescaped(key), _unescaped(member)) for key, member in value.items())
    if isinstance(value, list):
        return [_unescaped(member) for member in value]
    return value.replace("\\_", "_") if isinstance(value, str) else value


def _name_arguments(repair: Repair, call: Call, values: list[Any], tool: ToolSchema | None) -> bool:
    """Returns whether it gave every positional value a parameter."""
    if tool and (members := _listed_members(values, tool)) and not call.arguments:
        call.arguments = members
        _log_form(repair, call, "its arguments are a list.", "Read each name and value as an argument.")
    elif len(values) == 1 and _is_the_arguments(values[0], tool) and not values[0].keys() & call.arguments.keys():
        call.arguments = values[0] | call.arguments
        _log_form(repair, call, "its arguments are one object.", "Read the object's members as the arguments.")
    elif tool and (names := _names_by_position(call, values, tool)):
        call.arguments = dict(zip(names, values, strict=True)) | call.arguments
        _log_form(repair, call, "its arguments have no names.", f"Name the arguments by position: {', '.join(names)}.")
    else:
        return False
    return True


def _listed_members(values: list[Any], tool: ToolSchema) -> Json:
    """Returns the arguments if they are written as `[{"name": "city", "value": "Bern"}]`."""
    known = [*tool.parameters["properties"]]
    if all(isinstance(each, dict) and each.keys() == {"name", "value"} and each["name"] in known for each in values):
        return members_once((each["name"], each["value"]) for each in values)
    return {}


def _is_the_arguments(value: Any, tool: ToolSchema | None) -> bool:
    """Returns whether an object holds all the arguments, and is not just the first, as in `add_user({...})`."""
    if not isinstance(value, dict):
        return False
    properties = tool.parameters["properties"] if tool else {}
    if not properties or (value and value.keys() <= properties.keys()):
        return True
    first = next(iter(properties.values()))
    is_named = any(nearest_spelling(name, properties) for name in value)
    if is_find(value, first) and not is_named:
        return False
    return not fits(value, first) or (is_named and not first.get("properties"))


def _names_by_position(call: Call, values: list[Any], tool: ToolSchema) -> list[str]:
    """Returns the parameters for positional values: the required ones if they are as many, or else the first."""
    unset = [name for name in tool.parameters["properties"] if name not in call.arguments]
    required = [name for name in unset if name in tool.parameters.get("required", ())]
    names = required if len(values) == len(required) else unset[: len(values)]
    if len(names) < len(values):
        return []
    for name, value in zip(names[:-1], values, strict=False):
        # In `add(1, 2)`, the 2 is more likely a second item than a second argument.
        if item_schema(tool.parameters["properties"][name]) is not None and "[" not in str(value):
            return []
    return names


def _unwrap(repair: Repair, call: Call, tool: ToolSchema) -> None:
    """Takes the arguments out of a wrapper, as in `{"type": "object", "properties": {"order_id": 12}}`."""
    known = tool.parameters["properties"]
    for name in [name for name in call.arguments if name not in known]:
        inner = call.arguments.get(name)
        if not isinstance(inner, dict) or not _is_a_wrapper(name, inner, tool) or inner.keys() & call.arguments.keys():
            continue
        rest = {key: value for key, value in call.arguments.items() if key != name}
        if name == "properties" and rest.get("type") in ("object", "dict") and "type" not in known:
            del rest["type"]
            if "required" not in known and rest.get("required") == tool.parameters.get("required"):
                rest.pop("required", None)
        call.arguments = inner | rest
        _log_form(repair, call, f"its arguments are wrapped in {name}.", f"Take the arguments out of {name}.")


def _is_a_wrapper(name: str, inner: Json, tool: ToolSchema) -> bool:
    """Only a listed name is a wrapper, since one such as `exclude` would reverse its members."""
    known = tool.parameters["properties"]
    if tool.parameters.get("additionalProperties") and not inner.keys() & tool.parameters.get("required", ()):
        return False
    return name in _WRAPPERS and (not inner or any(nearest_spelling(key, known) for key in inner))
