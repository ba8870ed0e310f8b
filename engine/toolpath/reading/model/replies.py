"""What a model answered, however it wrapped it."""

from dataclasses import dataclass
from typing import Any

from toolpath.weights.reading import MOST_PHRASES


@dataclass(frozen=True)
class Reply:
    """`calls` is for refraction to read, and is empty if the model found nothing to call."""

    calls: Any
    unread: list[str]


def phrases_in(text: str) -> list[str]:
    phrases = _object_in(text).get("phrases")
    return [each[:200] for each in phrases if isinstance(each, str)][:MOST_PHRASES] if isinstance(phrases, list) else []


def reply_in(text: str) -> Reply:
    """Refraction gets the text itself, so that it sees a call that was cut off or written in another form."""
    answer = _object_in(text)
    unread = answer.get("unread") or []
    parts = [str(each) for each in unread if each] if isinstance(unread, list) else [str(unread)]
    return Reply([] if answer.get("calls") == [] else text, parts)


def _object_in(text: str) -> dict[str, Any]:
    import json_repair

    value = json_repair.loads(text)
    objects = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
    return objects[-1] if objects else {}
