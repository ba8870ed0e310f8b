"""A whole catalog as one file: gzipped JSON Lines, with a header, then nodes, then edges, then an end mark."""

import base64
import dataclasses
import gzip
import json
import zlib
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from toolpath_cypher.database import Row
from toolpath_cypher.errors import EmptyCatalogError, FormatError, InputError, LimitError, SourceError
from toolpath_cypher.migrations import GRAPH_FORMAT, check_format
from toolpath_cypher.queries import archive, sync
from toolpath_cypher.store import Reader, Store, Writer
from toolpath_ingest.documents.limits import MAX_BYTES
from toolpath_ingest.documents.saving import replacing
from toolpath_ingest.graph.upgrade import upgrade_catalog

DUMP_FORMAT = 1

_LABELS = ("Source", "ToolSchema", "Field", "Resource", "RetiredTool", "Trace", "Lesson")
_KEYS = ("toolpath_key", "toolpath_name", "toolpath_operation")  # these start with the catalog's identifier
_PAGE = 500


def dump(store: Store, path: Path) -> None:
    def write(reader: Reader) -> None:
        if reader.state is None:
            raise EmptyCatalogError(f"There is no catalog {store.name!r} to dump.")
        with gzip.open(draft, "wt", encoding="utf-8", compresslevel=3) as file:
            file.writelines(json.dumps(record) + "\n" for record in _records(reader, store.scope["catalog"]))

    with replacing(path) as draft:
        store.read(write)


def load(store: Store, path: Path, *, replace: bool) -> None:
    header = next(_read(path), {})
    if header.get("toolpath") != "catalog":
        raise SourceError(f"{path} is not a Toolpath catalog dump.")
    check_format(header.get("format"), DUMP_FORMAT, str(path))
    check_format(header.get("graph_format"), GRAPH_FORMAT, f"The graph in {path}")
    state = store.state()
    if state and state.tools and not replace:
        raise InputError(f"Catalog {store.name!r} has tools. Load into another, or ask to replace it.")
    try:
        settings = {key: header["settings"][key] for key in ("model", "dimensions", "baseline")}
        if state and state.dimensions != settings["dimensions"]:
            raise FormatError(f"{path} has vectors of another size than catalog {store.name!r}. Drop it first.")
        store.create(**settings)
        store.write(lambda writer: _write(writer, path, header["graph_format"], settings, store.scope["catalog"]))
    except (KeyError, TypeError, AttributeError) as error:
        raise SourceError(f"{path} is damaged: a record lacks {error}.") from None


def _records(reader: Reader, prefix: str) -> Iterator[Row]:
    settings = {key: getattr(reader.state, key) for key in ("model", "dimensions", "baseline")}
    yield {"toolpath": "catalog", "format": DUMP_FORMAT, "graph_format": GRAPH_FORMAT, "settings": settings}
    ids = archive.members(reader)  # the Catalog node is first
    number_of = {element: number for number, element in enumerate(ids)}
    for start in range(1, len(ids), _PAGE):
        for node in archive.nodes(reader, ids=ids[start : start + _PAGE]):
            properties = {key: _stored(key, value, prefix) for key, value in node["properties"].items()}
            label = next(label for label in _LABELS if label in node["labels"])
            yield {"node": number_of[node["id"]], "label": label, "properties": properties}
    for start in range(0, len(ids), _PAGE):
        for row in archive.edges(reader, ids=ids[start : start + _PAGE]):
            if row["end"] in number_of:  # an edge to the user's own node stays behind with that node
                properties = {key: _stored(key, value, prefix) for key, value in row["properties"].items()}
                ends = {"from": number_of[row["start"]], "to": number_of[row["end"]]}
                yield {"edge": row["type"], "properties": properties, **ends}
    yield {"end": True}


def _stored(key: str, value: Any, prefix: str) -> Any:
    if isinstance(value, bytes):
        return {"bytes": base64.b64encode(value).decode()}
    if key in _KEYS:
        return value.removeprefix(prefix)
    return value if isinstance(value, str | int | float | list) else str(value)


def _restored(record: Row, prefix: str) -> Row:
    """Returns a node or an edge as the query that creates it takes it."""
    properties = {
        key: base64.b64decode(value["bytes"]) if isinstance(value, dict) else prefix + value if key in _KEYS else value
        for key, value in record["properties"].items()
    }
    if "edge" in record:
        return {"type": record["edge"], "properties": properties}
    return {"number": record["node"], "embedding": properties.pop("embedding", None), "properties": properties}


def _read(path: Path) -> Iterator[Row]:
    try:
        with gzip.open(path, "rb") as file:
            while line := file.readline(MAX_BYTES + 1):
                if len(line) > MAX_BYTES:
                    raise LimitError(f"A record of {path} is larger than the limit of {MAX_BYTES >> 20} MB.")
                record = dict(json.loads(line))
                if "end" in record:
                    file.read(1)  # checks the checksum
                    return
                yield record
    except FileNotFoundError:
        raise SourceError(f"{path} does not exist.") from None
    except LimitError:
        raise
    except (OSError, EOFError, ValueError, TypeError, RecursionError, zlib.error) as error:
        raise SourceError(f"{path} is truncated or is not a Toolpath catalog dump: {error}") from None
    raise SourceError(f"{path} is empty or truncated.")


def _write(writer: Writer, path: Path, graph_format: int, settings: Row, prefix: str) -> None:
    ids = {0: archive.clear(writer, settings=settings)}
    for label, records in groupby(islice(_read(path), 1, None), key=lambda record: record.get("label")):
        if label not in (*_LABELS, None):
            raise SourceError(f"{path} holds a node of the unknown kind {label!r}.")
        while batch := list(islice(records, _PAGE)):
            if label:
                ids |= archive.create_nodes(writer, label=label, rows=[_restored(record, prefix) for record in batch])
            else:
                rows = [
                    _restored(each, prefix) | {"start": ids[each["from"]], "end": ids[each["to"]]} for each in batch
                ]
                archive.create_edges(writer, rows=rows)
    if graph_format < GRAPH_FORMAT:
        writer.state = dataclasses.replace(writer.state, **settings)
        upgrade_catalog(writer)
    sync.sum_up(writer)
