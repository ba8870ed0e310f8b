"""Parses the names in an API into nouns and kinds of key."""

import re
from functools import lru_cache

from toolpath_ingest.inference import lexicon
from toolpath_ingest.text.words import canonical, nouns

Noun = tuple[str, ...]

_GLUED_ID = re.compile(r"([a-z]{2,}[^aiou])ids?")
# An operation's name in the query, less the vendor's namespace: `?method=acme.photos.search`
_RPC_NAME = re.compile(r"(?i)[?#](?:method|action|operation|x-amz-target)=(?:\w+\.(?=\w+\.))?([\w.]+)$")
_ABOUT_IDS = ("prefix", "suffix", "type", "format", "length", "list", "card", "document", "only", "in")


@lru_cache(maxsize=65536)
def name_words(name: str) -> Noun:
    """Returns a name's singular words. `schoolid` gives school and id, and `id2` gives id."""
    name = re.sub(r"(?<=\w)__i?exact$", "", name)  # Django's lookup suffix
    parts = [word for word in nouns(name) if not word.isdigit()] or list(nouns(name))
    if not parts:
        return ()
    last = "id" if re.fullmatch(r"id\d", parts[-1]) else parts[-1]
    if (glued := _GLUED_ID.fullmatch(last)) and f"{glued[1]}id" not in lexicon.NOT_IDS:
        return (*parts[:-1], *nouns(glued[1]), "id")
    return (*parts[:-1], last)


@lru_cache(maxsize=65536)
def split_key(name: str) -> tuple[Noun, str | None]:
    """Returns a name's noun and kind of key: (track,) and id for `track_ids`, (customer,) and None for `customer`."""
    parts = alternatives(name)[0]
    if parts[-1:] == ("username",) or parts == ("user", "name"):
        return ("user",), "username"
    if parts and parts[-1] in lexicon.KEY_WORDS:
        return parts[:-1], lexicon.KEY_WORDS[parts[-1]]
    if len(parts) > 1 and parts[0] == "id" and parts[1] not in _ABOUT_IDS:  # `idBoard`
        return parts[1:], "id"
    return parts, None


def alternatives(name: str) -> list[Noun]:
    """Returns the words of each alternative in a name: (issue, id) and (key,) for `issueIdOrKey`."""
    return [tuple(filter(None, each.split("_"))) for each in "_".join(name_words(name)).split("_or_")]


def without_role(noun: Noun) -> Noun:
    return noun[1:] if len(noun) > 1 and noun[0] in lexicon.ROLES else noun


@lru_cache(maxsize=65536)
def without_relation(noun: Noun) -> Noun:
    """Returns the noun without its role: folder for `new_parent_folder`, agent for `assigned_agent`."""
    while len(noun) > 1 and (noun[0] in lexicon.RELATIONS | lexicon.PERSON_ROLES or noun[0] in lexicon.PARTICIPLES):
        noun = noun[2:] if len(noun) > 2 and noun[1] in ("by", "to") else noun[1:]
    return noun


def without_subset(noun: Noun) -> Noun:
    """Returns the noun without words that narrow it: file for `recent_file`."""
    while noun and noun[0] in lexicon.SUBSETS:
        noun = noun[1:]
    return noun


def is_person(role: Noun) -> bool:
    """Returns whether a role is held by a person, as `assignee`, `project_lead` and `created_by` are."""
    is_agent = len(role) == 2 and role[0].endswith("ed") and role[1] in ("by", "to")
    return bool(role) and (role[-1] in lexicon.PERSON_ROLES or (is_agent and role[0] not in lexicon.OF_THINGS))


@lru_cache(maxsize=65536)
def title_nouns(title: str) -> tuple[Noun, ...]:
    """Returns the nouns in a schema's name, longest first: project brief, then project, for `ProjectBriefDto`."""
    pieces = re.sub(r"\.v\d+$", "", title).split(".")
    name = "_".join(pieces) if len(pieces) == 2 and canonical(pieces[0]) not in lexicon.PACKAGES else pieces[-1]
    tokens = tuple(word for word in nouns(name) if not re.fullmatch(r"v?\d+", word))
    found = [tokens[: tokens.index("with", 1)] if "with" in tokens[1:] else tokens]  # a `ScreenWithTab` is a screen
    while len(last := found[-1]) > 1 and not lexicon.DECORATION.isdisjoint((last[0], last[-1])):
        found.append(last[:-1] if last[-1] in lexicon.DECORATION else last[1:])
    return tuple(found)


def kind_noun(value: str) -> Noun:
    """Returns the noun in a discriminator's value: user for `user_reference`, post for `Blog::Post`."""
    return nouns(re.split(r"\\|::", value)[-1].removesuffix("_reference"))


def title_noun(title: str) -> Noun:
    """Returns the noun in a schema's name: pod for `io.k8s.api.core.v1.Pod`, album for `SimplifiedAlbumObject`."""
    return title_nouns(title)[-1]


@lru_cache(maxsize=256)
def segments(path: str) -> tuple[str, ...]:
    """Returns a path's segments: Users, {id} and photo for `/Users({id})/photo.{format}`."""
    path = _RPC_NAME.sub(r"/\1", path)
    path = re.sub(r"\.json$|\.\{(format|ext|extension)\}$|[?#].*", "", path)
    return tuple(filter(None, re.sub(r"\('?(\{[^{}]+\})'?\)", r"/\1", path).split("/")))


def path_nouns(path: str) -> list[Noun]:
    named = (each for each in segments(path) if "{" not in each and not re.fullmatch(r"apis?|rest|v?\d.*", each))
    return [noun for noun in map(nouns, named) if noun]


@lru_cache(maxsize=65536)
def ends_alike(first: Noun, second: Noun) -> bool:
    """Returns whether one noun ends with the other, as `payment_intent` does with `intent`. Separators are ignored."""
    shared = min(len(first), len(second))
    return shared > 0 and (first[-shared:] == second[-shared:] or "".join(first) == "".join(second))


def is_entity_name(noun: Noun) -> bool:
    """Returns whether a noun can name an entity. That of `InlineResponse200` cannot."""
    is_vague = all(word in lexicon.ENVELOPES | lexicon.DECORATION for word in noun)
    return 0 < len(noun) <= 4 and not is_vague and noun[0] not in ("inline", "list", "deleted") and noun[-1] != "id"
