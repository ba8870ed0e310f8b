"""The part that an input or a field plays, as far as its name tells."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.model.map import EntityFacts
from toolpath_ingest.text.words import nouns

_HEADERS_OF_ONE_REQUEST = ("idempotency-key", "if-", "content-", "accept", "range", "prefer")


def mark_inputs(tool: ToolSchema) -> None:
    for each in tool.metadata.api_contract.consumes:
        name = nouns(each.name)
        each.is_query = _is_query(each, tool)
        each.side = "from" if lexicon.ORIGINS & {*name[:1]} else "to" if lexicon.DESTINATIONS & {*name[:1]} else None
        each.is_generic = split_key(each.name)[0] == () or (len(name) == 1 and name[0] in lexicon.GENERIC)
        each.is_setting = each.location == "header" and not each.wire_name.lower().startswith(_HEADERS_OF_ONE_REQUEST)


def mark_unjoined_keys(entity: EntityFacts) -> None:
    """A `project_id` holds a key, even where nothing shows whose."""
    for path, facts in entity.fields.items():
        thing, kind = split_key(path.rpartition(".")[2])
        if thing and kind in ("id", "ref") and facts.type in ("string", None) and not facts.is_:
            facts.format = facts.format or "key"


def _is_query(each: Input, tool: ToolSchema) -> bool:
    name = nouns(each.name)
    if not name or tool.effect == "write" or each.role != "data" or each.location == "path":
        return False
    is_text = each.type in ("string", None) and "enum" not in tool.parameters["properties"].get(each.name, {})
    is_named = name[0] in ("search", "query") or (name[-1] in lexicon.QUERY_WORDS and (len(name) == 1 or each.required))
    return is_text and is_named
