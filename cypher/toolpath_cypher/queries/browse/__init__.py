"""Queries for Neo4j Browser. Those that draw are returned as text, for people to run."""

import json
import re
from typing import TypedDict, cast

from toolpath_cypher.loading import query_text
from toolpath_cypher.store import Reader


class Example(TypedDict):
    source: str
    entity: str
    consumer: str | None  # a tool that needs the entity's key, if a list gives it


def example(reader: Reader, *, source: str | None) -> Example | None:
    """None if there is no entity."""
    rows = reader.rows("browse/examples", source=source)
    return cast(Example, rows[0]) if rows else None


def catalog_labels(reader: Reader) -> list[str]:
    return [row["label"] for row in reader.rows("browse/labels")]


def result(catalog: str, *, tools: list[str], pairs: list[tuple[str, str]]) -> str:
    return _filled("browse/result", catalog=catalog, tools=tools, pairs=pairs)


def services(catalog: str) -> str:
    return _filled("browse/services", catalog=catalog)


def source(catalog: str, *, source: str) -> str:
    return _filled("browse/source", catalog=catalog, source=source)


def entity(catalog: str, *, entity: str) -> str:
    return _filled("browse/entity", catalog=catalog, entity=entity)


def _filled(query: str, **values: object) -> str:
    """Browser takes no parameters in a link, so values become literals. JSON's escapes are also Cypher's."""
    lines = [line for line in query_text(query).splitlines()[1:] if not line.startswith("//")]
    # Cypher expands \uXXXX before it parses, so a backslash never stands before a `u`.
    literals = {
        name: json.dumps(value, ensure_ascii=False).replace("\\\\u", '\\\\" + "u') for name, value in values.items()
    }
    return re.sub(r"\$(\w+)", lambda match: literals[match[1]], "\n".join(lines))
