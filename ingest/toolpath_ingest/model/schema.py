"""Reads and walks a tool's schemas, which ingest has normalized and inlined."""

from collections.abc import Iterator

from toolpath_ingest.model.paths import Json, Place, first_step, join


def main_type(schema: Json) -> str | None:
    """Returns a schema's first type other than null."""
    declared = schema.get("type")
    if isinstance(declared, list):
        return next((name for name in declared if name != "null"), None)
    return declared or next(filter(None, map(main_type, schema.get("anyOf", ()))), None)


def allows_null(schema: Json) -> bool:
    """Returns whether a schema accepts null."""
    if "anyOf" in schema:
        return any(map(allows_null, schema["anyOf"]))
    declared = schema.get("type", "null")
    has_type = "null" in declared if isinstance(declared, list) else declared == "null"
    return has_type and None in schema.get("enum", [None])


def is_file(schema: Json) -> bool:
    """Returns whether a schema accepts a file, or a list of them."""
    return schema.get("items", schema).get("format") == "binary" or any(map(is_file, schema.get("anyOf", ())))


def is_listed_map(schema: Json) -> bool:
    """Returns whether it is a map of records that can also be read as a list of its entries."""
    return "items" in schema and "additionalProperties" in schema


def properties_of(schema: Json) -> Json:
    """Returns an object's properties, including those of its variants."""
    own: Json = schema.get("properties", {})
    for variant in schema.get("anyOf", ()):
        own = variant.get("properties", {}) | own
    return own


def item_schema(schema: Json) -> Json | None:
    """Returns the schema of a list's items, or None if it is no list."""
    for variant in (schema, *schema.get("anyOf", ())[:1]):
        if "anyOf" not in variant and main_type(variant) == "array":
            return dict(variant.get("items", {}))
    return None


def leaves(schema: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    """Yields the path and schema of each value that is no list and has no properties."""
    return ((at, each) for at, each, is_leaf in _descendants(schema, path) if is_leaf and at)


def paths_in(schema: Json) -> Iterator[str]:
    """Yields the path of every property, at any depth."""
    return (at for at, _, _ in _descendants(schema, "") if at and not at.endswith("[]"))


def at_path(schema: Json | None, path: str) -> Json | None:
    """Returns the schema at a path such as `items[].id`: `{}` if any value may be there, and None if none can."""
    return _descend(schema or {}, place_of(path, schema or {}))


def schema_at(schema: Json, place: Place) -> Json:
    """Returns the schema at a place, or `{}` if there is none."""
    return _descend(schema, place) or {}


def place_of(path: str, schema: Json) -> Place:
    """Returns `items[].sku` as `("items", 0, "sku")`. The schema tells which dots are part of a name."""
    if not path:
        return ()
    key, rest = first_step(path, properties_of(schema) or properties_of(item_schema(schema) or {}))
    return (key, *place_of(rest, schema_at(schema, (key,)) if rest else {}))


def _descend(schema: Json, place: Place) -> Json | None:
    if not place:
        return schema
    key, properties = place[0], properties_of(schema)
    if key in properties:
        return _descend(properties[str(key)], place[1:])
    items = item_schema(schema)
    if items is not None and isinstance(key, int):
        return _descend(items, place[1:])
    if items is not None and not is_listed_map(schema):  # a path may omit the `[]`
        return _descend(items, place)
    is_undescribed = not schema.get("properties") and main_type(schema) in (None, "object", "array")
    return {} if is_undescribed or is_listed_map(schema) or schema.get("additionalProperties") else None


def _descendants(schema: Json, path: str) -> Iterator[tuple[str, Json, bool]]:
    """Yields a schema and all below it, depth first, each with its path and whether it is a leaf."""
    stack = [(path, schema)]
    while stack:
        path, schema = stack.pop()
        children = [(join(path, name), child) for name, child in schema.get("properties", {}).items()]
        if not children and main_type(schema) == "array":
            children = [(path + "[]", schema.get("items", {}))]
        yield path, schema, not children
        stack += reversed(children)
