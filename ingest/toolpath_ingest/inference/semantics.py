"""Works out each tool's action and resource, and the role of each input."""

from typing import Literal

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.effects import METHOD_ACTIONS, basis_of, effect_of
from toolpath_ingest.inference.names import path_nouns, split_key
from toolpath_ingest.inference.rows import main_path
from toolpath_ingest.inference.wording import path_words, search_summary
from toolpath_ingest.model import AiMetadata, Input, ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS, leading_verb
from toolpath_ingest.text.words import STOP_WORDS, nouns, plain, singular, words

_HEADERS_OF_ONE_REQUEST = ("idempotency-key", "if-", "content-", "accept", "range", "prefer")


def annotate(tool: ToolSchema) -> None:
    """Sets the tool's effect and `ai_metadata`, and the flags of its inputs."""
    api = tool.metadata.openapi
    verb = _verb(tool)
    resource = _resource(tool, verb)
    is_list = "[]" in main_path(tool, resource)
    shape: Literal["none", "list", "single"] = "none" if not tool.output_schema else "list" if is_list else "single"
    tool.effect = effect_of(tool, verb)
    tool.effect_basis = basis_of(tool)
    mark_inputs(tool)
    segments = path_nouns(api.path) if api else []
    tool.metadata.ai_metadata = AiMetadata(
        action=_action(tool, verb, shape == "list"),
        resource="_".join(resource),
        module=tool.tags[0] if tool.tags else "_".join(segments[0]) if segments else "",
        result_shape=shape,
        search_summary=search_summary(tool),
    )


def _verb(tool: ToolSchema) -> str | None:
    stated = leading_verb(words(plain(tool.summary or tool.description, 60)))
    name = words(tool.name)
    named = [word for word in name if word in ACTION_OF]
    if tool.metadata.openapi:
        return stated or next((word for word in named if word not in ("post", "put", "patch")), None)
    if stated in named:
        return stated
    clear = next((word for word in named if word not in NOUN_LIKE or word == name[0]), None)
    return clear or stated or next((word for word in named if word in ("list", "query")), None)


def _action(tool: ToolSchema, verb: str | None, returns_list: bool) -> str:
    api, action = tool.metadata.openapi, ACTION_OF.get(verb or "")
    if tool.effect == "read":
        if action == "search" and verb != "discover" and (api is None or not api.path.endswith("}")):
            return "search"
        if api and "search" in path_words(api.path):
            return "search"
        if action == "compute":
            return action
        return "list" if returns_list or action == "list" else "get"
    if api and api.method == "DELETE":
        return "delete"
    if action and action not in READ_ACTIONS:
        return "update" if api and api.method == "PATCH" else action
    if api and api.method == "POST":
        return "update" if api.path.endswith("}") else "execute" if tool.summary else "create"
    return METHOD_ACTIONS.get(api.method, "execute" if api.method == "GET" else "other") if api else "other"


def _resource(tool: ToolSchema, verb: str | None) -> tuple[str, ...]:
    if api := tool.metadata.openapi:
        segments = [noun for noun in path_nouns(api.path) if noun not in ((verb,), ("search",), ("list",))]
        if not segments or "." not in api.path.removesuffix(".json").rpartition("/")[2]:
            return (segments or path_nouns(api.path) or [()])[-1]
        return segments[-1][:-1][-1:] or segments[-1]  # RPC style, as in `conversations.list`
    name = words(tool.operation)
    after = name[len(name) - name[::-1].index(verb) :] if verb in name else name
    for part in (after, name):
        end = next((at for at, word in enumerate(part) if word in lexicon.PREPOSITIONS and at), len(part))
        kept = [singular(word) for word in part[:end] if word != verb and word not in STOP_WORDS]
        if kept := [word for word in kept if word not in lexicon.FILLER]:
            return tuple(kept[-2:])
    return ()


def mark_inputs(tool: ToolSchema) -> None:
    for each in tool.metadata.api_contract.consumes:
        name = nouns(each.name) or ("",)
        each.is_query = _is_query(each, tool)
        each.side = "from" if name[0] in lexicon.ORIGINS else "to" if name[0] in lexicon.DESTINATIONS else None
        each.is_generic = split_key(each.name)[0] == () or (len(name) == 1 and name[0] in lexicon.GENERIC)
        each.is_setting = each.location == "header" and not each.wire_name.lower().startswith(_HEADERS_OF_ONE_REQUEST)


def _is_query(each: Input, tool: ToolSchema) -> bool:
    name = nouns(each.name)
    if not name or tool.effect == "write" or each.role != "data" or each.location == "path":
        return False
    is_text = each.type in ("string", None) and "enum" not in tool.inputs.get(each.name, {})
    is_named = name[0] in ("search", "query") or (name[-1] in lexicon.QUERY_WORDS and (len(name) == 1 or each.required))
    return is_text and is_named
