"""Calls as NESTFUL, OpenAI, Anthropic, Gemini and LangChain write them, or as text."""

import json
from collections.abc import Mapping
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.text import MAX_NESTING, parse_calls
from toolpath_cypher.errors import InputError

MAX_CALLS = 200
MAX_TEXT = 1_000_000

_SEQUENCES = ("steps", "output", "calls", "tool_calls", "content", "parts")
_CALL_TYPES = (None, "function", "function_call", "tool_call", "tool_use")
_ARGUMENTS = ("arguments", "args", "input", "parameters")


def read_calls(sequence: Any) -> list[Call]:
    calls = calls_in(sequence)
    if not calls:
        raise InputError("There is no tool call in the input.")
    if len(calls) > MAX_CALLS:
        raise InputError(f"The sequence is longer than the limit of {MAX_CALLS} calls.")
    return calls


def calls_in(response: Any) -> list[Call]:
    """The calls in a sequence or a model's response, which may have none."""
    return _calls(response, 0)


def prompt_of(sequence: Any) -> str | None:
    """The user's prompt, which NESTFUL data and plans carry along."""
    data = _as_mapping(sequence) or {}
    prompts = (data.get(key) for key in ("input", "query", "goal")) if any(key in data for key in _SEQUENCES) else ()
    return next((prompt for prompt in prompts if isinstance(prompt, str) and prompt), None)


def _calls(value: Any, depth: int) -> list[Call]:
    if depth > MAX_NESTING:
        raise InputError("The calls are nested too deeply.")
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            raise InputError(f"The text is longer than the limit of {MAX_TEXT:,} characters.")
        return _calls(_json(value, "The text"), depth + 1) if value.lstrip()[:1] in ("[", "{") else parse_calls(value)
    if isinstance(value, list | tuple):
        return [call for member in value[: MAX_CALLS + 1] for call in _calls(member, depth + 1)]
    data = _as_mapping(value)
    if data is None:
        raise InputError(f"A {type(value).__name__} is not a tool call.")
    if (
        inner_message := data.get("choices")
        or data.get("candidates")
        or data.get("message")
        or _as_mapping(data.get("content"))
    ):
        return _calls(inner_message[:1] if isinstance(inner_message, list) else inner_message, depth + 1)
    for key in _SEQUENCES:
        if isinstance(data.get(key), list) and data[key] and not any(name in data for name in ("arguments", "args")):
            return _calls(data[key], depth + 1)
    inner = _as_mapping(data.get("function") or data.get("functionCall") or data.get("function_call")) or data
    if inner is data and (
        data.get("type") not in _CALL_TYPES or data.get("role") in ("assistant", "model") or data.get("text")
    ):
        return []  # a model's prose or reasoning
    if not isinstance(name := inner.get("name"), str):
        raise InputError("A tool call needs a `name`.")
    arguments: Any = next((inner[key] for key in _ARGUMENTS if inner.get(key) is not None), {})
    if isinstance(arguments, str):
        arguments = _json(arguments.strip() or "{}", f"The arguments of {name[:100]}")
    if not isinstance(arguments, Mapping) or not isinstance(data.get("label"), str | None):
        raise InputError(f"The arguments of {name[:100]} are not an object, or its label is not a string.")
    return [Call(name=name, arguments=_copied(dict(arguments), 0), label=data.get("label") or None)]


def _as_mapping(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, Mapping):
        return value
    return vars(value) if hasattr(value, "__dict__") else None


def _json(text: str, what: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} cannot be read as JSON: {error}") from None


def _copied(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise InputError(f"An argument is nested deeper than the limit of {MAX_NESTING} levels.")
    if type(value) is dict:
        return {str(key) if depth == 0 else key: _copied(member, depth + 1) for key, member in value.items()}
    return [_copied(member, depth + 1) for member in value] if type(value) is list else value
