"""Which item of a list a binding takes."""

import re

from toolpath.language.mentions import ORDINALS, Mention
from toolpath.planning.goal import Goal
from toolpath.references import Item
from toolpath_ingest.keywords import main_type
from toolpath_ingest.models import ToolSchema
from toolpath_ingest.schemas import at_path
from toolpath_ingest.words import nouns, stem

_LABELS = (
    "name",
    "title",
    "login",
    "username",
    "display name",
    "full name",
    "summary",
    "subject",
    "label",
    "slug",
)
_EVERY = ("all", "each", "every")
_LEADING = frozenset(
    "top most best lead leading main latest newest last popular trending any one a an some".split()
)


def label_key(tool: ToolSchema, path: str, mention: Mention) -> str | None:
    """The member of a list's items that would hold this name, such as `title` or `metadata.name`."""
    items, _, rest = path.rpartition("[]")
    holder = rest.strip(".").rpartition(".")[0]
    members: dict[tuple[str, ...], str] = {}
    for prefix in (holder, "attributes", "fields", "metadata", "profile"):
        schema = at_path(tool.output_schema or {}, f"{items}[].{prefix}".rstrip(".")) or {}
        for name, child in schema.get("properties", {}).items():
            if main_type(child) in ("string", None):
                members.setdefault(nouns(name), f"{prefix}.{name}".lstrip("."))
    wanted = ["email"] if mention.kind == "email" else [mention.naming or "", *_LABELS]
    suffixed = [key for words, key in members.items() if len(words) == 2 and words[1] in wanted[:3]]
    return next(
        (members[nouns(name)] for name in wanted if nouns(name) in members), suffixed[0] if suffixed else None
    )


def unnamed_item(goal: Goal, stems: frozenset[str], *, is_ranked: bool) -> Item:
    """The item when the goal names none. A write takes one by position only if the goal gives the position."""
    lead = _words_before(goal, stems)
    if any(word in _EVERY for word in lead) and (not goal.writes or _means_all(goal, lead, stems)):
        return Item(each=True)
    position = next((ORDINALS.index(word) for word in lead if word in ORDINALS), 0 if "top" in lead else None)
    if position is not None:
        return Item(position)
    return Item(0) if not goal.writes and (is_ranked or _LEADING.intersection(lead or goal.words)) else Item()


def _words_before(goal: Goal, stems: frozenset[str]) -> list[str]:
    for at, word in enumerate(goal.words):
        if stem(word) in stems:
            phrase = re.split(
                r"\b(?:in|on|from|to|for|with|and)\b|(?<!all )(?<!each )\bof\b",
                " ".join(goal.words[max(0, at - 4) : at]),
            )
            return phrase[-1].split()
    return []


def _means_all(goal: Goal, lead: list[str], stems: frozenset[str]) -> bool:
    """Not so in "all stale branches" or "all pods that crash": those are some, and only the user knows which."""
    after = next(goal.words[at + 1 :] for at, word in enumerate(goal.words) if stem(word) in stems)
    between = lead[max(at for at, word in enumerate(lead) if word in _EVERY) + 1 :]
    qualifiers = {"that", "which", "with", "without", "except", "but", "older", "not", "whose", "where", "by"}
    is_plain = not after or after[0] in ("in", "of", "from", "to", "on", "as")
    return set(between) <= {"the", "my", "our", "of"} and is_plain and not qualifiers.intersection(after)
