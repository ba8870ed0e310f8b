"""What part an input or a tool plays, as far as its name tells."""

from toolpath_ingest.entities.names import split_key
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, terms

_QUERY_WORDS = frozenset("q query search keyword term text name title".split())
_PREPOSITIONS = {"origin": "from", "source": "from", "from": "from", "destination": "to", "target": "to", "to": "to"}
_PLAIN_WORDS = frozenset("id name value text string str number code param parameter arg the".split())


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
