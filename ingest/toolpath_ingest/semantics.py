"""What a tool does, to what, and the words by which it is found."""

import re
from itertools import pairwise
from typing import Literal

from toolpath_ingest.entities.names import path_nouns
from toolpath_ingest.entities.results import primary_of
from toolpath_ingest.keywords import is_true, mapping_of
from toolpath_ingest.models import AiMetadata, Effect, ToolSchema
from toolpath_ingest.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS, leading_verb
from toolpath_ingest.words import STOP_WORDS, first_sentence, nouns, plain, singular, terms, words

_READ_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY", "TRACE", "SEARCH", "REPORT", "PROPFIND")
_METHOD_ACTIONS = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
_QUALIFIERS = ("by", "for", "from", "with", "in", "of", "to", "on")
_SERVER_WORDS = ("mcp", "server", "tool", "tools", "catalog")
_FILLER = ("detail", "information", "id", "api", "all", "data", "current", "my", "new")


def annotate(tool: ToolSchema) -> None:
    """Set the tool's effect and `ai_metadata`."""
    api = tool.metadata.openapi
    verb = _verb(tool)
    resource = _resource(tool, verb)
    primary = primary_of(tool.output_schema, resource)
    shape: Literal["none", "list", "single"] = "none" if primary is None else "list" if "[]" in primary else "single"
    tool.effect = _http_effect(tool, api.method, api.path, verb) if api else _function_effect(tool, verb)
    segments = path_nouns(api.path) if api else []
    tool.metadata.ai_metadata = AiMetadata(
        action=_action(tool, verb, shape == "list"),
        resource="_".join(resource),
        module=tool.tags[0] if tool.tags else "_".join(segments[0]) if segments else "",
        result_shape=shape,
        search_summary=_summary(tool),
    )


def name_the_server(tool: ToolSchema, server: str) -> None:
    """`get_transcript` leaves it to its server's name to say that it is about YouTube."""
    topic = [word for word in words(server) if word not in (*_SERVER_WORDS, *words(tool.operation))]
    tool.metadata.ai_metadata.search_summary = " ".join([*topic, tool.metadata.ai_metadata.search_summary])


def headline_terms(tool: ToolSchema) -> str:
    """The words that say what the tool is."""
    api = tool.metadata.openapi
    title = tool.summary or (first_sentence(tool.description, 120) if api else "")
    text = f"{title} {' '.join(_path_words(api.path))} {api.operation_id or ''}" if api else f"{tool.operation} {title}"
    return " ".join(dict.fromkeys([*terms(text), action_term(tool.metadata.ai_metadata.action)]))


def action_term(action: str | None) -> str:
    """A word of the full-text index that stands for a kind of action, whichever verb a tool has for it."""
    return f"does{action}"


def subject_terms(tool: ToolSchema) -> list[str]:
    """The nouns of its path or name. A prompt that wants this tool tends to mention them all."""
    api = tool.metadata.openapi
    name = words(tool.name)
    # Kubernetes runs words together in its paths, as in `configmaps`, and parts them in its operation ids.
    runs = {singular("".join(name[at:end])): name[at:end] for at in range(len(name)) for end in range(at + 2, at + 5)}
    named = [part for word in _path_words(api.path) for part in runs.get(singular(word), [word])] if api else name
    return list(dict.fromkeys(terms(" ".join(w for w in named if w not in ACTION_OF or w in NOUN_LIKE))))


def body_terms(tool: ToolSchema, source: str) -> str:
    """The words of its description, inputs and results."""
    contract = tool.metadata.api_contract
    parts = [plain(tool.description, 600), *tool.tags, source]
    extras = []
    for each in [each for each in contract.consumes if each.role == "data"][:25]:
        schema = tool.parameters["properties"].get(each.name, {})
        extras += [each.name, *map(str, schema.get("enum", ())[:8])]
        extras += [first_sentence(schema.get("description", ""), 80)] * (tool.metadata.openapi is None)
    primary = primary_of(tool.output_schema, nouns(tool.metadata.ai_metadata.resource)) or ""
    returned = [each.path[len(primary) :].strip(".") for each in contract.produces if each.path.startswith(primary)]
    if tool.effect != "write":
        extras += list(dict.fromkeys(path.partition(".")[0] for path in returned))[:30]
    return " ".join([*terms(" ".join(parts)), *dict.fromkeys(terms(" ".join(extras)))])


def output_terms(tool: ToolSchema) -> str:
    """The names in a function's result, by which a repair finds the call that a reference lacks."""
    paths = [] if tool.metadata.openapi else [each.path for each in tool.metadata.api_contract.produces]
    return " ".join(dict.fromkeys(output_term(name) for path in paths for name in path.split(".")))


def output_term(name: str) -> str:
    return "".join(words(name))[:100] or "none"


def _path_words(path: str) -> list[str]:
    literal = words(re.sub(r"\{[^}]*\}|\.json$", " ", path))
    return [word for word in literal if not re.fullmatch(r"apis?|rest|v?\d.*|io", word)]


def _summary(tool: ToolSchema) -> str:
    """The short text that is embedded. A tool's first words rank as well as all of them, and far faster."""
    api = tool.metadata.openapi
    details = plain(tool.description.removeprefix(tool.summary), 200)
    if api is None:
        return f"{' '.join(words(tool.operation))}: {details or plain(tool.summary, 200)}".strip(": ")
    subject = " ".join(list(dict.fromkeys(_path_words(api.path)))[-5:])
    title = plain(tool.summary, 120).rstrip(".") or (" ".join(words(tool.name)) if not details else "")
    return f"{subject}: {'. '.join(filter(None, (title, first_sentence(details))))}".strip(": ")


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
    return "write" if method in _METHOD_ACTIONS else "unknown"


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


def _action(tool: ToolSchema, verb: str | None, returns_list: bool) -> str:
    api, action = tool.metadata.openapi, ACTION_OF.get(verb or "")
    if tool.effect == "read":
        if action == "search" and verb != "discover" and (api is None or not api.path.endswith("}")):
            return "search"
        if api and "search" in _path_words(api.path):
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
    return _METHOD_ACTIONS.get(api.method if api else "", "other")


def _resource(tool: ToolSchema, verb: str | None) -> tuple[str, ...]:
    if api := tool.metadata.openapi:
        segments = [noun for noun in path_nouns(api.path) if noun not in ((verb,), ("search",), ("list",))]
        if not segments or "." not in api.path.removesuffix(".json").rpartition("/")[2]:
            return (segments or path_nouns(api.path) or [()])[-1]
        return segments[-1][:-1][-1:] or segments[-1]  # RPC style, as in `conversations.list`
    name = words(tool.operation)
    after = name[len(name) - name[::-1].index(verb) :] if verb in name else name
    for part in (after, name):
        end = next((at for at, word in enumerate(part) if word in _QUALIFIERS and at), len(part))
        kept = [singular(word) for word in part[:end] if word != verb and word not in STOP_WORDS]
        if kept := [word for word in kept if word not in _FILLER]:
            return tuple(kept[-2:])
    return ()
