"""How the words in a find compare with an API's own, short of embedding them."""

import re
from functools import lru_cache

from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import nouns, stem, words

Stems = frozenset[str]

_JOINING = frozenset("a an the of at on in is has was by for to".split())


@lru_cache(maxsize=16384)
def stems(text: str) -> Stems:
    """The words that carry a name's meaning: `created_at` gives the stem of "created"."""
    spelled = words(text)
    return frozenset(map(stem, [word for word in spelled if word not in _JOINING] or spelled))


PEOPLE = stems("person user member account author employee customer contact assignee owner collaborator people")
ROLES = stems("author assignee owner collaborator")  # people, but only some of an API's users
USER_KINDS = ("user", "account", "member", "person", "customer")
TIME_WORDS = stems("date time timestamp datetime utc")
RANGE_WORDS = TIME_WORDS | stems("from since until start end") | stems("to")
KEY_WORDS = stems("id uuid gid sid key name login username number any in")
GENERAL_FIELDS = stems("status state type kind")  # their value says more than their name
_HEADLINES = stems("name title login username value key label ref slug")
PERSONAL_WORDS = stems("me my myself self whoami viewer current authenticated user account")
ROLE_FIELDS = ("job", "role", "relation", "relationship")
FILTER_WRAPPERS = stems("filter where criteria condition query input option body param request")
# In a lookup's name or path, these do not narrow what it lists.
PLAIN_WORDS = stems(
    """search list all get query find lookup detail information filter paginate page json fetch read retrieve inspect
    result data item value record entry edge node embedded content element object response api rest id multiple"""
)
# As a relation, these say no more than `of` does.
_BELONGING = stems("member belong belongs part parent child contain item own owned my mine attached linked associated")
_MAKERS = stems("owner author creator host")

_SAME_FIELDS = (
    "status state",
    "type kind",
    "name title",
    "price cost amount total",
    "create creation add place open register join upload",
    "size bytes",
    "update modify modification change edit",
    "finish end stop complete",
    "start begin",
    "author creator poster reporter",
    "label tag",
    "cast actor actress star",
    "email mail",
    "language locale",
    "quantity count",
    "body text content",
)
_SAME_KINDS = (
    "organization company business workspace tenant",
    "server guild",
    "issue ticket bug",
    "folder directory",
    "movie film",
    "show series tv",
    "track song",
    "channel conversation room thread",
    "webhook hook",
    "opportunity deal",
    "task todo",
    "attachment media",
    "label tag",
)
_AUTHORS = ("author", "creator", "created by", "poster", "reporter", "user", "owner")
_SAME_VALUES = (
    "open opened active unresolved",
    "closed done resolved completed complete finished",
    "cancelled canceled",
    "failed failure error",
    "succeeded success successful passed",
    "stopped exited",
    "day daily",
    "week weekly",
    "month monthly",
    "year yearly annual",
)
_OPPOSED = (
    "create update delete close",
    "start end finish due",
    "min max",
    "first last",
    "before after",
    "from to",
    "source target destination",
    "open closed",
    "public private",
    "enable disable",
    "include exclude",
    "success fail",
    "high low",
    "width height",
    "parent child",
    "author assignee reviewer",
)
_NEGATING = ("un", "in", "non", "dis", "de", "not", "no")
_EXCLUDING = frozenset(("not", "ne", "without", "exclude", "excluded", "except", "no"))
_OPERATOR_WORDS: dict[str, Operator] = {
    **dict.fromkeys(("eq", "equal"), "eq"),
    **dict.fromkeys(("any", "in"), "in"),
    **dict.fromkeys(("gte", "ge", "min", "minimum", "since", "from"), "gte"),
    **dict.fromkeys(("lte", "le", "max", "maximum", "until", "to"), "lte"),
    **dict.fromkeys(("gt", "after"), "gt"),
    **dict.fromkeys(("lt", "before"), "lt"),
}
_QUERY_NAMES = ("query", "search", "q", "keyword", "term", "text", "search term", "search query", "search text")
_QUERY_LANGUAGE = re.compile(r"query language|expression|\b[A-Z]{1,3}QL\b|key\d?:value|json.encoded", re.IGNORECASE)
_PERSONAL = re.compile(
    r"\b(me|my|myself|self|whoami|viewer|(current|authenticated|logged.in|signed.in) (user|account|customer))\b",
    re.IGNORECASE,
)
_ACCEPTS_ME = re.compile(r"""["'`“‘](@?me|self)["'`”’]""")
_OF_ONE_REQUEST = stems("idempotency request correlation trace if content accept range signature digest nonce prefer")
_ORDERS = {
    "newest": re.compile(r"(newest|latest|most recent\w*)\b[^.]{0,40}\bfirst|reverse chronological", re.IGNORECASE),
    "oldest": re.compile(r"(oldest|earliest)\b[^.]{0,40}\bfirst|(?<!reverse )chronological order", re.IGNORECASE),
}


def _groups(rows: tuple[str, ...]) -> dict[str, int]:
    return {word: number for number, row in enumerate(rows) for word in stems(row)}


_FIELD_GROUPS, _KIND_GROUPS, _VALUE_GROUPS = _groups(_SAME_FIELDS), _groups(_SAME_KINDS), _groups(_SAME_VALUES)
_OPPOSED_GROUPS = [frozenset(map(stem, row.split())) for row in _OPPOSED]


def are_same_field(first: Stems, second: Stems) -> bool:
    return {_FIELD_GROUPS.get(word, word) for word in first} == {_FIELD_GROUPS.get(word, word) for word in second}


def are_same_kind(first: Stems, second: Stems) -> bool:
    return {_KIND_GROUPS.get(word, word) for word in first} == {_KIND_GROUPS.get(word, word) for word in second}


def names_of_role(role: str) -> list[str]:
    """What an API may call a relation, best first."""
    if " ".join(nouns(role)) in _AUTHORS[:5]:
        return [role, *_AUTHORS]
    return [role, "assigned to", "assigned by"] if nouns(role) == ("assignee",) else [role]


def is_belonging(relation: str, *, of_a_person: bool) -> bool:
    """A user's repositories are those that the user owns, but not each of a repository's users is its owner."""
    return stems(relation) <= (_BELONGING if of_a_person else _BELONGING | _MAKERS)


def takes_logins(schema: Json) -> bool:
    return bool(re.search(r"\b(login|username)s?\b", _about(schema))) and not re.search(r"\bids?\b", _about(schema))


def is_comma_separated(schema: Json) -> bool:
    return bool(re.search(r"comma.(separated|delimited)|separated by commas", _about(schema)))


def are_same_value(first: Stems, second: Stems) -> bool:
    return {_VALUE_GROUPS.get(word, word) for word in first} == {_VALUE_GROUPS.get(word, word) for word in second}


def are_opposed(first: Stems, second: Stems) -> bool:
    """An embedding puts "unpaid" next to "paid", and "start" next to "end"."""
    mine, theirs = first - second, second - first
    if any(group & mine and group & theirs for group in _OPPOSED_GROUPS) or (mine | theirs) & set(_NEGATING):
        return True
    pairs = ((one, other) for one in mine for other in theirs)
    return any(prefix + one == other or prefix + other == one for one, other in pairs for prefix in _NEGATING)


def is_who_against_when(first: str, second: str) -> bool:
    """As "created by" is against `created_at`."""
    return {*words(first)[-1:], *words(second)[-1:]} in ({"by", "at"}, {"by", "on"})


def is_other_way_round(said: str, listed: str) -> bool:
    """A list of those whom one is following is no list of one's followers, although the two words have one stem."""
    spelled = set(nouns(listed))
    for word in set(nouns(said)) - spelled:
        for other in spelled:
            ends = {word[-2:], other[-2:]}
            if stem(word) == stem(other) and ends in ({"er", "ng"}, {"er", "ed"}):
                return True
    return False


def split_operator(place: str) -> tuple[Stems, Operator]:
    """`min_price`, `price.gte` and `priceFrom` all test the price with `gte`."""
    spelled = list(nouns(place))
    if not _EXCLUDING.isdisjoint(spelled):
        return stems(place), "ne"
    if place.endswith(("<", ">")):
        return stems(place), "lte" if place.endswith("<") else "gte"
    for at in (-1, 0):
        if spelled and spelled[at] in _OPERATOR_WORDS and (at == -1 or spelled[0] in ("min", "max", "from", "to")):
            operator = _OPERATOR_WORDS[spelled.pop(at)]
            return stems(" ".join(spelled)), operator
    return stems(place), "eq"


def leaves_none_out(name: str) -> bool:
    """Whether a parameter, such as `priority_owner_id` or `start_build_id`, only says how a list begins."""
    spelled = words(name)
    return len(spelled) > 2 and spelled[0] in ("priority", "prioritize", "boost", "prefer", "preferred", "start")


def is_search_text(name: str, schema: Json) -> bool:
    """Whether a parameter takes plain words to search by."""
    return " ".join(nouns(name)) in _QUERY_NAMES and not is_query_language(schema)


def is_query_language(schema: Json) -> bool:
    return bool(_QUERY_LANGUAGE.search(schema.get("description", "")[:200]))


def is_personal(tool: ToolSchema) -> bool:
    """Whether it is about the signed-in user."""
    about = f"{tool.operation} {' '.join(words(tool.name))} {tool.summary or tool.description[:120]}"
    return bool(_PERSONAL.search(about)) or bool(re.fullmatch(r"GET (/api)?(/v\d)?/user(/[\w-]+)?", tool.operation))


def is_setting(header: str) -> bool:
    """Whether a header, such as a tenant's id, holds for a call's lookups too. An idempotency key does not."""
    return not stems(header) & _OF_ONE_REQUEST


def word_for_me(schema: Json) -> str | None:
    """What a parameter takes in place of the signed-in user's id, if it says so in quotes or in bold."""
    said = _ACCEPTS_ME.search(schema.get("description", "").replace("**", "`"))
    return said[1] if said else None


def documented_order(tool: ToolSchema) -> str | None:
    """ "newest" or "oldest", if the tool says which of them comes first."""
    about = f"{tool.summary}. {tool.description}"
    return next((order for order, pattern in _ORDERS.items() if pattern.search(about)), None)


def is_about_age(field: str) -> bool:
    said = stems(field)
    return said <= TIME_WORDS or are_same_field(said - TIME_WORDS, stems("created"))


def is_headline(name: str) -> bool:
    """Whether a member stands for its whole object, as `id` and `full_name` do, and `repo_id` does not."""
    return bool(stems(name) & _HEADLINES) or stems(name) == stems("id")


def is_plain_headline(name: str, holder: str) -> bool:
    """A contact's `name` and `display_name` are its own, and its `category_name` may not be."""
    return bool(stems(name) & _HEADLINES) and stems(name) <= _HEADLINES | stems(f"{holder} display full")


def is_status(name: str) -> bool:
    return nouns(name) in (("state",), ("status",))


def widest_value(name: str, schema: Json) -> str | bool | None:
    """The value that stops a list from hiding its closed or stopped items."""
    if nouns(name) == ("all",) and schema.get("type") == "boolean":
        return True
    if not is_status(name):
        return None
    if "enum" in schema:
        return next((value for value in schema["enum"] if str(value).lower() in ("all", "any")), None)
    return "all" if re.search(r"""\b(open|closed)\b["'`]?,? (or |and )?["'`]?all\b""", _about(schema)) else None


def sorting_role(name: str) -> str | None:
    """Whether a parameter takes the "field" to sort by, or the "direction"."""
    spelled = " ".join(nouns(name))
    if spelled in ("sort", "sort by", "order by", "ordering", "sort field"):
        return "field"
    return "direction" if spelled in ("direction", "order", "sort order", "sort direction", "dir") else None


def direction_of(value: str) -> bool | None:
    """Whether an enum's value, such as `created_desc` or `-created`, sorts descending."""
    spelled = set(words(value))
    if value.startswith("-") or spelled & {"desc", "descending"}:
        return True
    return False if spelled & {"asc", "ascending"} else None


def without_direction(value: str) -> Stems:
    return stems(value) - stems("asc ascending desc descending")


def _about(schema: Json) -> str:
    return str(schema.get("description", "")).lower()
