"""What a lookup's results show of the thing that is wanted, and what its parameters can be asked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from toolpath.planning.lookups import Lookup, Output, attribute_of, entity_of
from toolpath.query.finds import item_schema, properties_of
from toolpath.reading.labels import WRAPPERS
from toolpath.reading.vocabulary import PLAIN_WORDS, Stems, stems
from toolpath.weights.planning import OWN_KEY_CONFIDENCE
from toolpath_ingest.inference.names import SPELLINGS
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import at_path, join
from toolpath_ingest.model import KEY_CONFIDENCE, Json, ToolSchema
from toolpath_ingest.text.words import nouns

_DEPTH = 4
_OPEN_WRAPPERS = tuple(map(nouns, ("fields", "attributes", "config")))


@dataclass(frozen=True)
class Member:
    """A value in an item, or a place in a tool's arguments. `schema` is that of one value, even in a list."""

    path: str
    schema: Json
    names: tuple[str, ...]  # the path's parts that say something
    field: str | None = None
    inside: str = ""  # the part that names another thing, if the member is that one's
    place: tuple[str, ...] = ()  # of an argument

    @property
    def key(self) -> str:
        return self.path.replace("[]", "")

    @property
    def is_object(self) -> bool:
        return bool(properties_of(self.schema))

    @property
    def is_open(self) -> bool:
        """Whether it may hold members that its schema does not list."""
        return main_type(self.schema) == "object" and not self.is_object


class Shape:
    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup
        self.entity = entity_of(lookup.field)
        head, brackets, rest = lookup.path.rpartition("[]")
        self.list_path = head + brackets  # empty if the result is one thing
        self.key = rest.removeprefix(".")

    @cached_property
    def outputs(self) -> dict[str, Output]:
        """The keys in the same item, by their path in it."""
        within = [each for each in self.lookup.contract.outputs if each.path.startswith(self.list_path)]
        keys = [each for each in reversed(within) if each.confidence >= KEY_CONFIDENCE]
        return {each.path.removeprefix(self.list_path).removeprefix("."): each for each in keys}

    def likely_field(self, member: Member) -> str | None:
        """The Field that a member holds, even if ingest is unsure of it, as it is of `owner_id`."""
        path = join(self.list_path, member.path)
        return member.field or next((each.field for each in self.lookup.contract.outputs if each.path == path), None)

    @cached_property
    def holder(self) -> str | None:
        """The object in the item that is the thing. None if the item only mentions it, as in `customer_id`."""
        if self.list_path and not self.key:
            return None
        holder = _parent(self.key)
        if self.lookup.selector and _is_one_word(self.key):  # its `type` says that it is one
            return holder
        attribute = attribute_of(self.lookup.field)
        if attribute not in SPELLINGS and nouns(holder)[-1:] == (attribute,):  # a repository's `owner.login`
            holder = _parent(holder)
        is_pointer = holder == _parent(self.key) and self._is_pointer()
        return None if is_pointer or self._is_anothers(holder) else holder

    def _is_pointer(self) -> bool:
        """Whether a key such as `customer_id` lies in a result that is about something else."""
        lookup, resource = self.lookup, self.lookup.tool.metadata.ai_metadata.resource
        is_its_subject = resource == self.entity and lookup.path.count("[]") < 2
        if lookup.kind != "produces" or "." not in lookup.field or is_its_subject or _is_one_word(self.key):
            return False
        if nouns(self.list_path.rpartition(".")[2]) == nouns(self.entity) and self.lookup.path.count("[]") > 1:
            return False  # each of a category's `options` is an option, whatever its key is called
        if set(nouns(self.entity)) < set(nouns(self.key.rpartition(".")[2])[:-1]):
            return True  # an invite's `target_message_id`
        if nouns(self.key) == nouns(self.entity) and lookup.confidence <= OWN_KEY_CONFIDENCE:
            return True  # a star's `channel`
        shows_another = any(need.required and need.entity == resource for need in lookup.contract.needs)
        return lookup.confidence < OWN_KEY_CONFIDENCE or (shows_another and not self.list_path)

    @cached_property
    def is_inside_another(self) -> bool:
        """As an assignee is in an issue, and a tag in a list of posts."""
        return self.is_a_mention or self.lookup.path.count("[]") > 1

    @cached_property
    def is_a_mention(self) -> bool:
        """Whether the item is another thing, which names this one."""
        return self.holder is None or self._root != ""

    @cached_property
    def words(self) -> Stems:
        """What the way to the thing says about it: `cast`, or `assignee`."""
        way = self.lookup.path if self.holder is None else self.list_path + "." + self.holder
        return frozenset().union(*map(stems, way.split("."))) - PLAIN_WORDS

    @cached_property
    def title(self) -> str:
        """The name of the thing's schema, if it has one."""
        path = join(self.list_path, self.holder or "").rstrip(".")
        return str((at_path(self.lookup.tool.output_schema or {}, path) or {}).get("title", ""))

    @cached_property
    def places(self) -> list[Member]:
        return places_of(self.lookup.tool)

    @cached_property
    def members(self) -> list[Member]:
        if self.holder is None:
            return [Member(self.key or "@", {}, ("id",), self.lookup.field)]
        return [self._member(path, schema) for path, _, schema in self._schemas]

    @cached_property
    def _schemas(self) -> list[tuple[str, tuple[str, ...], Json]]:
        schema = at_path(self.lookup.tool.output_schema or {}, join(self.list_path, self._root).rstrip("."))
        return list(_walk(schema or {}, self._root))

    @cached_property
    def open_object(self) -> str | None:
        """Where the item may have members that its schema does not list."""
        if not self.members:
            return ""
        wrappers = [each for each in self.members if each.is_open and nouns(each.key) in _OPEN_WRAPPERS]
        return wrappers[0].key if wrappers and self.holder is not None else None

    @cached_property
    def _root(self) -> str:
        """An item that is no thing of its own, such as a membership around a user, describes the thing too."""
        root = self.holder or ""
        while root and not self._is_anothers(_parent(root), strictly=False):
            root = _parent(root)
        return root

    def _is_anothers(self, holder: str, *, strictly: bool = True) -> bool:
        """Whether the surest key of an object is that of another thing."""
        keys = [each for path, each in self.outputs.items() if _parent(path) == holder and not path.endswith("[]")]
        if not strictly:
            return any(_is_bare(each) for each in keys)
        own = max((each.confidence for each in keys if entity_of(each.field) == self.entity), default=0.0)
        # A task instance goes by its task's id.
        is_surest = all(each.confidence <= own or each.field.startswith(f"{self.entity}_") for each in keys)
        if own and _is_bare(self.outputs.get(self.key)) and (is_surest or _is_one_word(self.key)):
            return False
        if own and any(each.confidence == own and _is_bare(each) and each.field == self.lookup.field for each in keys):
            return True  # a task's `parent_id`
        return any(each.confidence > max(own, self.lookup.confidence) and _is_bare(each) for each in keys)

    def _member(self, path: str, schema: Json) -> Member:
        holder = self.holder or ""
        *outer, last = path.removeprefix(f"{holder}.").split(".")
        outer = outer[1:] if outer and self._is_its_core(outer[0]) else outer
        telling = [part for part in outer if part.endswith("[]") or not WRAPPERS.issuperset(nouns(part))]
        names = [part.replace("[]", "") for part in (*telling, last)]
        things = (each for each in self._other_things if path.startswith(f"{each}."))
        inside = min(things, key=len, default="").rpartition(".")[2]
        output = self.outputs.get(path)
        return Member(path, schema, tuple(names), output.field if output else None, inside)

    def _is_its_core(self, name: str) -> bool:
        """A commit keeps its message in an object called `commit`."""
        return nouns(name) == nouns(self.entity) and not self.holder and "[]" not in name

    @cached_property
    def _other_things(self) -> set[str]:
        """The objects in the item that have a key of their own."""
        holders = {_parent(path) for path, each in self.outputs.items() if _is_bare(each)}
        holders |= {_parent(path) for path, _, _ in self._schemas if nouns(path.rpartition(".")[2]) == ("id",)}
        wrappers = {each for each in holders if WRAPPERS.issuperset(nouns(each)) or self._is_its_core(each)}
        return {each for each in holders - wrappers if not f"{self.holder}.".startswith(f"{each}.")}


@lru_cache(maxsize=1000)
def shape_of(lookup: Lookup) -> Shape:
    """Walking a result's schema is most of a plan's work, so shapes outlive their plan."""
    return Shape(lookup)


def places_of(tool: ToolSchema) -> list[Member]:
    """Each place in a tool's arguments that takes plain values. A list of objects is no such place."""
    credentials = {each.name for each in tool.metadata.api_contract.consumes if each.role == "auth"}
    return [
        Member(path, schema, place, place=place)
        for path, place, schema in _walk(tool.parameters, "")
        if "[]." not in path and not properties_of(schema) and place[0] not in credentials
    ]


def key_shown_by(tool: ToolSchema, field: str) -> str | None:
    """Where a result repeats the key that it was asked for. No edge says so, since that produces nothing."""
    entity, attribute = nouns(entity_of(field)), attribute_of(field)
    paths = {
        nouns(place[-1]): path
        for path, place, _ in _walk(tool.output_schema or {}, "")
        if "[]" not in path and all(WRAPPERS.issuperset(nouns(part)) or nouns(part) == entity for part in place[:-1])
    }
    spellings = [name for word in SPELLINGS.get(attribute, (attribute,)) for name in ((word,), (*entity, word))]
    return next((paths[name] for name in spellings if name in paths), None)


def _walk(schema: Json, path: str, place: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...], Json]]:
    for name, child in properties_of(schema).items() if len(place) < _DEPTH else ():
        inner = join(path, name)
        if (element := item_schema(child)) is not None:
            inner, child = f"{inner}[]", {"description": child.get("description", "")} | element
        yield inner, (*place, name), child
        yield from _walk(child, inner, (*place, name))


def _parent(path: str) -> str:
    return path.rpartition(".")[0]


def _is_bare(output: Output | None) -> bool:
    """`id` and `login` are their object's own. `customer` and `customer_id` point at another."""
    return output is not None and (_is_one_word(output.path) or output.confidence >= OWN_KEY_CONFIDENCE)


def _is_one_word(path: str) -> bool:
    said = nouns(path.rpartition(".")[2])
    return len(said) == 1 and any(said[0] in spellings for spellings in SPELLINGS.values())
