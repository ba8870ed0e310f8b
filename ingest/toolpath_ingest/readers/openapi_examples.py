"""The shape of a response that a document describes only by example."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.jsonschema.keywords import list_of, mapping_of
from toolpath_ingest.jsonschema.schemas import leaves
from toolpath_ingest.jsonschema.shapes import merged, schema_of_value
from toolpath_ingest.model import Json

_MOST_EXAMPLES = 5
_VAGUE_LEAVES = 3  # an envelope such as `{"ok": true}` that leaves the rest open


def with_examples(output: Json, media: Json, resolver: Resolver) -> Json:
    """`output`, filled in from the examples of its media type (or Swagger 2 response) where it says next to nothing."""
    if not _is_vague(output):
        return output
    values = [value for value in map(_decoded, _examples(media, resolver)) if isinstance(value, dict | list)]
    shapes = [schema_of_value(value) for value in values[:_MOST_EXAMPLES]]
    fitting = [shape for shape in shapes if output.get("type", shape["type"]) == shape["type"]]
    return reduce(merged, fitting, output)


def _is_vague(output: Json) -> bool:
    found = [leaf for _, leaf in leaves(output)]
    is_open = any(leaf.get("type") in (None, "object") for leaf in found) or output.get("additionalProperties")
    return not found or (len(found) <= _VAGUE_LEAVES and bool(is_open))


def _examples(media: Json, resolver: Resolver) -> Iterator[Any]:
    schema = resolver.follow(media.get("schema"))
    yield media.get("example")
    for name, example in mapping_of(media.get("examples")).items():
        is_media_type = "/" in name and "json" in name  # Swagger 2 lists the values themselves
        yield example if is_media_type else resolver.follow(example).get("value")
    yield schema.get("example")
    yield from list_of(schema.get("examples"))


def _decoded(example: Any) -> Any:
    """Documents often quote a JSON example as text."""
    if isinstance(example, str):
        with suppress(ValueError, RecursionError):
            return json.loads(example)
    return example
