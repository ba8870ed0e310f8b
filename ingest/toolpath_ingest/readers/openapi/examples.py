"""Infers schemas from examples, where a document leaves a response or a request member undescribed."""

import json
from contextlib import suppress
from functools import reduce
from typing import Any

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import list_of, mapping_of
from toolpath_ingest.jsonschema.shapes import merged, schema_of_value
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import leaves, main_type
from toolpath_ingest.text.words import words

_MAX_EXAMPLES = 5
_VAGUE_LEAVES = 3  # an envelope such as `{"ok": true}` that leaves the rest open


def with_examples(output: Json, media: Json, resolver: Resolver) -> Json:
    """Returns `output`, with its open parts filled in from the examples of a media type or Swagger 2 response."""
    if not any(holder.keys() & {"example", "examples"} for holder in (media, resolver.follow(media.get("schema")))):
        return output
    found = [leaf for _, leaf in leaves(output)]
    is_open = any(leaf.get("type") in (None, "object") for leaf in found) or output.get("additionalProperties")
    if found and not (is_open and len(found) <= _VAGUE_LEAVES):
        for value in _values(media, resolver) if any(map(_is_open, found)) else ():
            _fill_open_objects(output, value)
        return output
    shapes = [schema_of_value(value) for value in _values(media, resolver)]
    fitting = [shape for shape in shapes if output.get("type", shape["type"]) == shape["type"]]
    return reduce(merged, fitting, output)


def example_shapes(body: Json, media: Json, resolver: Resolver) -> dict[str, Json]:
    """Returns the schema that examples give to each member of a request body that its own schema leaves open."""
    names = [name for name, child in body.get("properties", {}).items() if _is_open(child)]
    found: dict[str, Json] = {}
    for value in map(mapping_of, _values(media, resolver) if names else ()):
        for name in names:
            if _holds_an_id(shape := schema_of_value(mapping_of(value, name))):
                found[name] = merged(found.get(name, {}), shape)
    return found


def _fill_open_objects(schema: Json, value: Any) -> None:
    """Gives each free-form object the members that the example shows, if an id is among them."""
    if isinstance(value, list) and "items" in schema:
        for item in value[:1]:
            _fill_open_objects(schema["items"], item)
    elif isinstance(value, dict) and _is_open(schema):
        if _holds_an_id(shape := schema_of_value(value)):
            schema |= {"properties": shape["properties"], "additionalProperties": True}
    elif isinstance(value, dict):
        for name, child in schema.get("properties", {}).items():
            _fill_open_objects(child, value.get(name))


def _is_open(schema: Json) -> bool:
    """Returns whether it is a free-form object: one with no properties, which is no typed map either."""
    is_bare = not schema.get("properties") and main_type(schema) == "object"
    return is_bare and not main_type(mapping_of(schema, "additionalProperties"))


def _holds_an_id(shape: Json) -> bool:
    return any(words(path)[-1:] == ["id"] for path, _ in leaves(shape))


def _values(media: Json, resolver: Resolver) -> list[Any]:
    """Returns the first few examples that are objects or lists."""
    schema = resolver.follow(media.get("schema"))
    named = [
        example if "/" in name and "json" in name else resolver.follow(example).get("value")  # Swagger 2, or else 3
        for name, example in mapping_of(media, "examples").items()
    ]
    examples = [media.get("example"), *named, schema.get("example"), *list_of(schema, "examples")]
    return [value for value in map(_decoded, examples) if isinstance(value, dict | list)][:_MAX_EXAMPLES]


def _decoded(example: Any) -> Any:
    """Returns the example's value, also where a document quotes its JSON as text."""
    if isinstance(example, str):
        with suppress(ValueError, RecursionError):
            return json.loads(example)
    return example
