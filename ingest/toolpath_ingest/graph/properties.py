"""What a tool's node holds, and the tool that comes back from it."""

import hashlib
import json
import zlib

from toolpath_cypher.database import Row
from toolpath_ingest.model import Json, ToolSchema

_CHARACTERS_PER_TOKEN = 3.5


def tool_from(row: Row) -> ToolSchema:
    """A stored tool. Its name, source and effect live on the node, where people may change them."""
    tool = ToolSchema.model_validate_json(zlib.decompress(row["definition"]))
    if row.get("effect_override") or row["effect"] != tool.effect:
        tool.effect_basis = "manual" if row.get("effect_override") else "guessed"
    tool.name, tool.source, tool.effect = row["name"], row["source"], row["effect"]
    tool.first_name = row.get("first_name")
    show_stated(tool)
    return tool


def show_stated(tool: ToolSchema) -> None:
    """A definition keeps its source's own words, and agents see the stated ones."""
    facts = tool.metadata.facts
    tool.description, tool.examples = facts.description or tool.description, facts.examples or tool.examples


def estimate_tokens(definition: Json) -> int:
    return int(len(json.dumps(definition, separators=(",", ":"))) / _CHARACTERS_PER_TOKEN) + 1


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
