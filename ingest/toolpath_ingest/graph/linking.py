"""`link` and `unlink`. A link from a list's rows also says which key its parameter takes, so that finds work for it."""

from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.draft import Draft, share_entities
from toolpath_ingest.graph.links import ManualLink, checked, stated_links, write_link
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.graph.maps.completing import field_at, is_listed, likely_names, meaning_of, rows_around
from toolpath_ingest.graph.maps.facts import split
from toolpath_ingest.graph.maps.parameters import Parameters
from toolpath_ingest.graph.maps.resolving import has_field
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import NO_KEY, FactPath, ParameterFacts, Returns, ToolFacts
from toolpath_ingest.model.schema import at_path


def apply_links(writer: Writer, tools: ToolCache, embedder: EmbedderOf, links: list[ManualLink]) -> None:
    found = tools.candidates(writer, [name for link in links for name in (link.producer, link.consumer)])
    keys = LinkedKeys(writer)
    for link in links:
        producer, consumer = (the_one(name, found[name]) for name in (link.producer, link.consumer))
        link = checked(link, producer, consumer)
        before = stated_links(writer, consumer.source) if link.unlink else []
        write_link(writer, link)
        if not link.unlink:
            keys.add(link, producer, consumer)
        after = stated_links(writer, consumer.source) if before else []
        for each in before:
            if each not in after and not each.unlink:
                keys.remove(each, producer, consumer)
    keys.write(writer, embedder)


class LinkedKeys:
    """Edits the stated facts of the sources at both ends of links."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._drafts: dict[str, Draft] = {}
        self._changed: set[str] = set()

    def add(self, link: ManualLink, producer: ToolSchema, consumer: ToolSchema) -> None:
        if not (link.path and link.parameter and "[]" in link.path) or producer.effect == "write":
            return
        current = self._taken(consumer, link.parameter)
        field = self._field(link.path, producer) or self._declare(link.path, producer, consumer, current)
        if field is None:
            return
        self._cover(link.path, producer, field)
        field = _seen_from(consumer.source, producer.source, field)
        if field not in current:
            known = self._draft(consumer.source).merged.map
            kept = [each for each in current if split(each)[0] or is_listed(known, split(each)[1])]
            self._state(consumer.source, _path_of(consumer, link.parameter), [field, *kept])

    def remove(self, link: ManualLink, producer: ToolSchema, consumer: ToolSchema) -> None:
        """Take back the key that a link to another source gave. Within one, other lists may supply it as well."""
        if (
            link.path
            and link.parameter
            and producer.source != consumer.source
            and (field := self._field(link.path, producer))
        ):
            path, field = _path_of(consumer, link.parameter), _seen_from(consumer.source, producer.source, field)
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
            self._drafts[source] = Draft.to_restate(self._graph, source)
        return self._drafts[source]

    def _state(self, source: str, path: FactPath, value: object) -> None:
        self._drafts[source] = self._draft(source).edited(self._graph, {path: value})
        self._changed.add(source)

    def _taken(self, consumer: ToolSchema, parameter: str) -> list[str]:
        facts = self._draft(consumer.source).merged.map.tools.get(consumer.name, ToolFacts())
        return [each for each in facts.parameters.get(parameter, ParameterFacts()).is_ or () if each != NO_KEY]

    def _returns(self, producer: ToolSchema) -> list[Returns]:
        return self._draft(producer.source).merged.map.tools.get(producer.name, ToolFacts()).returns or []

    def _state_returns(self, producer: ToolSchema, returns: list[Returns]) -> None:
        listed = [rows.model_dump(exclude_none=True) for rows in returns]
        self._state(producer.source, ("tools", producer.name, "returns"), listed)

    def _field(self, path: str, producer: ToolSchema) -> str | None:
        """What the value at a path is known to be."""
        known = self._draft(producer.source).merged.map
        found = field_at(known, producer.name, path)
        if found and has_field(known.entities[found[0].entity], found[1]):
            return meaning_of(known, found[0].entity, found[1])
        return None

    def _declare(self, path: str, producer: ToolSchema, consumer: ToolSchema, taken: list[str]) -> str | None:
        """Make an entity of rows that have none. It is the one whose key the consumer takes, if nothing lists that."""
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

    def _cover(self, path: str, producer: ToolSchema, field: str) -> None:
        """Whoever links a list says that it serves, if its entity has no other."""
        known = self._draft(producer.source).merged.map
        found = field_at(known, producer.name, path)
        if (
            found
            and found[0].entity == split(field)[1]
            and found[0].at.count("[]") == 1
            and not is_listed(known, found[0].entity)
        ):
            whole = found[0].model_copy(update={"covers": "all"})
            self._state_returns(producer, [whole if rows is found[0] else rows for rows in self._returns(producer)])


def _path_of(consumer: ToolSchema, parameter: str) -> FactPath:
    return "tools", consumer.name, "parameters", Parameters(consumer).spelled(parameter), "is"


def _seen_from(source: str, owner: str, field: str) -> str:
    return (field if split(field)[0] else f"{owner}/{field}").removeprefix(f"{source}/")
