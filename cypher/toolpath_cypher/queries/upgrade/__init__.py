"""What only a graph of format 1 has."""

from typing import TypedDict, cast

from toolpath_cypher.store import Writer


class OldCorrections(TypedDict):
    overlay: str | None
    effects: list[list[str]]  # each a tool's name and the effect that it was given


def source(writer: Writer, *, source: str) -> OldCorrections:
    return cast(OldCorrections, writer.rows("upgrade/source", source=source)[0])


def clear(writer: Writer) -> None:
    writer.rows("upgrade/clear")
