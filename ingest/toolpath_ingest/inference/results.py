"""The objects inside a tool's result, seen through their envelopes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from toolpath_ingest.inference.old_names import (
    ID_WORDS,
    Noun,
    ends_alike,
    is_envelope,
    is_generic,
    name_words,
    split_key,
)
from toolpath_ingest.inference.old_prose import described_keys
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import join
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns

_BOOKKEEPING = frozenset("meta metadata link pagination paging page error warning included raw cursor".split())
# These hold the object's own attributes: Kubernetes's `metadata.name`, JSON:API's `attributes.name`.
_WRAPPERS = ("metadata", "attributes", "relationships", "properties", "fields", "Spec")


@dataclass(frozen=True, eq=False)
class ResultObject:
    path: str
    key: Noun
    schema: Json
    depth: int  # 0 for the object that the tool is about, and for its envelopes
    within: "ResultObject | None" = None
    is_envelope: bool = False

    @property
    def title(self) -> str:
        return str(self.schema.get("title", ""))

    @property
    def titles(self) -> list[str]:
        """The name of each schema that the object may have."""
        return self.title.split(" | ") if self.title else []

    @property
    def is_primary(self) -> bool:
        return self.depth == 0 and not self.is_envelope

    @property
    def ancestors(self) -> list["ResultObject"]:
        return [self.within, *self.within.ancestors] if self.within else []

    @property
    def is_in_a_thing(self) -> bool:
        return any(each.has_id for each in self.ancestors)

    @cached_property
    def members(self) -> dict[Noun, tuple[str, Json]]:
        """Each attribute by its words, with its path."""
        found: dict[Noun, tuple[str, Json]] = {}
        properties = self.schema["properties"]
        holders = [(join(self.path, name), properties[name]) for name in _WRAPPERS if name in properties]
        for path, holder in [(self.path, self.schema), *holders]:
            for name, child in holder.get("properties", {}).items():
                found.setdefault(name_words(name), (join(path, name), child))
        return found

    @cached_property
    def shape(self) -> frozenset[Noun]:
        return frozenset(self.members)

    @cached_property
    def traits(self) -> frozenset[Noun]:
        """The attributes that tell one kind of thing from another, as `name` and `created_at` do not."""
        return frozenset(member for member in self.members if not is_generic(member))

    @cached_property
    def has_name_for_id(self) -> bool:
        """JSON:API keeps every key in `id`, even one that is described as "the metric name"."""
        _, schema = self.members.get(("id",), ("", {}))
        return described_keys(schema.get("description", "")) == ("name",)

    @cached_property
    def has_id(self) -> bool:
        return any((word,) in self.members for word in ID_WORDS)


def primary_of(schema: Json | None, resource: Noun) -> str | None:
    """The path of the object that a tool is about, such as `data.items[]`."""
    if not schema:
        return None
    path = ""
    while True:
        while main_type(schema) == "array":
            path, schema = path + "[]", schema["items"]
        inner = _enveloped(schema.get("properties", {}), resource, in_list="[]" in path)
        if inner is None:
            return path
        path, schema = join(path, inner), schema["properties"][inner]


def objects_in(schema: Json | None, resource: Noun) -> list[ResultObject]:
    """Every object of a result, each after the one that holds it."""
    primary = primary_of(schema, resource)
    return [] if schema is None or primary is None else list(_walk(schema, "", (), primary, None))


def _walk(schema: Json, path: str, key: Noun, primary: str, within: ResultObject | None) -> Iterator[ResultObject]:
    while main_type(schema) == "array":
        path, schema = path + "[]", schema["items"]
    if "properties" not in schema:
        return
    wraps = path != primary and (not path or primary.startswith(f"{path}."))
    depth = 0 if wraps or path == primary or within is None else within.depth + 1
    yield (holder := ResultObject(path, key, schema, depth, within, wraps))
    for name, child in schema["properties"].items():
        if name in _WRAPPERS and not wraps and "items" not in child:
            for inner, grandchild in child.get("properties", {}).items():
                yield from _walk(grandchild, join(join(path, name), inner), nouns(inner), primary, holder)
        elif "properties" in child or "items" in child:
            noun = nouns(name)
            is_plain = is_envelope(noun) and not holder.has_id and not _has_own_id(child, noun)
            yield from _walk(child, join(path, name), key if is_plain else noun, primary, holder)


def _has_own_id(schema: Json, noun: Noun) -> bool:
    """An `Item` with an `ItemID` is a thing, and no envelope."""
    return any(name_words(name) == (*noun, "id") for name in schema.get("properties", ()))


def _enveloped(properties: Json, resource: Noun, *, in_list: bool) -> str | None:
    """The member that an envelope is for, or None if this object is no envelope."""
    holders = {
        name: child
        for name, child in properties.items()
        if ("properties" in child or "properties" in child.get("items", ()))
        and (nouns(name) or ("",))[-1] not in _BOOKKEEPING
    }
    own_keys = (((), "id"), ((), "name"), ((), "sha"), (resource, "id"))
    has_identity = any(split_key(name) in own_keys for name in properties)
    if has_identity and (in_list or len(properties) > 6):
        return None
    lists = [name for name, child in holders.items() if "items" in child]
    for name in lists if has_identity else holders:
        noun = nouns(name)
        if "id" in properties and noun == ("item",) and not ends_alike(noun, resource):
            continue  # an order has items
        if is_envelope(noun) or (ends_alike(noun, resource) and len(properties) <= 12):
            return name
    if has_identity or in_list:
        return None
    if len(holders) > 1:  # a thing beside the call's outcome: `{photo, stat}`
        holders = {name: child for name, child in holders.items() if nouns(name) not in (("status",), ("statistic",))}
    is_lone = len(holders) == 1 and (len(properties) <= 3 or (holders.keys() <= {*lists} and len(properties) <= 8))
    return next(iter(holders)) if is_lone else None
