"""What part an input or a tool plays, as far as its name tells."""

from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns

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


def is_lookup(tool: ToolSchema) -> bool:
    """Such as `search_users` and `get_user_by_email`."""
    return tool.metadata.ai_metadata.action == "search" or "by" in nouns(tool.operation)


def direction_of(name: str) -> str:
    """The preposition that marks a parameter's value in a prompt: "from" for `originId`."""
    return _PREPOSITIONS.get(next(iter(nouns(name)), ""), "")


def telling_words(name: str, beside: str) -> set[str]:
    """The words of a name that say something which `beside` does not. `city_name` has none beside `city`."""
    return set(nouns(name)) - set(nouns(beside)) - _PLAIN_WORDS
