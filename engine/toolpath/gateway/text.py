"""Turns values into text for a model, and fits that text into a budget."""

import json
from collections.abc import Iterable
from typing import Any

from toolpath.weights.gateway import CHARACTERS_PER_TOKEN

_CLIP_MARK_CHARACTERS = 40


def as_json(value: Any) -> str:
    """Returns compact JSON that is always valid and can always be encoded."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str, separators=(",", ":"), allow_nan=False)
    except ValueError:  # JSON has no NaN or Infinity
        return as_json(json.loads(json.dumps(value, default=str), parse_constant=str))
    return text.encode(errors="replace").decode()  # half a surrogate pair cannot be sent


def as_text(value: Any) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else as_json(value)


def clipped(value: Any, max_tokens: int) -> str:
    """Returns a message cut to a budget. Do not use it on a result, whose JSON it would break."""
    text, limit = as_text(value), max_tokens * CHARACTERS_PER_TOKEN
    if len(text) <= limit:
        return text
    shown = max(0, limit - _CLIP_MARK_CHARACTERS)
    return f"{text[:shown]}... [{len(text) - shown} more characters]"


def first_fitting(candidates: Iterable[Any], room: int) -> str:
    """Returns the JSON of the first candidate that fits in `room` characters, or else of the last."""
    text = ""
    for text in map(as_json, candidates):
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
    """Returns the first texts that fit in `room` characters, followed by a count of the rest."""
    shown = leading(texts, room)
    return shown if len(shown) == len(texts) else [*shown, f"{len(texts) - len(shown)} more"]
