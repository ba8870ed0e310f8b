"""The queries of an upgrade from format 1."""

from typing import TypedDict, cast

from toolpath_cypher.store import Writer


class OldCorrections(TypedDict):
    overlay: str | None
    effects: list[list[str]]  # each a tool's name and the effect that it was given


def source(writer: Writer, *, source: str) -> OldCorrections:
    return cast(OldCorrections, writer.rows("upgrade/source", source=source)[0])


def clear(writer: Writer) -> None:
    writer.rows("upgrade/clear")


def is_supplied(writer: Writer, *, consumer: str, parameter: str) -> bool:
    return bool(writer.rows("upgrade/is_supplied", consumer=consumer, parameter=parameter)[0]["is_supplied"])
