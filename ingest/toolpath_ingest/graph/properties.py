"""What a tool's node holds, and the tool that comes back from it."""

import json
import zlib

from toolpath_cypher.database import Row
from toolpath_ingest.inference.effects import basis_of
from toolpath_ingest.inference.surroundings import context_terms
from toolpath_ingest.inference.variants import variants
from toolpath_ingest.inference.wording import body_terms, headline_terms, output_terms, subject_terms
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import plain, terms

_CHARACTERS_PER_TOKEN = 3.5
_MOST_EXAMPLES = 50
_EXAMPLE_CHARACTERS = 300


def tool_from(row: Row) -> ToolSchema:
    """A stored tool. Its name, source and effect live on the node, where people may change them."""
    tool = ToolSchema.model_validate_json(zlib.decompress(row["definition"]))
    tool.name, tool.source, tool.effect = row["name"], row["source"], row["effect"]
    tool.first_name = row.get("first_name")
    show_stated(tool)
    tool.effect_basis = "manual" if row.get("effect_override") else basis_of(tool)
    return tool


def show_stated(tool: ToolSchema) -> None:
    """A definition keeps its source's own words, and agents see the stated ones."""
    facts = tool.metadata.facts
    tool.description, tool.examples = facts.description or tool.description, facts.examples or tool.examples


def estimate_tokens(definition: Json) -> int:
    return int(len(json.dumps(definition, separators=(",", ":"))) / _CHARACTERS_PER_TOKEN) + 1


def properties_of_all(tools: list[ToolSchema], source_title: str) -> list[Row]:
    """Of one source's tools."""
    own = [_properties_of(tool, source_title) for tool in tools]
    for properties, variant in zip(own, variants(tools), strict=True):
        properties["headline_terms"] += f" {variant}" if variant else ""
    contexts = context_terms(tools, [properties["body_terms"] for properties in own])
    return [
        _with_examples(properties, tool.examples) | {"context_terms": context}
        for tool, properties, context in zip(tools, own, contexts, strict=True)
    ]


def _with_examples(properties: Row, examples: list[str]) -> Row:
    """Each example is a line of `summary`, which is what is embedded, and its words are keywords."""
    lines = [line for each in examples if (line := plain(each, _EXAMPLE_CHARACTERS))][:_MOST_EXAMPLES]
    return properties | {
        "summary": "\n".join([properties["summary"], *lines]),
        "body_terms": " ".join([properties["body_terms"], *terms(" ".join(lines))]),
    }


def _properties_of(tool: ToolSchema, source_title: str) -> Row:
    about = tool.metadata.ai_metadata
    return {
        "document": tool.document,
        "summary": about.search_summary,
        "action": about.action,
        "inferred_basis": tool.effect_basis,
        "tags": tool.tags,
        "deprecated": tool.deprecated,
        "headline_terms": headline_terms(tool),
        "body_terms": body_terms(tool, source_title),
        "output_terms": output_terms(tool),
        "subject_terms": subject_terms(tool),
        "tokens": estimate_tokens({"name": tool.name, "description": tool.description, "schema": tool.parameters}),
    }
