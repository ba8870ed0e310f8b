"""What part an input, a member or a tool plays, as far as its name tells."""

from toolpath.reading import vocabulary
from toolpath.reading.vocabulary import TIME_WORDS, stems
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, terms, words

_QUERY_WORDS = frozenset("q query search keyword term text name title".split())
_PREPOSITIONS = {"origin": "from", "source": "from", "from": "from", "destination": "to", "target": "to", "to": "to"}
_PLAIN_WORDS = frozenset("id name value text string str number code param parameter arg the".split())
_CHECKS = frozenset(("auth", "identity", "userinfo", "verify", "session"))

# Some of an API's things, and never another word for all of them.
SUBGROUPS = stems(
    """admin administrator moderator manager supervisor lead guest visitor bot intern contractor freelancer trainee
    follower subscriber reviewer draft duplicate orphan favorite favourite spam trash backup template"""
)
SORT_FIELDS = stems("type kind role category mimetype job")  # they say what sort of thing it is
FACETS = stems("permission setting option flag preference status state statistic stats")  # of the thing itself
OUTCOMES = stems("conclusion result outcome")
AMOUNTS = stems("amount value count total")
PLACEHOLDERS = stems("ref reference target subject object resource entity")  # these take things of several kinds
WHOLE_LISTS = stems("history")  # a channel's history is all of its messages


def is_query(each: Input, tool: ToolSchema) -> bool:
    """Whether a tool that reads takes free text here, to look something up by."""
    name = nouns(each.name)
    if not name or tool.effect == "write" or each.role != "data" or each.location == "path":
        return False
    is_text = each.type in ("string", None) and "enum" not in tool.parameters["properties"].get(each.name, {})
    is_named = name[0] in ("search", "query") or (name[-1] in _QUERY_WORDS and (len(name) == 1 or each.required))
    return is_text and is_named


def takes_a_name(each: Input, tool: ToolSchema) -> bool:
    """Whether a thing's name can be that free text. A `text` is something to work on."""
    return is_query(each, tool) and "text" not in nouns(each.name)


def is_lookup(tool: ToolSchema) -> bool:
    """Such as `search_users` and `get_user_by_email`."""
    return tool.metadata.ai_metadata.action == "search" or "by" in nouns(tool.operation)


def direction_of(each: Input) -> str:
    """The preposition that marks its value in a prompt: "from" for `originId`."""
    return direction_of_name(each.name)


def direction_of_name(name: str) -> str:
    return _PREPOSITIONS.get(next(iter(nouns(name)), ""), "")


def entity_stems(each: Input) -> frozenset[str]:
    """The words by which a prompt may call the thing that it identifies."""
    entity = terms((each.field or "").partition(".")[0]) if each.is_key else []
    named = terms(" ".join(split_key(each.name)[0]))
    return frozenset(entity[-1:] + named[-1:])


def telling_words(name: str, beside: str) -> set[str]:
    """The words of a name that say something which `beside` does not. `city_name` has none beside `city`."""
    return set(nouns(name)) - set(nouns(beside)) - _PLAIN_WORDS


def checks_credentials(tool: ToolSchema) -> bool:
    """As `/auth/test` and `/userinfo` do. With nothing else to go by, the user that they show is the caller."""
    return not tool.parameters.get("required") and not _CHECKS.isdisjoint(words(tool.operation)[-2:])


def is_creation(field: str) -> bool:
    return vocabulary.is_about_age(field) and not stems(field) <= TIME_WORDS and words(field)[-1] != "by"


def is_a_state_of(noun: str, value: str) -> bool:
    """As "running" is of "run", and "ordered" of "order"."""
    return stems(noun) == stems(value) and value.lower().endswith(("ing", "ed")) and noun.lower() != value.lower()


def is_an_end(name: str) -> bool:
    return not stems(name).isdisjoint(stems("end finish stop"))
