"""Reads every spec and suite, and checks each tool's export for each provider. This needs no database."""

import json
import re
import resource

from jsonschema import Draft7Validator, Draft202012Validator

from benchmarks.common import row
from drafts import drafted_alone
from toolpath_ingest.graph.naming import candidate_names
from toolpath_ingest.readers.sources import ReadOptions, read_sources

VALIDATORS = [
    kind(kind.META_SCHEMA, format_checker=kind.FORMAT_CHECKER) for kind in (Draft7Validator, Draft202012Validator)
]


def main(data):
    row("source", "tools", "warnings", "invalid exports", "peak MB so far")
    checked = {}
    for path in [*sorted((data / "specs").iterdir()), *sorted(data.glob("suites/*/catalog*"))]:
        tools = warnings = invalid = 0
        for source in read_sources(path, ReadOptions()):
            drafted_alone(source)
            tools, warnings = tools + len(source.tools), warnings + len(source.warnings)
            invalid += sum(not is_valid(tool, checked) for tool in source.tools)
        row(path.relative_to(data), tools, warnings, invalid, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)


def is_valid(tool, checked):
    schema = tool.export("anthropic")["input_schema"]
    strict = tool.export("openai", strict=True)["function"]["parameters"]
    same = [tool.export("mistral")["function"]["parameters"], tool.export("gemini")["parametersJsonSchema"]]
    same += [tool.export("mcp")["inputSchema"], tool.export("openai-responses")["parameters"]]
    for child in schema["properties"].values():  # vendors repeat their schemas, and a check is slow
        if (key := hash(json.dumps(child))) not in checked:
            checked[key] = all(validator.is_valid(child) for validator in VALIDATORS)
        if not checked[key]:
            return False
    return (
        bool(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", candidate_names(tool.name, "", ("", tool.operation))[0], re.ASCII))
        and all(re.fullmatch(r"[A-Za-z_]\w{0,63}", key, re.ASCII) for key in schema["properties"])
        and all(other == schema for other in same)
        and all(
            "$ref" not in node and ("items" in node or "array" not in node.get("type", "")) for node in nodes(schema)
        )
        and all(map(is_strict, nodes(strict)))
    )


def is_strict(node):
    is_closed = node.get("additionalProperties") is False and node["required"] == [*node["properties"]]
    return "anyOf" in node or is_closed or "object" not in node["type"]


def nodes(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for child in children:
        if child is not None:
            yield from nodes(child)
