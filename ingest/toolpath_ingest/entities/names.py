"""Pure functions from the names in an API to nouns and key attributes."""

import re
from functools import lru_cache

from toolpath_ingest.text.words import nouns

Noun = tuple[str, ...]

ID_WORDS = ("id", "uuid", "sid", "gid", "guid", "uid", "identifier")
HANDLE_WORDS = ("login", "username", "slug", "handle", "name")
# Where a result keeps each kind of key, best first.
SPELLINGS: dict[str, tuple[str, ...]] = {
    "id": ID_WORDS,
    "username": ("username", "login", "handle", "name"),
    "name": ("name", "login", "username", "slug"),
    "slug": ("slug", "name"),
    "number": ("number", "index", "iid"),
    "sha": ("sha", "hash"),
    **{word: (word,) for word in ("key", "code", "uri", "urn", "arn", "token")},
}
_ATTRIBUTES = {
    **{word: word for word in SPELLINGS},
    **dict.fromkeys(ID_WORDS, "id"),
    **dict.fromkeys(("login", "handle"), "username"),
    **dict.fromkeys(("index", "iid"), "number"),
    "hash": "sha",
}
_ROLES = frozenset("origin destination source target from to parent child new old base head start end default".split())
_DECORATION = frozenset(
    """dto response result simplified simple minimal full short compact summary detail base object model schema
    resource entity item list nullable public private bean data view out output read representation information
    record with extended get create created update search page paged paginated wrapper type obj def""".split()
)
GENERIC = frozenset(
    """id name title description status type kind state date time text message query q url link value result
    data content body code key number count total amount size format path item success error output input
    label tag note comment source target category summary information detail mode method action option""".split()
)


@lru_cache(maxsize=65536)
def split_key(name: str) -> tuple[Noun, str | None]:
    """`track_ids` gives (track,) and id. `customer` gives (customer,) and no attribute."""
    parts = nouns(name)
    if "or" in parts[1:]:  # Jira's `issueIdOrKey`
        parts = parts[: parts.index("or", 1)]
    if parts[-1:] == ("username",) or parts == ("user", "name"):
        return ("user",), "username"
    if parts and parts[-1] in _ATTRIBUTES:
        return parts[:-1], _ATTRIBUTES[parts[-1]]
    if len(parts) > 1 and parts[0] == "id":
        return parts[1:], "id"
    if len(parts) == 1 and re.fullmatch(r"[a-z]{3,}[^aeiou]id", parts[0]) and not parts[0].endswith("lid"):
        return (parts[0][:-2],), "id"  # `userid`
    return parts, None


def without_role(noun: Noun) -> Noun:
    return noun[1:] if len(noun) > 1 and noun[0] in _ROLES else noun


@lru_cache(maxsize=65536)
def title_noun(title: str) -> Noun:
    """`io.k8s.api.core.v1.Pod` gives pod, and `SimplifiedAlbumObject` gives album."""
    parts = [word for word in nouns(title.rpartition(".")[2]) if not re.fullmatch(r"v?\d+", word)]
    return tuple(word for word in parts if word not in _DECORATION) or tuple(parts[-1:])


def segments(path: str) -> list[str]:
    return [segment for segment in re.sub(r"\.json$|[?#].*", "", path).split("/") if segment]


def segment_noun(segment: str) -> Noun:
    return () if "{" in segment or re.fullmatch(r"apis?|rest|v?\d.*", segment) else nouns(segment)


def path_nouns(path: str) -> list[Noun]:
    return [noun for noun in map(segment_noun, segments(path)) if noun]


def outline(parts: list[str]) -> str:
    """A path without its parameters' names."""
    return re.sub(r"\{[^}]*\}", "{}", "/" + "/".join(parts))


def ends_alike(first: Noun, second: Noun) -> bool:
    """`intent` and `payment_intent`, or `apikey` and `api_key`."""
    shared = min(len(first), len(second))
    return shared > 0 and (first[-shared:] == second[-shared:] or "".join(first) == "".join(second))
