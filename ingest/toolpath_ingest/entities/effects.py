"""Whether a tool reads or writes."""

from itertools import pairwise

from toolpath_ingest.jsonschema.keywords import is_true, mapping_of
from toolpath_ingest.model import Effect, ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import words

_READ_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY", "TRACE", "SEARCH", "REPORT", "PROPFIND")

METHOD_ACTIONS = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}


def effect_of(tool: ToolSchema, verb: str | None) -> Effect:
    api = tool.metadata.openapi
    return _http_effect(tool, api.method, api.path, verb) if api else _function_effect(tool, verb)


def _also_writes(tool: ToolSchema) -> bool:
    """As in `get_or_create_user` and `find_and_replace`."""
    name = words(tool.name)
    joined = [second for first, second in pairwise(name) if first in ("or", "and")]
    return any(ACTION_OF.get(word, "get") not in READ_ACTIONS for word in joined)


def _http_effect(tool: ToolSchema, method: str, path: str, verb: str | None) -> Effect:
    action = ACTION_OF.get(verb or "")
    last = words(path.rstrip("/").rpartition("/")[2])
    if method in _READ_METHODS:  # Slack revokes a token by GET /auth.revoke
        return "write" if action and action not in READ_ACTIONS and verb in last else "read"
    if method == "POST" and not _also_writes(tool):
        named = [ACTION_OF[word] for word in words(tool.name) + last if word in ACTION_OF and word not in NOUN_LIKE]
        is_lookup = action in ("search", "list") or verb in ("get", "retrieve", "fetch", "read")
        if (is_lookup or (not action and last[-1:] == ["search"])) and all(a in READ_ACTIONS for a in named):
            return "read"
    return "write" if method in METHOD_ACTIONS else "unknown"


def _function_effect(tool: ToolSchema, verb: str | None) -> Effect:
    annotations = mapping_of(mapping_of(tool.metadata.mcp).get("annotations"))
    if is_true(annotations.get("readOnlyHint")):
        return "read"
    if "readOnlyHint" in annotations or is_true(annotations.get("destructiveHint")) or _also_writes(tool):
        return "write"
    if tool.effect != "unknown" or verb is None:
        return tool.effect
    name = words(tool.name)
    if verb == "check" and {"in", "out"} & set(name[name.index(verb) + 1 :][:1] if verb in name else ()):
        return "write"
    if verb in ("return", "give", "provide") and verb in name:  # `return_item`, not "Returns the item"
        return "unknown"
    return "read" if ACTION_OF[verb] in READ_ACTIONS else "write"
