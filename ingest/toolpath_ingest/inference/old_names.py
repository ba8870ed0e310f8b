"""Pure functions from the names in an API to nouns and key attributes. `split_key` says what a key is."""

import re
from functools import lru_cache

from toolpath_ingest.inference import lexicon
from toolpath_ingest.text.words import nouns

Noun = tuple[str, ...]

ID_WORDS = ("id", "uuid", "sid", "gid", "guid", "uid", "identifier")
NATURAL_KEYS = frozenset("sku isbn ean upc gtin vin iban imei barcode serial no".split())  # given by the world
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
KEY_WORDS = {
    **{word: word for word in SPELLINGS},
    **dict.fromkeys(ID_WORDS, "id"),
    **dict.fromkeys(("login", "handle"), "username"),
    **dict.fromkeys(("index", "iid"), "number"),
    "hash": "sha",
}
GENERIC = frozenset(
    """id name title description status type kind state date time text message query q url link value result
    data content body code key number count total amount size format path item success error output input
    label tag note comment source target category summary information detail mode method action option""".split()
)
VAGUE = frozenset("object resource entity record item instance".split())
_OF_ANY_THING = GENERIC | {*ID_WORDS, "attribute", "relationship", "meta"}
ENVELOPES = frozenset(
    "data result item value embedded record content object entry element row hit node edge payload response "
    "match body".split()
)
_PERSON_ROLES = frozenset(
    """owner assignee author creator reporter manager follower watcher reviewer approver requester collaborator
    host lead member""".split()
)

_ROLES = frozenset("origin destination source target from to parent child new old base head start end default".split())
_RELATIONS = _ROLES | frozenset("primary main current previous prev next last first original orig related root".split())
_OF_THINGS = ("replaced", "blocked", "superseded", "related", "linked", "attached", "applied", "sorted", "grouped")
# `external_user_id` is what another system calls a user.
_FOREIGN = frozenset(
    [*"external ext remote foreign third legacy your own temporary temp local federated social".split(), *nouns("cms")]
)
# English words that only look like `userid`. Those with a vowel before the ending, such as `paid`, need no list.
_NO_IDS = frozenset(
    """hybrid pyramid valid invalid solid rapid vivid timid humid lucid orchid candid splendid stupid lipid placid
    rigid frigid morbid madrid eyelid cupid outbid forbid overbid underbid tepid intrepid torrid horrid florid
    sordid rancid lurid rabid livid stolid pallid squalid turbid turgid plasmid antacid flaccid insipid putrid
    acrid aphid bifid covid david ingrid astrid hominid arachnid nonskid datagrid subgrid offgrid microgrid
    sendgrid semisolid nonrigid undid redid""".split()
)
_ABOUT_IDS = ("prefix", "suffix", "type", "format", "length", "list", "card", "document", "only", "in")
_SPENT = re.compile(r"(deleted|removed)(\w*\[\]|$)|(^|\.)(errors|warnings)\[\]", re.IGNORECASE)
_GLUED_ID = re.compile(r"([a-z]{2,}[^aiou])ids?")
_DECORATION = frozenset(
    """dto response result simplified simple minimal full short compact summary detail base object model schema
    resource entity item list nullable public private bean data view out output read representation information
    record with extended get create created update search page paged paginated wrapper type obj def json my
    entry ref reference brief lite mini basic partial slim nested expanded serializer resp""".split()
)
# Decoration that may as well be the thing: an `IssueType` is no issue.
_KIND_WORDS = frozenset(
    "type item list schema model record page view update resource object entry reference brief".split()
)


@lru_cache(maxsize=65536)
def name_words(name: str) -> Noun:
    """A name's nouns, with `schoolid` read as school and id, and `id2` as id."""
    parts = [word for word in nouns(name) if not word.isdigit()] or list(nouns(name))
    if not parts:
        return ()
    last = "id" if re.fullmatch(r"id\d", parts[-1]) else parts[-1]
    if (glued := _GLUED_ID.fullmatch(last)) and f"{glued[1]}id" not in _NO_IDS:
        return (*parts[:-1], *nouns(glued[1]), "id")
    return (*parts[:-1], last)


@lru_cache(maxsize=65536)
def split_key(name: str) -> tuple[Noun, str | None]:
    """`track_ids` gives (track,) and id. `customer` gives (customer,) and no attribute."""
    parts = name_words(name)
    if "or" in parts[1:]:  # `issueIdOrKey`
        parts = parts[: parts.index("or", 1)]
    if parts[-1:] == ("username",) or parts == ("user", "name"):
        return ("user",), "username"
    if parts and parts[-1] in KEY_WORDS:
        return parts[:-1], KEY_WORDS[parts[-1]]
    if len(parts) > 1 and parts[0] == "id" and parts[1] not in _ABOUT_IDS:  # `idBoard`
        return parts[1:], "id"
    return parts, None


def alternatives(name: str) -> list[str]:
    """The further keys that a name offers: `issueIdOrKey` gives key."""
    _, *others = "_".join(name_words(name)).split("_or_")
    return [KEY_WORDS.get(other, other) for other in others]


def without_role(noun: Noun) -> Noun:
    return noun[1:] if len(noun) > 1 and noun[0] in _ROLES else noun


def without_relation(noun: Noun) -> Noun:
    """`new_previous_credential` is a credential, and so is `nextcredential`."""
    while len(noun) > 1 and noun[0] in _RELATIONS:
        noun = noun[1:]
    glued = re.fullmatch(r"(?:parent|next|prev)([a-z]{4,})", noun[0]) if len(noun) == 1 else None
    return (glued[1],) if glued and noun[0] not in _RELATIONS else noun


def without_subset(noun: Noun) -> Noun:
    """`recent_file` is a file."""
    while noun and noun[0] in lexicon.SUBSETS:
        noun = noun[1:]
    return noun


def is_relation(noun: Noun) -> bool:
    """Whether a noun only says how one thing stands to another, as `parent` and `target` do."""
    return all(word in _RELATIONS for word in noun)


def is_person(role: Noun) -> bool:
    """`assignee`, `project_lead`, `created_by`."""
    is_agent = len(role) == 2 and role[0].endswith("ed") and role[1] in ("by", "to") and role[0] not in _OF_THINGS
    return bool(role) and (role[-1] in _PERSON_ROLES or is_agent)


def is_foreign(noun: Noun) -> bool:
    return not _FOREIGN.isdisjoint(noun)


@lru_cache(maxsize=65536)
def is_spent(path: str) -> bool:
    """What a result lists as `ImagesDeleted`, or names in its `warnings`, is nothing to go on with."""
    return _SPENT.search(path) is not None


@lru_cache(maxsize=65536)
def is_generic(noun: Noun) -> bool:
    """Whether things of any kind may have an attribute of this name."""
    return noun[-1:] == ("at",) or (len(noun) == 1 and noun[0] in _OF_ANY_THING)


def is_envelope(noun: Noun) -> bool:
    return len(noun) == 1 and noun[0] in ENVELOPES


@lru_cache(maxsize=65536)
def title_noun(title: str) -> Noun:
    """`io.k8s.api.core.v1.Pod` gives pod, and `SimplifiedAlbumObject` gives album."""
    parts = _title_words(title)
    return tuple(word for word in parts if word not in _DECORATION) or tuple(parts[-1:])


@lru_cache(maxsize=65536)
def title_nouns(title: str) -> tuple[Noun, ...]:
    """What a schema's name may mean, the fuller first: `IssueTypeDetails` is an issue type before it is an issue."""
    fuller = tuple(word for word in _title_words(title) if word not in _DECORATION or word in _KIND_WORDS)
    return tuple(noun for noun in dict.fromkeys([fuller, title_noun(title)]) if noun)


def kind_noun(value: object) -> Noun:
    """What a value of `type` names: `service_reference` is a service."""
    noun = nouns(str(value))
    return noun[:-1] if len(noun) > 1 and noun[-1] in ("reference", "ref") else noun


def _title_words(title: str) -> list[str]:
    name = re.sub(r"\.v\d+$", "", title).rpartition(".")[2]
    words = [word for word in nouns(name) if not re.fullmatch(r"v?\d+", word)]
    return words[: words.index("with", 1)] if "with" in words[1:] else words  # a `ScreenWithTab` is a screen


def segments(path: str) -> list[str]:
    """`/Users({id})/photo.{format}` gives Users, {id} and photo."""
    path = re.sub(r"\.json$|\.\{(format|ext|extension)\}$|[?#].*", "", path)
    return [segment for segment in re.sub(r"\('?(\{[^{}]+\})'?\)", r"/\1", path).split("/") if segment]


def segment_noun(segment: str) -> Noun:
    return () if "{" in segment or re.fullmatch(r"apis?|rest|v?\d.*", segment) else nouns(segment)


def path_nouns(path: str) -> list[Noun]:
    return [noun for noun in map(segment_noun, segments(path)) if noun]


@lru_cache(maxsize=16384)
def area_of(place: str) -> str:
    """The first word of a path, which in a large API is the product: `/api/v2/rum/applications` gives rum."""
    first, second, *_ = [*path_nouns(place.partition("/")[2]), ("",), ("",)]
    return second[0] if is_integration(place) else first[0]


@lru_cache(maxsize=16384)
def is_integration(place: str) -> bool:
    """The teams and users of `/integrations/chat/channels` are those of the other system."""
    found = path_nouns(place.partition("/")[2])
    return found[:1] == [("integration",)] and len(found) > 2


@lru_cache(maxsize=16384)
def document_of(place: str) -> str | None:
    """The document of an HTTP operation's place. A function has no path, and its file says nothing of its API."""
    document, slash, _ = place.partition("/")
    return document if slash else None


def outline(parts: list[str]) -> str:
    """A path without its parameters' names."""
    return re.sub(r"\{[^}]*\}", "{}", "/" + "/".join(parts))


def ends_alike(first: Noun, second: Noun) -> bool:
    """`intent` and `payment_intent`, or `apikey` and `api_key`."""
    shared = min(len(first), len(second))
    return shared > 0 and (first[-shared:] == second[-shared:] or "".join(first) == "".join(second))
