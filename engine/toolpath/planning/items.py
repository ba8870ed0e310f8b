"""Which item of a list a binding takes."""

import re

from toolpath.calls.references import Item
from toolpath.planning.goal import Goal
from toolpath.planning.inputs import inputs_of
from toolpath.planning.nodes import Node, Value
from toolpath.planning.offers import Offer
from toolpath.reading.mentions import ORDINALS, Mention
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import at_path, join
from toolpath_ingest.text.words import nouns, stem

_LABELS = ("name", "title", "login", "username", "display name", "full name", "summary", "subject", "label", "slug")
_NEWEST_FIRST = re.compile(r"(newest|latest|most recent\w*)\b[^.]{0,40}\bfirst|reverse chronological", re.IGNORECASE)
_EVERY = ("all", "each", "every")
_LEADING = frozenset("top most best lead leading main latest newest last popular trending any one a an some".split())


def item_for(offer: Offer, node: Node, name: Mention | None, stems: frozenset[str], goal: Goal) -> Item:
    if name and (key := label_key(offer, name)):
        return Item(key=key, value=name.text)
    members = _text_members(offer)
    # A list that was asked for an email is also filtered by it, since an API's filter may match loosely.
    for each in inputs_of(offer.tool):
        source, words = node.sources.get(each.name), nouns(each.name)
        if (
            isinstance(source, Value)
            and each.location != "path"
            and words in members
            and words[-1] in ("email", *_LABELS)
        ):
            return Item(key=members[words], value=source.value)
    is_said = bool(set(offer.profile.subject[-1:]) - stems & set(goal.clause.terms))
    return _unnamed_item(
        goal,
        stems,
        is_newest_first=bool(_NEWEST_FIRST.search(offer.tool.description)),
        is_ranked=is_said or bool(name) or offer.tool.metadata.ai_metadata.action == "search",
    )


def label_key(offer: Offer, name: Mention) -> str | None:
    """The member of a list's items that would hold this name, such as `title` or `metadata.name`."""
    members = _text_members(offer)
    wanted = ["email"] if name.kind == "email" else [name.naming or "", *_LABELS]
    if name.kind in ("word", "code"):  # one word in lower case is more often a handle than a name
        wanted.insert(0, "login" if ("login",) in members else "username")
    suffixed = (key for words, key in members.items() if len(words) == 2 and words[1] in wanted[:4])
    return next((members[nouns(label)] for label in wanted if nouns(label) in members), next(suffixed, None))


def _text_members(offer: Offer) -> dict[tuple[str, ...], str]:
    """The texts of the object that an offer's value identifies, with their paths within the list's item."""
    items, is_list, rest = offer.path.rpartition("[]")
    holder = rest.strip(".").rpartition(".")[0]
    if holder and holder.rpartition(".")[2] == (offer.field or "").rpartition(".")[2]:  # a repository's `owner.login`
        holder = holder.rpartition(".")[0]
    members: dict[tuple[str, ...], str] = {}
    for wrapper in ("", "attributes", "fields", "metadata", "profile") if is_list else ():
        prefix = join(holder, wrapper).rstrip(".")
        schema = at_path(offer.tool.output_schema or {}, f"{items}[].{prefix}".rstrip(".")) or {}
        for key, child in schema.get("properties", {}).items():
            if main_type(child) in ("string", None) and nouns(key):
                members.setdefault(nouns(key), join(prefix, key))
    return members


def _unnamed_item(goal: Goal, stems: frozenset[str], *, is_ranked: bool, is_newest_first: bool) -> Item:
    """The item when the goal names none. A write takes one by position only if the goal gives the position."""
    lead = _words_before(goal, stems)
    if any(word in _EVERY for word in lead) and (not goal.writes or _means_all(goal, lead, stems)):
        return Item(each=True)
    position = next((ORDINALS.index(word) for word in lead if word in ORDINALS), 0 if "top" in lead else None)
    if position is None and is_newest_first and {"last", "latest", "newest"}.intersection(lead):
        position = 0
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
