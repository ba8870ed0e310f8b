"""What kind of value an input takes."""

from toolpath_ingest.entities.names import split_key
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, terms

_QUERY_WORDS = frozenset("q query search keyword term text name title".split())
_PREPOSITIONS = {"origin": "from", "source": "from", "from": "from", "destination": "to", "target": "to", "to": "to"}


def inputs_of(tool: ToolSchema) -> list[Input]:
    """Those that a call can hold: an operation's credentials are the executor's."""
    return [each for each in tool.metadata.api_contract.consumes if each.name in tool.parameters["properties"]]


def is_query(each: Input, tool: ToolSchema) -> bool:
    """Whether a tool that reads takes free text here, to look something up by."""
    name = nouns(each.name)
    if not name or tool.effect == "write" or each.role != "data" or each.location == "path":
        return False
    is_text = each.type in ("string", None) and "enum" not in tool.parameters["properties"].get(each.name, {})
    is_named = name[0] in ("search", "query") or (name[-1] in _QUERY_WORDS and (len(name) == 1 or each.required))
    return is_text and is_named


def direction_of(each: Input) -> str:
    """The preposition that marks its value in a prompt: "from" for `originId`."""
    return _PREPOSITIONS.get(nouns(each.name)[0], "") if nouns(each.name) else ""


def entity_of(field: str | None) -> str:
    return (field or "").partition(".")[0]


def entity_stems(each: Input) -> frozenset[str]:
    """The words by which a prompt may call the thing that it identifies."""
    entity = [term for term in terms(entity_of(each.field)) if not term.isdigit()] if each.is_key else []
    named = terms(" ".join(split_key(each.name)[0]))
    return frozenset(entity[-1:] + named[-1:] + (entity[:1] if entity[-1:] == ["request"] else []))
