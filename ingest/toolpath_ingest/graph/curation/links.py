"""Stated links between tools. They are stored only as edges, so one drawn or deleted in Neo4j Browser counts too.

A link from a list's rows also states which key its parameter takes, so that finds work for that parameter.
"""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from toolpath_cypher.errors import InputError, SourceError
from toolpath_cypher.queries import curate, sync
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import validated
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.graph.draft import Draft, share_entities
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.graph.maps.completing import field_at, is_listed, likely_names, meaning_of, rows_around
from toolpath_ingest.graph.maps.facts import Flat, split
from toolpath_ingest.graph.maps.layers import PassedKey, Passing
from toolpath_ingest.graph.maps.parameters import Parameters
from toolpath_ingest.graph.maps.resolving import has_field
from toolpath_ingest.graph.rows.tools import field_key
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import NO_KEY, FactPath, Flow, ParameterFacts, Returns, ToolFacts
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.names import did_you_mean, misspelling_of

_KEYS = ("producer", "depends_on", "consumer", "tool", "path", "parameter", "unlink")
_TYPO_SIMILARITY = 0.8  # a less similar unknown key is the user's own note

_log = logging.getLogger(__name__)


class ManualLink(BaseModel, frozen=True):
    """One entry of a links file."""

    producer: str = Field(validation_alias=AliasChoices("producer", "depends_on"))
    consumer: str = Field(validation_alias=AliasChoices("consumer", "tool"))
    path: str | None = None
    parameter: str | None = None
    unlink: bool = False

    def covers(self, other: "ManualLink") -> bool:
        """Returns whether the other is this link or a narrower one. A missing path or parameter means any."""
        is_same_pair = (self.producer, self.consumer) == (other.producer, other.consumer)
        return is_same_pair and self.path in (None, other.path) and self.parameter in (None, other.parameter)


def read_links(path: Path) -> list[ManualLink]:
    records = read_records(path)
    if len(records) == 1 and "links" in mapping_of(records[0]):
        listed = records[0]["links"] or []
        records = listed if isinstance(listed, list) else [listed]
    links, seen = [], set(_KEYS)
    for number, record in enumerate(records, 1):
        where = f"Link {number} of {path}"
        for key in sorted(mapping_of(record).keys() - seen):
            if close := misspelling_of(
                key.lower(), _KEYS, _TYPO_SIMILARITY
            ):  # a misspelt `unlink` would make the very link
                raise SourceError(f"{where} has the key {key[:100]!r}. Did you mean {close!r}?")
            _log.warning("%s has the key %r, which is not read.", where, key[:100])
            seen.add(key)
        links.append(validated(ManualLink, record, f"{where} is not valid"))
    return links


def checked(link: ManualLink, producer: ToolSchema, consumer: ToolSchema, *, is_flow: bool = False) -> ManualLink:
    """Validates a link, and returns it as it is stored: with the tools' names, and both ends of a flow."""
    path, parameter = None if link.path is None else contract_path(link.path), link.parameter
    if parameter is not None:
        parameters = Parameters(consumer)
        parameter = parameters.place(parameter)
        if parameter not in consumer.parameters["properties"]:
            known = map(parameters.spelled, consumer.parameters["properties"])
            hint = did_you_mean(str(link.parameter), known)
            raise InputError(f"{consumer.name} has no parameter {link.parameter!r}.{hint}")
    if link.unlink:
        if path and at_path(producer.output_schema or {}, path) is None:
            _log.warning("The result of %s has no path %r, so this unlink forbids nothing.", producer.name, path)
    elif is_flow or path is not None or parameter is not None:
        path, parameter = _completed_flow(producer, consumer, path, parameter)
    elif producer.name == consumer.name:
        raise InputError(f"{consumer.name} cannot come before itself.")
    ends = {"producer": producer.name, "consumer": consumer.name}
    return link.model_copy(update=ends | {"path": path, "parameter": parameter})


def stated_links(graph: Graph, source: str) -> list[ManualLink]:
    """Returns the stated links to a source's tools."""
    return [ManualLink(**row) for row in curate.stated_links(graph, source=source)]


def facts_of_links(links: list[ManualLink]) -> Flat:
    """Returns links as the `after`, `from` and `not_from` facts of their consumers."""
    facts: Flat = {}
    for link in sorted(links, key=repr):
        flow = Flow(tool=link.producer, path=link.path, parameter=link.parameter).model_dump(exclude_none=True)
        key = "not_from" if link.unlink else "from" if len(flow) > 1 else "after"
        facts.setdefault(("tools", link.consumer, key), []).append(link.producer if key == "after" else flow)
    return facts


def links_in(facts: Flat) -> Iterator[tuple[FactPath, ManualLink]]:
    """Yields each link that `after`, `from` and `not_from` state, with its path in the map."""
    for path, listed in facts.items():
        for at, each in enumerate(listed):
            flow = {"tool": each} if path[2] == "after" else each
            link = {"producer": flow["tool"], "consumer": path[1], "unlink": path[2] == "not_from"}
            yield (*path, str(at)), ManualLink(**link, path=flow.get("path"), parameter=flow.get("parameter"))


def contract_path(path: str) -> str:
    """Returns a path without its indexes and selections: `items[].id` for `items[0].id`."""
    return re.sub(r"\[(\d+|\*|\?[^\]]*)\]", "[]", path)


def _completed_flow(
    producer: ToolSchema, consumer: ToolSchema, path: str | None, parameter: str | None
) -> tuple[str, str]:
    """Returns a flow's path and parameter. A missing one is filled in if there is only one candidate."""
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


def apply_links(writer: Writer, tools: ToolCache, embedder: EmbedderOf, links: list[ManualLink]) -> None:
    """Adds links and bans. Each replaces the stated ones that it contradicts."""
    found = tools.candidates(writer, [name for link in links for name in (link.producer, link.consumer)])
    keys = LinkedKeys(writer)
    for link in links:
        producer, consumer = (the_one(name, found[name]) for name in (link.producer, link.consumer))
        link, stated = checked(link, producer, consumer), stated_links(writer, consumer.source)
        if link.unlink:
            replaced = [each for each in stated if link.covers(each)]
            for each in replaced:
                keys.remove(each, producer, consumer)
        else:
            replaced = [each for each in stated if each.unlink and each.covers(link)]
            keys.add(link, producer, consumer)
        set_links(writer, consumer.source, [*(each for each in stated if each not in replaced), link])
    keys.write(writer, embedder)


def set_links(writer: Writer, source: str, links: list[ManualLink]) -> None:
    """Makes these the stated links to a source's tools. Edges that stay are not touched."""
    stored = {row["id"]: ManualLink(**row) for row in curate.stated_links(writer, source=source)}
    sync.remove_edges(writer, rows=[edge for edge, link in stored.items() if link not in links])
    curate.add_links(writer, rows=[link.model_dump() for link in dict.fromkeys(links) if link not in stored.values()])


class LinkedKeys:
    """Collects the stated facts that links imply, for the sources at both ends."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._drafts: dict[str, Draft] = {}
        self._changed: set[str] = set()

    def add(self, link: ManualLink, producer: ToolSchema, consumer: ToolSchema) -> None:
        if not (link.path and link.parameter and "[]" in link.path) or producer.effect == "write":
            return
        current = self._keys_taken(consumer, link.parameter)
        field = self._key_at(link.path, producer) or self._declare_key(link.path, producer, consumer, current)
        if field is None:
            return
        self._mark_complete(link.path, producer, field)
        field = _relative_to(consumer.source, producer.source, field)
        if field not in current:
            known = self._draft(consumer.source).merged.map
            kept = [each for each in current if split(each)[0] or is_listed(known, split(each)[1])]
            self._state(consumer.source, _is_path(consumer, link.parameter), [field, *kept])

    def remove(self, link: ManualLink, producer: ToolSchema, consumer: ToolSchema) -> None:
        """Removes the key that a link from another source implied. Within one source, other lists may supply it too."""
        is_across = producer.source != consumer.source and not link.unlink
        if is_across and link.path and link.parameter and (field := self._key_at(link.path, producer)):
            path, field = _is_path(consumer, link.parameter), _relative_to(consumer.source, producer.source, field)
            stated = self._draft(consumer.source).stored.layers.stated.get(path, [])
            if field in stated:
                self._state(consumer.source, path, [each for each in stated if each != field] or None)

    def write(self, writer: Writer, embedder: EmbedderOf | None) -> None:
        drafts = [self._drafts[source] for source in sorted(self._changed)]
        share_entities(drafts)
        if drafts:
            rewrite(writer, embedder, *drafts)

    def _draft(self, source: str) -> Draft:
        if source not in self._drafts:
            self._drafts[source] = Draft.lazy(self._graph, source)
        return self._drafts[source]

    def _state(self, source: str, path: FactPath, value: object) -> None:
        self._drafts[source] = self._draft(source).with_edits(self._graph, {path: value})
        self._changed.add(source)

    def _keys_taken(self, consumer: ToolSchema, parameter: str) -> list[str]:
        facts = self._draft(consumer.source).merged.map.tools.get(consumer.name, ToolFacts())
        return [each for each in facts.parameters.get(parameter, ParameterFacts()).is_ or () if each != NO_KEY]

    def _returns(self, producer: ToolSchema) -> list[Returns]:
        return self._draft(producer.source).merged.map.tools.get(producer.name, ToolFacts()).returns or []

    def _state_returns(self, producer: ToolSchema, returns: list[Returns]) -> None:
        listed = [rows.model_dump(exclude_none=True) for rows in returns]
        self._state(producer.source, ("tools", producer.name, "returns"), listed)

    def _key_at(self, path: str, producer: ToolSchema) -> str | None:
        """Returns the `entity.field` that the value at a path is known to be, if any."""
        known = self._draft(producer.source).merged.map
        found = field_at(known, producer.name, path)
        if found and has_field(known.entities[found[0].entity], found[1]):
            return meaning_of(known, found[0].entity, found[1])
        return None

    def _declare_key(self, path: str, producer: ToolSchema, consumer: ToolSchema, taken: list[str]) -> str | None:
        """Declares the value at a path as a field, and returns it. Rows with no entity get one.

        That is the entity whose key the consumer takes, if nothing lists it yet, or else a new one.
        """
        known, (at, _, key) = self._draft(producer.source).merged.map, path.rpartition(".")
        if not at.endswith("[]") or key.endswith("[]") or at_path(producer.output_schema, path) is None:
            return None
        if found := field_at(known, producer.name, path):
            if "[]" in found[1]:
                return None
            self._state(producer.source, ("entities", found[0].entity, "fields", found[1], "type"), "string")
            return f"{found[0].entity}.{found[1]}"
        unlisted = [each for each in taken if not split(each)[0] and not is_listed(known, split(each)[1])]
        if unlisted and producer.source == consumer.source:
            _, entity, key = split(unlisted[0])
        else:
            entity = producer.metadata.ai_metadata.resource or "row"
            entity = f"{producer.name}_row".lower() if is_listed(known, entity) else entity
            self._state(producer.source, ("entities", entity, "key"), [key])
        if (names := likely_names(producer, at)) and not (entity in known.entities and known.entities[entity].name):
            self._state(producer.source, ("entities", entity, "name"), names)
        self._state_returns(producer, [*self._returns(producer), rows_around(known, path, entity, key)])
        return f"{entity}.{key}"

    def _mark_complete(self, path: str, producer: ToolSchema, field: str) -> None:
        """States that a linked list covers all of its entity, if no other list does."""
        known = self._draft(producer.source).merged.map
        rows, _ = field_at(known, producer.name, path) or (None, "")
        if rows and rows.entity == split(field)[1] and rows.at.count("[]") == 1 and not is_listed(known, rows.entity):
            whole = rows.model_copy(update={"covers": "all"})
            self._state_returns(producer, [whole if each is rows else each for each in self._returns(producer)])


def passed_keys(passing: Passing, producer: ToolSchema) -> list[PassedKey]:
    """Returns the key of another source that a parameter was seen to take, if the value is a key."""
    outputs = [each for each in producer.metadata.api_contract.produces if each.path == passing.path]
    fields = [each.field for each in outputs if each.field and each.evidence != "name"]
    return [PassedKey(**passing.model_dump(), field=field_key(producer.source, each)) for each in fields[:1]]


def _is_path(consumer: ToolSchema, parameter: str) -> FactPath:
    return "tools", consumer.name, "parameters", Parameters(consumer).spelled(parameter), "is"


def _relative_to(source: str, owner: str, field: str) -> str:
    return (field if split(field)[0] else f"{owner}/{field}").removeprefix(f"{source}/")
