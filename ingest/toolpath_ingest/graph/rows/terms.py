"""Derives the properties by which a tool is searched.

A stated name, description or example affects only its own tool's terms, so stating one rewrites no other tool.
"""

import hashlib
import json

from toolpath_cypher.database import Row
from toolpath_ingest.inference.surroundings import context_terms
from toolpath_ingest.inference.variants import variants
from toolpath_ingest.inference.wording import body_terms, headline_terms, name_the_server, search_summary, subject_terms
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import ToolFacts
from toolpath_ingest.text.words import plain, terms, words

_CHARACTERS_PER_TOKEN = 3.5
_MOST_EXAMPLES = 50
_EXAMPLE_CHARACTERS = 300


def documented_terms(tools: list[ToolSchema], title: str) -> list[Row]:
    """Returns the terms of all of a source's tools as its document has them, each with their digest."""
    own = [_own_terms(tool, title, variant) for tool, variant in zip(tools, variants(tools), strict=True)]
    contexts = context_terms(tools, [each["body_terms"] for each in own])
    rows = [
        _with_examples(each, tool.examples) | {"context_terms": context}
        for tool, each, context in zip(tools, own, contexts, strict=True)
    ]
    return [row | {"terms_digest": digest_of(repr(row).encode())} for row in rows]


def stated_terms(tool: ToolSchema, facts: ToolFacts, title: str, server: str, variant: str | None) -> Row:
    """Returns the terms that stated facts can change. `server` is the source's name if that is an MCP server."""
    metadata = tool.metadata.model_copy(update={"ai_metadata": tool.metadata.ai_metadata.model_copy()})
    shown = tool.model_copy(update={"description": facts.description or tool.description, "metadata": metadata})
    if facts.name and facts.name != tool.name:
        shown.name = facts.name
        if tool.metadata.openapi:
            shown.summary = f"{' '.join(words(facts.name))}: {tool.summary}"
            shown.description = shown.description.removeprefix(tool.summary)
        else:
            shown.operation = facts.name
    if (shown.name, shown.description) != (tool.name, tool.description):
        shown.metadata.ai_metadata.search_summary = search_summary(shown)
        name_the_server(shown, server)
    return _with_examples(_own_terms(shown, title, variant), facts.examples or tool.examples)


def estimate_tokens(definition: Json) -> int:
    return int(len(json.dumps(definition, separators=(",", ":"))) / _CHARACTERS_PER_TOKEN) + 1


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _own_terms(tool: ToolSchema, title: str, variant: str | None) -> Row:
    return {
        "summary": tool.metadata.ai_metadata.search_summary,
        "variant": variant,
        "headline_terms": headline_terms(tool) + (f" {variant}" if variant else ""),
        "body_terms": body_terms(tool, title),
        "subject_terms": subject_terms(tool),
        "tokens": estimate_tokens({"name": tool.name, "description": tool.description, "schema": tool.parameters}),
    }


def _with_examples(properties: Row, examples: list[str]) -> Row:
    """Adds each example as a line of `summary`, which is embedded, and its words as keywords."""
    lines = [line for each in examples if (line := plain(each, _EXAMPLE_CHARACTERS))][:_MOST_EXAMPLES]
    return properties | {
        "summary": "\n".join([properties["summary"], *lines]),
        "body_terms": " ".join([properties["body_terms"], *terms(" ".join(lines))]),
    }
