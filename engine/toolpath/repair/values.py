"""Repairs values that break their schema. Each is rewritten, asked for again or left alone, and never dropped."""

import re
from functools import reduce
from operator import getitem
from typing import Any, cast

from toolpath.query.call import Call
from toolpath.query.finds import is_find
from toolpath.query.parsing.literals import read_whole
from toolpath.query.signatures import shown
from toolpath.query.validation import ValueProblem, coerced, conformed, fits, place_name
from toolpath.repair.checks import argument_problems, issue_of
from toolpath.repair.state import Repair
from toolpath.repair.units import may_be_a_unit
from toolpath.weights import repair as weights
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import Place
from toolpath_ingest.model.schema import item_schema, main_type
from toolpath_ingest.text.names import is_same_spelling, nearest_spelling

_MOST_ROUNDS = 4  # a rewritten value may show errors inside it
_ECHOED_KEYWORDS = {"type", "description", "value"}
_PADDING = re.compile(r"^\+?(-?)0*(?=\d)")
_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")


def conform(repair: Repair, call: Call, tool: ToolSchema) -> None:
    """Applies the lossless coercions, such as `"3"` to `3`."""
    call.arguments, notes = conformed(call.arguments, tool.parameters)
    for note in notes:
        repair.issues.append(issue_of(note, call, repair.position(call)))
        repair.log("reform", call, note.message)


def rewrite_values(repair: Repair, call: Call, tool: ToolSchema) -> list[ValueProblem]:
    """Rewrites the values that have an equivalent in their schema, and returns the problems that this solved."""
    solved: list[ValueProblem] = []
    for _ in range(_MOST_ROUNDS):
        fixed = [each for each in _errors(call, tool) if _rewrite(repair, call, each) or _fix_key(repair, call, each)]
        if not fixed:
            break
        solved += fixed
        call.arguments, _ = conformed(call.arguments, tool.parameters)
    return solved


def ask_for_values(repair: Repair, call: Call, tool: ToolSchema) -> None:
    """Replaces each invalid scalar with a question. A list or object stays, since a question would lose its content."""
    for problem in _errors(call, tool):
        holder, key = _holder(call, problem.path), problem.path[-1]
        is_left_to_finds = problem.code == "missing_parameter" and len(problem.path) == 1
        if problem.code == "unknown_parameter" or is_left_to_finds:
            continue
        if problem.code != "missing_parameter" and holder[key] is not None:
            is_shaped = main_type(problem.schema) in ("array", "object") and problem.code == "wrong_type"
            if is_shaped or isinstance(holder[key], list | dict):
                continue
        name = next(part for part in reversed(problem.path) if isinstance(part, str))
        holder[key] = repair.ask(call, name)


def _errors(call: Call, tool: ToolSchema) -> list[ValueProblem]:
    return [problem for problem in argument_problems(call, tool) if problem.is_error and problem.path]


def _holder(call: Call, path: Place) -> Any:
    """Returns the list or object that holds the value at a path."""
    return reduce(getitem, path[:-1], cast(Any, call.arguments))


def _rewrite(repair: Repair, call: Call, problem: ValueProblem) -> bool:
    if problem.code not in ("wrong_type", "not_in_enum"):
        return False
    holder, key = _holder(call, problem.path), problem.path[-1]
    value, name = holder[key], place_name(problem.path)
    is_optional = len(problem.path) == 1 and key not in repair.tools[call.name].parameters.get("required", ())
    if value in ("null", "None") and repair.only_reads(call) and is_optional:
        del holder[key]
        repair.log("reform", call, f"{name} is optional, and {shown(value)} stands for no value, so it is left out.")
        return True
    same = _same_choice(value, problem.schema) if problem.code == "not_in_enum" else _same_shape(value, problem.schema)
    if same is None or same is value:
        return False
    holder[key] = same
    repair.log("reform", call, f"Write {name} as {shown(same)}.")
    if same == [value] and isinstance(value, str) and "," in value:
        repair.doubt(call, f"Is {shown(value)} one item of {name}, and not several?")
    elif _changes_text(value, same):
        repair.doubt(call, f"Does {shown(value)} mean {shown(same)} for {name} in {call.name}?")
    return True


def _changes_text(value: Any, fixed: Any) -> bool:
    """Returns whether the meaning may differ. Case and separators are safe in an enum, unless it is a unit."""
    if isinstance(value, str) and isinstance(fixed, str):
        return not is_same_spelling(value, fixed) or may_be_a_unit(fixed)
    if isinstance(value, str) and isinstance(fixed, list):
        return bool(_THOUSANDS.fullmatch(value))
    return not isinstance(value, list | dict) and not isinstance(fixed, list | dict)


def _same_choice(value: Any, schema: Json) -> str | None:
    if not isinstance(value, str):
        return None
    choices = [choice for choice in schema["enum"] if isinstance(choice, str)]
    options = [each for each in choices if len(each) > weights.LONGEST_CODE_CHOICE or is_same_spelling(value, each)]
    return nearest_spelling(value, options)


def _same_shape(value: Any, schema: Json) -> Any:
    """Returns the value in the schema's type, or None: unwrapped, decoded from text, or put in or out of a list."""
    wanted = main_type(schema)
    if isinstance(value, dict) and "value" in value and value.keys() <= _ECHOED_KEYWORDS and wanted != "object":
        is_echo = value.get("type", wanted) == wanted and fits(value["value"], schema)
        return value["value"] if is_echo else None
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        return _decoded(value, schema)
    if isinstance(value, list) and len(value) == 1 and fits(value[0], schema):
        return value[0]
    if (items := item_schema(schema)) is None or value in (None, ""):
        return coerced(_PADDING.sub(r"\1", value) if isinstance(value, str) else value, wanted)
    if fits(value, items) or ("enum" in items and _same_choice(value, items)):
        return [value]
    pieces = [piece.strip() for piece in value.split(",")] if isinstance(value, str) else []
    return pieces if pieces and fits(pieces, schema) else None


def _decoded(text: str, schema: Json) -> Any:
    try:
        value = read_whole(text)
    except InputError:
        return None
    kind = "array" if isinstance(value, list) else "object"
    return value if kind == main_type(schema) or is_find(value, schema) else None


def _fix_key(repair: Repair, call: Call, problem: ValueProblem) -> bool:
    """Returns whether it fixed a typo in a nested key. In an open object, a typo shows only as a missing key."""
    if len(problem.path) < 2 or problem.code not in ("unknown_parameter", "missing_parameter"):
        return False
    holder, name = _holder(call, problem.path), str(problem.path[-1])
    known = problem.schema.get("properties", {})
    unset = [each for each in known if each not in holder]
    for written in [each for each in holder if isinstance(each, str) and each not in known]:
        meant = nearest_spelling(written, unset)
        if meant and name in (written, meant):
            holder[meant] = holder.pop(written)
            repair.log("rename", call, f"Rename {written} to {meant}.")
            repair.doubt_unit(call, written, meant)
            return True
    return False
