"""What part an input or a tool plays, as far as its name tells."""

from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns

_QUERY_WORDS = frozenset("q query search keyword term text name title".split())
_PREPOSITIONS = {"origin": "from", "source": "from", "from": "from", "destination": "to", "target": "to", "to": "to"}


def is_query(each: Input, tool: ToolSchema) -> bool:
    """Whether a tool that reads takes free text here, to look something up by."""
    name = nouns(each.name)
    if not name or tool.effect == "write" or each.role != "data" or each.location == "path":
        return False
    is_text = each.type in ("string", None) and "enum" not in tool.parameters["properties"].get(each.name, {})
    is_named = name[0] in ("search", "query") or (name[-1] in _QUERY_WORDS and (len(name) == 1 or each.required))
    return is_text and is_named


def direction_of(name: str) -> str:
    """The preposition that marks a parameter's value in a prompt: "from" for `originId`."""
    return _PREPOSITIONS.get(next(iter(nouns(name)), ""), "")
