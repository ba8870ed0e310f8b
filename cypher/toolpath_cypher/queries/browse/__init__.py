"""Queries for Neo4j Browser. Those that draw are returned as text, for people to run."""

import json
import re
from typing import TypedDict, cast

from toolpath_cypher.loading import query_text
from toolpath_cypher.store import Reader, Store


class Example(TypedDict):
    entity: str  # as `source/name`
    entity_name: str
    producer: str
    consumer: str


def example(reader: Reader) -> Example | None:
    """None if no tool feeds another."""
    rows = reader.rows("browse/examples")
    return cast(Example, rows[0]) if rows else None


def catalog_labels(reader: Reader) -> list[str]:
    return [row["label"] for row in reader.rows("browse/labels")]


def dress(store: Store) -> None:
    store.append("browse/dress")


def result(catalog: str, *, tools: list[str], pairs: list[tuple[str, str]]) -> str:
    return _filled("browse/result", catalog=catalog, tools=tools, pairs=pairs)


def overview(catalog: str) -> str:
    return _filled("browse/overview", catalog=catalog)


def entity(catalog: str, *, entity: str) -> str:
    return _filled("browse/entity", catalog=catalog, entity=entity)


def find(catalog: str, *, entity: str) -> str:
    return _filled("browse/find", catalog=catalog, entity=entity)


def impact(catalog: str, *, tool: str) -> str:
    return _filled("browse/impact", catalog=catalog, tool=tool)


def unfed(catalog: str) -> str:
    return _filled("browse/unfed", catalog=catalog)


def _filled(query: str, **values: object) -> str:
    """Browser takes no parameters in a link, so values become literals. JSON's escapes are also Cypher's."""
    lines = [line for line in query_text(query).splitlines()[1:] if not line.startswith("//")]
    # Cypher expands \uXXXX before it parses, so a backslash never stands before a `u`.
    literals = {
        name: json.dumps(value, ensure_ascii=False).replace("\\\\u", '\\\\" + "u') for name, value in values.items()
    }
    return re.sub(r"\$(\w+)", lambda match: literals[match[1]], "\n".join(lines))
