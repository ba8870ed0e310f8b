"""A row as a person would recognise it, where the map does not say what it is. This is for display alone."""

from typing import Any

from toolpath_ingest.model.paths import members_of
from toolpath_ingest.text.words import nouns

_LABELS = """name title login username label nickname summary subject topic headline email slug handle key code
    description text content body message""".split()
_QUALIFIERS = frozenset("display full friendly short user nick real screen public preferred".split())
_WRAPPERS = frozenset("attribute field property metadata profile data node".split())
_KEYS = ("id", "uuid", "gid", "sid", "key", "number")
LONGEST = 80


def name_of(item: Any) -> str | None:
    """An issue is known by its own title, and a membership, which has none, by its user's name."""
    return _name_among(item) or _name_among(members_of(item).get("user"))


def caption_of(item: Any) -> str:
    """As in `Kettle (3)`."""
    members = {str(key).lower(): value for key, value in members_of(item).items()}
    key = next((members[word] for word in _KEYS if members.get(word) is not None), None)
    name = name_of(item)
    if name and key is not None:
        return f"{name} ({key})"
    return name or str(item if key is None else key)[:LONGEST]


def _name_among(item: Any) -> str | None:
    members = dict(members_of(item))
    for key, inner in list(members.items()):
        if isinstance(inner, dict) and _WRAPPERS.issuperset(nouns(str(key))):
            members = inner | members
    texts = [(nouns(str(key)), value) for key, value in members.items() if isinstance(value, str) and value]
    labels = (
        text for word in _LABELS for key, text in texts if key[-1:] == (word,) and _QUALIFIERS.issuperset(key[:-1])
    )
    return next((text[:LONGEST] for text in labels), None)
