"""Constraints and indexes. Neo4j wants each in a transaction of its own."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toolpath_cypher.store import Writer

SHARED = ("catalog_key", "source_key", "tool_key", "tool_operation", "field_key", "field_name", "resource_key")
PER_CATALOG = {"text_index": "textIndex", "vector_index": "vectorIndex"}  # each with the parameter that names it


def create(writer: "Writer", *, index: str, dimensions: int) -> None:
    writer.rows(f"schema/{index}", dimensions=dimensions)


def await_index(writer: "Writer", *, name: str) -> None:
    writer.rows("schema/await_index", index=name)


def vector_index_size(writer: "Writer") -> int | None:
    return next((row["dimensions"] for row in writer.rows("schema/vector_index_size")), None)


def text_index_fields(writer: "Writer") -> list[str]:
    return next((row["properties"] for row in writer.rows("schema/text_index_fields")), [])


def drop(writer: "Writer", *, index: str) -> None:
    writer.rows(f"schema/drop_{index}")
