"""Upgrades a catalog from format 1, whose fields were only names. It needs no document and embeds nothing."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from toolpath_cypher.queries import curate, tools, upgrade
from toolpath_cypher.store import Writer
from toolpath_ingest.graph.curation.corrections import declaration, field_called, parameter_facts, parameter_paths
from toolpath_ingest.graph.curation.links import LinkedKeys, ManualLink, passed_keys, stated_links
from toolpath_ingest.graph.draft import Draft, share_entities
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.facts import Flat, split, with_references
from toolpath_ingest.graph.maps.layers import Observations, Passing, ProbedFact
from toolpath_ingest.graph.maps.parameters import input_at
from toolpath_ingest.graph.stored import StoredSource
from toolpath_ingest.graph.writing import rewrite
from toolpath_ingest.model import SURE_OUTPUT, Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY

Anchor = tuple[str, str, str]  # "in" or "out", a place or a path, and the field there


def upgrade_catalog(writer: Writer) -> None:
    """Upgrades in the writer's one transaction, so that a killed process leaves format 1 intact."""
    sources = {row["name"]: _Format1Source(writer, row["name"]) for row in tools.sources(writer)}
    upgrade.clear(writer)
    stated = {name: source.stated_facts(sources) for name, source in sources.items()}
    drafts = [source.with_facts(writer, stated[name] | source.declared) for name, source in sources.items()]
    share_entities(drafts)
    rewrite(writer, None, *drafts)
    _migrate_links(writer, [*sources])


def _migrate_links(writer: Writer, sources: list[str]) -> None:
    """States the key that each link implies. In format 1 a find followed the link itself."""
    keys, lookup, today = LinkedKeys(writer), ToolCache(), datetime.now(UTC).date().isoformat()
    for source in sources:
        stored, stated, probed = StoredSource.named(writer, source), stated_links(writer, source), list[ProbedFact]()
        for row in curate.links(writer, names=[each["name"] for each in stored.tools]):
            link = ManualLink(**row)
            producer, consumer = (lookup.one(writer, name) for name in (link.producer, link.consumer))
            if consumer.source != source or not link.parameter or not input_at(consumer, link.parameter):
                continue
            if link in stated:
                keys.add(link, producer, consumer)
            elif not upgrade.is_supplied(writer, consumer=consumer.name, parameter=link.parameter):
                path = ("tools", consumer.name, "parameters", link.parameter, "is")
                seen = passed_keys(Passing.model_validate(row), producer) if producer.source != source else []
                probed += [ProbedFact(path=path, value=[key.field], date=today, samples=1) for key in seen]
        if probed:
            keys.write(writer, None)  # it may hold this source as it was
            keys = LinkedKeys(writer)
            rewrite(writer, None, Draft.of(writer, StoredSource.named(writer, source).with_layers(probed=probed)))
    keys.write(writer, None)


class _Format1Source:
    """A source of format 1, inferred anew. Each old field maps to the new one that has its outputs or inputs."""

    def __init__(self, writer: Writer, name: str) -> None:
        self._old = upgrade.source(writer, source=name)
        self._overlay: Json = json.loads(self._old["overlay"] or "{}")
        stored = StoredSource.named(writer, name).with_layers(observed=Observations.model_validate(self._overlay))
        source = stored.as_read(writer)
        fields = {id(tool): list(_fields_of(tool)) for tool in source.tools}
        summaries = [tool.metadata.ai_metadata.search_summary for tool in source.tools]
        self._draft = Draft.of(writer, stored, source, infers=True)
        self._draft.binder  # noqa: B018
        for tool, summary in zip(source.tools, summaries, strict=True):
            tool.metadata.ai_metadata.search_summary = summary  # its vector is of this text
        self._successors: dict[str, Counter[str]] = {}
        for tool in source.tools:
            now = {(side, at): field for side, at, field in _fields_of(tool)}
            for side, at, field in fields[id(tool)]:
                if (side, at) in now:
                    self._successors.setdefault(field, Counter())[now[side, at]] += 1 + 1000 * (side == "out")
        self.declared: Flat = {}

    def stated_facts(self, sources: dict[str, "_Format1Source"]) -> Flat:
        """Returns its drawn edges, corrections and effect overrides as stated facts."""

        def successor(reference: str) -> str:
            source = split(reference)[0]
            if source is None:
                return self.successor(reference)
            return f"{source}/{sources[source].successor(reference.partition('/')[2])}"

        facts: Flat = {}
        for path, value in self._draft.stored.layers.stated.items():  # no field has a path yet
            facts |= parameter_facts(path[:-1], value) if path[-1] == "plain" else {path: value}
        for rule in self._overlay.get("inputs", ()):
            within = rule.get("within")
            for path in parameter_paths(rule["parameter"], within, self._draft.tools.get(within)):
                facts |= parameter_facts(path, rule["field"])
        for rule in self._overlay.get("outputs", ()):
            facts["tools", rule["tool"], "outputs", rule["path"]] = rule["field"]
        facts = with_references(facts, successor)
        facts |= {("tools", name, "effect"): effect for name, effect in self._old["effects"]}
        for entity in self._overlay.get("merges", ()):
            into, gone = self._entity(self._merged(entity)), self._entity(entity)
            if into != gone:
                known = self._draft.merged.map.entities.get(into)
                facts.setdefault(("entities", into, "also"), list((known and known.also) or ())).append(gone)
        return facts

    def with_facts(self, writer: Writer, stated: Flat) -> Draft:
        return Draft.of(writer, replace(self._draft.stored.with_layers(stated=stated), drawn=[]), self._draft.source)

    def successor(self, field: str) -> str:
        """Returns the new name of an old field. One with no successor is added to `declared`."""
        entity, _, path = field.partition(".")
        if not path or field == NO_KEY:
            return field
        known, entity = self._draft.merged.map, self._merged(entity)
        found = field_called(known, entity, path) if entity in self._overlay.get("merges", {}).values() else None
        heirs = self._successors.get(f"{entity}.{path}", Counter()).most_common()
        found = found or next((name for name, _ in heirs if "." in name), None) or field_called(known, entity, path)
        if found is None:
            key = self.declared.setdefault(*next(iter(declaration(known, entity, path).items())))
            if isinstance(key, list) and path not in key:
                key.append(path)
        return found or f"{entity}.{path}"

    def _merged(self, entity: str) -> str:
        merges = self._overlay.get("merges", {})
        while entity in merges:
            entity = merges[entity]
        return entity

    def _entity(self, name: str) -> str:
        found = field_called(self._draft.merged.map, name, "id")
        own = (each for field, each in self._successors.items() if field.startswith(f"{name}."))
        successors = sum(own, Counter[str]())
        return (found or next(iter(dict(successors.most_common(1))), name)).partition(".")[0]


def _fields_of(tool: ToolSchema) -> Iterator[Anchor]:
    """Yields the inferred fields of a tool's inputs and outputs, without those from corrections."""
    contract = tool.metadata.api_contract
    yield from (("in", each.name, each.field) for each in contract.consumes if each.field and each.evidence != "manual")
    yield from (("in", each.place, each.field) for each in contract.nested if each.evidence != "manual")
    for each in contract.produces:
        if each.field and each.confidence >= SURE_OUTPUT and each.evidence != "manual":
            yield "out", each.path, each.field
