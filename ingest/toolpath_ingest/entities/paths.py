"""The entities that an HTTP API's paths name.

Each parameter of a path picks from a collection: `/repos/{}/{}/issues` for an issue's number. Collections
of one noun are one entity, unless their items have different schemas.
"""

import re
from dataclasses import dataclass, field

from toolpath_ingest.entities.entity import Entities, Entity, nearest
from toolpath_ingest.entities.names import (
    HANDLE_WORDS,
    SPELLINGS,
    Noun,
    ends_alike,
    outline,
    segment_noun,
    segments,
    split_key,
    title_noun,
)
from toolpath_ingest.entities.results import ResultObject
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import nouns

_SAME_SHAPE = 0.75


@dataclass(eq=False)
class Collection:
    """`names` are the parameters that together pick one item, such as owner and repo."""

    path: str
    item_path: str
    names: list[str]
    context: list[Noun]
    parent: "Collection | None"
    samples: list[ResultObject] = field(default_factory=list)
    entity: Entity | None = None

    @property
    def noun(self) -> Noun:
        named = split_key(self.names[-1])[0]
        return self.context[-1] if self.is_home and self.context else named or ("item",)

    @property
    def is_home(self) -> bool:
        """False for `/members/{username}`, whose parameter names another thing than its segment."""
        named = split_key(self.names[-1])[0]
        return not named or not self.context or ends_alike(named, self.context[-1]) or named == self.context[-1][:1]


def place_of(tool: ToolSchema, parts: list[str] | None = None) -> str:
    api = tool.metadata.openapi
    return tool.document.replace("/", ":") + (outline(parts or segments(api.path)) if api else "")


class PathEntities:
    def __init__(self, tools: list[tuple[ToolSchema, list[ResultObject]]], entities: Entities) -> None:
        self._entities = entities
        self._collections: dict[tuple[str, Noun], Collection] = {}
        self.picks = {id(tool): self._read(tool) for tool, _ in tools}
        self._at: dict[str, list[Collection]] = {}
        for collection in self._collections.values():
            for path in {collection.path, collection.item_path}:
                self._at.setdefault(path, []).append(collection)
        for tool, objects in tools:
            for collection in self._answered_by(tool):
                collection.samples += [each for each in objects if each.depth == 0]
        self._cluster()

    def collection_of(self, tool: ToolSchema, primary: ResultObject) -> Collection | None:
        """The collection whose items a tool returns."""
        return next((each for each in self._answered_by(tool) if primary in each.samples), None)

    def _answered_by(self, tool: ToolSchema) -> list[Collection]:
        api, place = tool.metadata.openapi, place_of(tool)
        if api is None or tool.metadata.ai_metadata.action == "delete":
            return []
        parent, _, last = place.rpartition("/")
        if place not in self._at and last in ("search", "list", "all", "query"):
            return [each for each in self._at.get(parent, []) if each.path == parent]
        return self._at.get(place, [])

    def _read(self, tool: ToolSchema) -> list[tuple[Collection, list[str]]]:
        """The collections that a tool's path picks from, with the parameters that do it."""
        parts = segments(tool.metadata.openapi.path) if tool.metadata.openapi else []
        picks: list[tuple[Collection, list[str]]] = []
        start = 0
        while start < len(parts):
            end = next((at for at in range(start, len(parts)) if "{" not in parts[at]), len(parts))
            names = re.findall(r"\{([^{}]+)\}", "/".join(parts[start:end]))
            names = [name for name in names if len(tool.parameters["properties"].get(name, {}).get("enum", "")) < 2]
            if names:
                context = [noun for noun in map(segment_noun, parts[:start]) if noun and not _is_filler(noun)]
                path, item_path = place_of(tool, parts[:start] or ["."]), place_of(tool, parts[:end])
                collection = Collection(path, item_path, names, context, picks[-1][0] if picks else None)
                picks.append((self._collections.setdefault((item_path, collection.noun), collection), names))
            start = end + 1
        return picks

    def _cluster(self) -> None:
        for collection in self._collections.values():
            probe = Entity("", collection.noun)
            named, attribute = split_key(collection.names[-1])
            wanted = [attribute] if attribute else ["id", "name", "key", "_".join(named)]
            collection.samples = [s for s in collection.samples if any(probe.locate(a, s) for a in wanted)]
        ordered = sorted(
            self._collections.values(),
            key=lambda each: (not each.is_home, not each.samples, each.item_path.count("/"), each.item_path),
        )
        by_noun: dict[Noun, list[Entity]] = {}
        for collection in ordered:
            entity = collection.entity = self._entity_for(collection, by_noun.setdefault(collection.noun, []))
            is_first = not entity.collections
            entity.collections.append(collection.path)
            if collection.is_home or is_first:
                entity.is_global = collection.parent is None or (entity.is_global and not is_first)
                self._entities.alias(entity, split_key(collection.names[-1])[0] or collection.noun)
            else:  # `/memberships/{username}` returns memberships, not users
                collection.samples = [s for s in collection.samples if _resembles(s, entity.samples)]
            for sample in collection.samples:
                self._entities.learn(entity, sample)
        for collection in ordered:
            if collection.entity and collection.parent and not collection.entity.is_global:
                parent = collection.parent.entity
                collection.entity.parent = collection.entity.parent or (
                    parent if parent is not collection.entity else None
                )

    def _entity_for(self, collection: Collection, namesakes: list[Entity]) -> Entity:
        if collection.samples and collection.is_home:
            fitting = [e for e in namesakes if any(_resembles(sample, e.samples) for sample in collection.samples)]
        else:
            fitting = [each for each in namesakes if each.is_global and not collection.is_home][:1] or namesakes
        entity = _with_same_ending(fitting, collection.path) or nearest(fitting, collection.path)
        if entity is None and not collection.is_home:
            entity = self._entities.ending(collection.noun, collection.path)
        if entity is None:
            entity = self._entities.add(collection.noun, reversed(collection.context[:-1]))
            namesakes.append(entity)
        return entity


def key_attribute(entity: Entity, name: str, kind: str | None, description: str) -> str:
    """The attribute that a parameter such as `{repo}` or `customer` stands for."""
    named, attribute = split_key(name)
    if attribute:
        return attribute
    if not ends_alike(named, entity.noun) and entity.has("_".join(named)):
        return "_".join(named)
    mentioned = [split_key(word)[1] for word in nouns(description[:80])]
    for attribute in [*filter(None, mentioned), "id", *HANDLE_WORDS, "key", "sha"]:
        found = next(filter(None, (entity.locate(attribute, sample) for sample in entity.samples)), None)
        if (
            found
            and attribute in SPELLINGS
            and (attribute in mentioned or (found[1] == "string") == (kind == "string"))
        ):
            return attribute
    return "_".join(named) if entity.has("_".join(named)) else "name" if "name" in mentioned else "id"


def _is_filler(noun: Noun) -> bool:
    """As in `/users/get/{id}` and `/users/by-name/{name}`."""
    return noun[0] == "by" or "_".join(noun) in ("get", "delete", "remove", "update", "id", "name", "detail")


def _with_same_ending(entities: list[Entity], path: str) -> Entity | None:
    """Kubernetes has `/watch` in the middle of a copy of each path."""
    parts = set(path.split("/"))
    alike = (e for e in entities if any(len(parts ^ set(other.split("/"))) <= 1 for other in e.collections))
    return next(alike, None)


def _resembles(sample: ResultObject, others: list[ResultObject]) -> bool:
    for other in others:
        if sample.title and other.title:
            if sample.title == other.title:
                return True
            if "." in sample.title or title_noun(sample.title) != title_noun(other.title):
                shared = len(sample.shape & other.shape)
                if shared >= 8 and shared >= 0.9 * max(len(sample.shape), len(other.shape)):
                    return True
                continue
        if len(sample.shape & other.shape) >= _SAME_SHAPE * min(len(sample.shape), len(other.shape)):
            return True
    return False
