"""Values as the text that a model reads."""

import json
from collections.abc import Iterable
from typing import Any

from toolpath.weights.gateway import CHARACTERS_PER_TOKEN

_NOTE_ROOM = 40


def as_json(value: Any) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, default=str, separators=(",", ":"), allow_nan=False)
    except ValueError:  # JSON has no NaN or Infinity
        return as_json(json.loads(json.dumps(value, default=str), parse_constant=str))
    return text.encode(errors="replace").decode()  # half a surrogate pair cannot be sent


def as_text(value: Any) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else as_json(value)


def clipped(value: Any, max_tokens: int) -> str:
    """Returns a message cut to a budget. A result is never cut this way, since that would break its JSON."""
    text, limit = as_text(value), max_tokens * CHARACTERS_PER_TOKEN
    if len(text) <= limit:
        return text
    shown = max(0, limit - _NOTE_ROOM)
    return f"{text[:shown]}... [{len(text) - shown} more characters]"


def first_fitting(answers: Iterable[Any], room: int) -> str:
    """Returns the first of these answers whose JSON has at most `room` characters, or else the last."""
    text = ""
    for text in map(as_json, answers):
        if len(text) <= room:
            break
    return text


def leading(members: Iterable[Any], room: int) -> list[Any]:
    """Returns as many of the first members as fit in a JSON list of `room` characters."""
    kept = []
    for member in members:
        room -= len(as_json(member)) + 1
        if room < 1:
            break
        kept.append(member)
    return kept


def abridged(texts: list[str], room: int) -> list[str]:
    """Returns the first texts that fit in `room` characters, and then the number of the others."""
    shown = leading(texts, room)
    return shown if len(shown) == len(texts) else [*shown, f"{len(texts) - len(shown)} more"]
