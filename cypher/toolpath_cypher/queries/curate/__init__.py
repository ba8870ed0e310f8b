"""Edges and overrides that outlive a re-ingest."""

from toolpath_cypher.store import Writer


def effect(writer: Writer, *, name: str, effect: str | None) -> None:
    writer.rows("curate/effect", name=name, effect=effect)


def feeds(writer: Writer, *, producer: str, consumer: str, path: str, parameter: str) -> None:
    writer.rows("curate/feeds", producer=producer, consumer=consumer, path=path, parameter=parameter)


def requires(writer: Writer, *, producer: str, consumer: str) -> None:
    writer.rows("curate/requires", producer=producer, consumer=consumer)


def unlink(writer: Writer, *, producer: str, consumer: str, path: str | None, parameter: str | None) -> None:
    writer.rows("curate/unlink", producer=producer, consumer=consumer, path=path, parameter=parameter)
