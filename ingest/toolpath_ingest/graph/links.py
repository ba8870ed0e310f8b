"""Stated links between tools. They are edges alone, so one that is drawn or deleted in Neo4j Browser counts too."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from toolpath_cypher.errors import InputError, SourceError
from toolpath_cypher.queries import curate
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import validated
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.graph.maps.facts import Flat
from toolpath_ingest.graph.maps.parameters import Parameters
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import FactPath, Flow
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.names import did_you_mean, misspelling_of

_KEYS = ("producer", "depends_on", "consumer", "tool", "path", "parameter", "unlink")
_SLIP = 0.8  # the likeness from which a key is a misspelt one, and not a note of the writer's own

_log = logging.getLogger(__name__)


class ManualLink(BaseModel):
    """One entry of a links file."""

    producer: str = Field(validation_alias=AliasChoices("producer", "depends_on"))
    consumer: str = Field(validation_alias=AliasChoices("consumer", "tool"))
    path: str | None = None
    parameter: str | None = None
    unlink: bool = False


def read_links(path: Path) -> list[ManualLink]:
    records = read_records(path)
    if len(records) == 1 and "links" in mapping_of(records[0]):
        listed = records[0]["links"] or []
        records = listed if isinstance(listed, list) else [listed]
    links = []
    checked = set(_KEYS)
    for number, record in enumerate(records, 1):
        for key in sorted(mapping_of(record).keys() - checked):
            _check_unknown_key(key, f"Link {number} of {path}")
            checked.add(key)
        links.append(validated(ManualLink, record, f"Link {number} of {path} is not valid"))
    return links


def _check_unknown_key(key: str, where: str) -> None:
    """A misspelt `unlink` would make the very link that it was to forbid."""
    if close := misspelling_of(key.lower(), _KEYS, _SLIP):
        raise SourceError(f"{where} has the key {key[:100]!r}. Did you mean {close!r}?")
    _log.warning("%s has the key %r, which is not read.", where, key[:100])


def checked(link: ManualLink, producer: ToolSchema, consumer: ToolSchema, *, is_flow: bool = False) -> ManualLink:
    """The link as it is stored: between these tools' names, and with both ends of a flow."""
    path, parameter = None if link.path is None else contract_path(link.path), link.parameter
    if parameter is not None:
        parameters = Parameters(consumer)
        parameter = parameters.place(parameter)
        if parameter not in consumer.parameters["properties"]:
            known = map(parameters.spelled, consumer.parameters["properties"])
            raise InputError(
                f"{consumer.name} has no parameter {link.parameter!r}.{did_you_mean(str(link.parameter), known)}"
            )
    if link.unlink:
        if path and at_path(producer.output_schema or {}, path) is None:
            _log.warning("The result of %s has no path %r, so this unlink forbids nothing.", producer.name, path)
    elif is_flow or path is not None or parameter is not None:
        path, parameter = _complete(producer, consumer, path, parameter)
    return ManualLink(
        producer=producer.name, consumer=consumer.name, path=path, parameter=parameter, unlink=link.unlink
    )


def write_link(writer: Writer, link: ManualLink) -> None:
    """A link lifts an unlink of the same, and the other way round."""
    ends = {"producer": link.producer, "consumer": link.consumer}
    if link.unlink:
        curate.unlink(writer, path=link.path, parameter=link.parameter, **ends)
    elif link.path is None or link.parameter is None:
        curate.requires(writer, **ends)
    else:
        curate.feeds(writer, path=link.path, parameter=link.parameter, **ends)


def stated_links(graph: Graph, source: str) -> list[ManualLink]:
    """The links to a source's tools."""
    return [ManualLink(**row) for row in curate.stated_links(graph, source=source)]


def facts_of_links(links: list[ManualLink]) -> Flat:
    facts: Flat = {}
    for link in sorted(links, key=repr):
        flow = Flow(tool=link.producer, path=link.path, parameter=link.parameter).model_dump(exclude_none=True)
        key = "not_from" if link.unlink else "from" if len(flow) > 1 else "after"
        facts.setdefault(("tools", link.consumer, key), []).append(link.producer if key == "after" else flow)
    return facts


def links_in(facts: Flat) -> Iterator[tuple[FactPath, ManualLink]]:
    """Each link that `after`, `from` and `not_from` state, with its path."""
    for path, listed in facts.items():
        for at, each in enumerate(listed):
            flow = {"tool": each} if path[2] == "after" else each
            link = ManualLink(
                producer=flow["tool"],
                consumer=path[1],
                path=flow.get("path"),
                parameter=flow.get("parameter"),
                unlink=path[2] == "not_from",
            )
            yield (*path, str(at)), link


def contract_path(path: str) -> str:
    """`items[0].id` as a contract writes it: `items[].id`."""
    return re.sub(r"\[(\d+|\*|\?[^\]]*)\]", "[]", path)


def _complete(producer: ToolSchema, consumer: ToolSchema, path: str | None, parameter: str | None) -> tuple[str, str]:
    """Check a flow, and fill in an end that was left out if it has only one reading."""
    if parameter is None:
        required = consumer.parameters.get("required", [])
        if len(required) != 1:
            raise InputError(f"Say which parameter of {consumer.name} the value goes to.")
        parameter = required[0]
    if path is None:
        outputs = producer.metadata.api_contract.produces
        paths = {each.path for each in outputs if each.path.rpartition(".")[2] == parameter}
        if len(paths) != 1 and outputs:
            raise InputError(f"Say which path of {producer.name}'s result holds the value.")
        path = paths.pop() if paths else ""
    elif at_path(producer.output_schema or {}, path) is None:
        known = [each.path for each in producer.metadata.api_contract.produces]
        raise InputError(f"The result of {producer.name} has no path {path!r}.{did_you_mean(path, known)}")
    return path, parameter
