"""Reading and walking a tool's schemas, which ingest has cleaned and freed of `$ref`."""

import re
from collections.abc import Iterator

from toolpath_ingest.model.paths import Json, Place, join

_SELECTION = re.compile(r"^\[[^\[\]=]+=[^\[\]]*\]")


def main_type(schema: Json) -> str | None:
    """A schema's first type other than null."""
    declared = schema.get("type")
    if isinstance(declared, list):
        return next((name for name in declared if name != "null"), None)
    return declared or next(filter(None, map(main_type, schema.get("anyOf", ()))), None)


def allows_null(schema: Json) -> bool:
    """Whether a schema takes null."""
    if "anyOf" in schema:
        return any(map(allows_null, schema["anyOf"]))
    declared = schema.get("type", "null")
    has_type = "null" in declared if isinstance(declared, list) else declared == "null"
    return has_type and None in schema.get("enum", [None])


def is_file(schema: Json) -> bool:
    """Whether a schema takes a file, or a list of them."""
    return schema.get("items", schema).get("format") == "binary" or any(map(is_file, schema.get("anyOf", ())))


def is_listed_map(schema: Json) -> bool:
    """Whether it is a map of records that is also read as the list of its entries."""
    return "items" in schema and "additionalProperties" in schema


def properties_of(schema: Json) -> Json:
    """The properties of an object, with those of its variants."""
    merged: Json = {}
    for variant in (*reversed(schema.get("anyOf", ())), schema):
        merged |= variant.get("properties", {})
    return merged


def item_schema(schema: Json) -> Json | None:
    """What a list holds, or None if the schema wants no list."""
    for variant in (schema, *schema.get("anyOf", ())[:1]):
        if "anyOf" not in variant and main_type(variant) == "array":
            return dict(variant.get("items", {}))
    return None


def leaves(schema: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """Yields each value that holds no further one, with its path."""
    stack = [(path, schema)]
    while stack:
        path, schema = stack.pop()
        if properties := schema.get("properties"):
            stack += [(join(path, name), child) for name, child in reversed(properties.items())]
        elif main_type(schema) == "array":
            stack.append((path + "[]", schema.get("items", {})))
        elif path:
            yield path, schema


def paths_in(schema: Json, path: str = "") -> Iterator[str]:
    """The path of every member, whether or not it holds further ones."""
    while main_type(schema) == "array" and "items" in schema:
        schema, path = schema["items"], path + "[]"
    for name, child in schema.get("properties", {}).items():
        yield join(path, name)
        yield from paths_in(child, join(path, name))


def at_path(schema: Json | None, path: str) -> Json | None:
    """The schema at a path such as `items[].id`. It is empty where anything may be, and None where nothing is."""
    schema = schema or {}
    if not path:
        return schema
    path = _SELECTION.sub("[]", path, count=1) if path.startswith("[") else path
    if is_listed_map(schema) and not path.startswith("[]"):
        return {}  # a map's entries are a list too, and this path goes through one of its keys
    if main_type(schema) == "array":  # NESTFUL leaves the index out
        return at_path(schema.get("items", {}), path.removeprefix("[]").removeprefix("."))
    properties = schema.get("properties")
    if not properties:
        return {} if main_type(schema) in (None, "object") else None
    for end in [at for at, mark in enumerate(path) if mark in ".["] + [len(path)]:  # a name may hold a dot
        found = at_path(properties[path[:end]], path[end:].removeprefix(".")) if path[:end] in properties else None
        if found is not None:
            return found
    return {} if schema.get("additionalProperties") else None


def place_of(path: str, schema: Json) -> Place:
    """`items[].sku` as `("items", 0, "sku")`. A name may hold a dot."""
    if not path:
        return ()
    if path.startswith("[]"):
        return (0, *place_of(path[2:].removeprefix("."), item_schema(schema) or {}))
    properties = properties_of(schema)
    names = [name for name in properties if path == name or path.startswith((f"{name}.", f"{name}["))]
    name = max(names, key=len, default=path.partition(".")[0].partition("[]")[0])
    return (name, *place_of(path[len(name) :].removeprefix("."), properties.get(name, {})))


def schema_at(schema: Json, place: Place) -> Json:
    """The schema at a place. It is empty where nothing is said."""
    for key in place:
        found = item_schema(schema) if isinstance(key, int) else properties_of(schema).get(key)
        schema = found or {}
    return schema
