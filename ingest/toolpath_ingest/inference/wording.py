"""Builds the texts by which search finds a tool."""

import re
import zlib

from toolpath_ingest.inference.rows import main_path
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE
from toolpath_ingest.text.words import first_sentence, nouns, output_term, plain, singular, terms, words

_SERVER_WORDS = ("mcp", "server", "tool", "tools", "catalog")


def name_the_server(tool: ToolSchema, server: str) -> None:
    """Puts the server's topic before a tool's summary, since `get_transcript` does not say YouTube."""
    topic = [word for word in words(server) if word not in (*_SERVER_WORDS, *words(tool.operation))]
    tool.metadata.ai_metadata.search_summary = " ".join([*topic, tool.metadata.ai_metadata.search_summary])


def headline_terms(tool: ToolSchema) -> str:
    """Returns the terms of a tool's title and its path or name."""
    api = tool.metadata.openapi
    title = first_sentence(tool.summary or (tool.description if api else ""), 120)
    text = f"{title} {' '.join(path_words(api.path))} {api.operation_id or ''}" if api else f"{tool.operation} {title}"
    return " ".join(dict.fromkeys([*terms(text), action_term(tool.metadata.ai_metadata.action)]))


def action_term(action: str | None) -> str:
    """Returns the full-text term for a kind of action, whichever verb a tool uses for it."""
    return f"does{action}"


def tag_term(tag: str) -> str:
    """Returns the full-text term for a whole tag, so that a tag filter can use the index."""
    return f"tag{zlib.crc32(tag.encode(errors='replace'))}"


def subject_terms(tool: ToolSchema) -> list[str]:
    """Returns the nouns in a tool's path or name. A prompt that wants the tool usually has them all."""
    api = tool.metadata.openapi
    name = words(tool.name)
    # Kubernetes runs words together in its paths, as in `configmaps`, and parts them in its operation ids.
    runs = {singular("".join(name[at:end])): name[at:end] for at in range(len(name)) for end in range(at + 2, at + 5)}
    named = [part for word in path_words(api.path) for part in runs.get(singular(word), [word])] if api else name
    return list(dict.fromkeys(terms(" ".join(w for w in named if w not in ACTION_OF or w in NOUN_LIKE))))


def body_terms(tool: ToolSchema, source: str) -> str:
    """Returns the terms of its headline, description, inputs and results. One indexed field ranks better than two."""
    contract = tool.metadata.api_contract
    parts = [plain(tool.description or tool.summary, 600), *tool.tags, source]
    extras = []
    for each in [each for each in contract.consumes if each.role == "data"][:25]:
        schema = tool.inputs.get(each.name, {})
        extras += [each.name, *map(str, schema.get("enum", ())[:8])]
        extras += [first_sentence(schema.get("description", ""), 80)] * (tool.metadata.openapi is None)
    primary = main_path(tool, nouns(tool.metadata.ai_metadata.resource))
    returned = [each.path[len(primary) :].strip(".") for each in contract.produces if each.path.startswith(primary)]
    if tool.effect != "write":
        extras += list(dict.fromkeys(path.partition(".")[0] for path in returned))[:30]
    prose, names = terms(" ".join(parts)), dict.fromkeys(terms(" ".join(extras)))
    return " ".join([headline_terms(tool), *prose, *names, *map(tag_term, tool.tags)])


def output_terms(tool: ToolSchema) -> str:
    """Returns the names in a function's result. Repair uses them to find the producer of a missing value."""
    paths = [] if tool.metadata.openapi else [each.path for each in tool.metadata.api_contract.produces]
    return " ".join(dict.fromkeys(output_term(name) for path in paths for name in path.split(".")))


def path_words(path: str) -> list[str]:
    literal = words(re.sub(r"\{[^}]*\}|\.json$", " ", path))
    return [word for word in literal if not re.fullmatch(r"apis?|rest|v?\d.*|io", word)]


def search_summary(tool: ToolSchema) -> str:
    """Returns the text to embed. A tool's first words rank as well as all of them, and embed far faster."""
    api = tool.metadata.openapi
    details = plain(tool.description.removeprefix(tool.summary), 200)
    if api is None:
        return f"{' '.join(words(tool.operation))}: {details or plain(tool.summary, 200)}".strip(": ")
    subject = " ".join(list(dict.fromkeys(path_words(api.path)))[-5:])
    title = first_sentence(tool.summary, 120).rstrip(".") or (" ".join(words(tool.name)) if not details else "")
    return f"{subject}: {'. '.join(filter(None, (title, first_sentence(details))))}".strip(": ")
