"""The places in a tool's arguments that a request can fill, and the words by which it may call them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from toolpath.planning.cards import key_entities
from toolpath.reading.rules.vocabulary import PEOPLE, senses, stems
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import item_schema, main_type, properties_of
from toolpath_ingest.text.words import canonical, first_sentence, nouns, stem, words

Aliases = Mapping[str, Sequence[str]]  # by entity

# What a summary offers but a bare call does not do: "List open and closed tickets, optionally the overdue ones".
_OPTIONS = re.compile(r"\w+(, \w+)*,? (and|or) \w+|(\(|\b(optional|includ|filter|sort)\w* ).*")
_KEY_WORDS = stems("id uuid gid sid key name login username number any in")
_FORMATS = {"email": ("email", "mail"), "url": ("url", "uri", "link"), "date": ("date", "time", "day")}


@dataclass(frozen=True, eq=False)
class Blank:
    place: tuple[str, ...]
    schema: Json  # of one value, even where it takes a list
    is_list: bool
    is_required: bool
    field: str  # of a key; else empty
    entity_key: str = ""  # as `source/name`
    plain_field: str = ""
    searches: bool = False
    direction: str = ""  # the preposition before its value: "from" for an origin
    is_role: bool = False  # as a repository's `owner` is: part of its key, but not what people call it by
    aliases: Sequence[str] = ()  # the map's words for its entity

    @property
    def name(self) -> tuple[str, ...]:
        return nouns(self.place[-1])

    @property
    def entity(self) -> str:
        return self.field.partition(".")[0].replace("_", " ")

    @property
    def entity_stems(self) -> frozenset[str]:
        return stems(self.entity)

    @property
    def attribute(self) -> str:
        return self.field.rpartition(".")[2].lower()

    @property
    def choices(self) -> list[str]:
        return [each for each in self.schema.get("enum", ()) if isinstance(each, str) and stems(each)]

    @property
    def format(self) -> str | None:
        """The kind of value that a text must be, if there is one."""
        hints = {*self.name, *nouns(self.schema.get("format", ""))}
        if re.search(r"\bdate\b|yyyy", self.schema.get("description", "")[:60], re.IGNORECASE):
            hints.add("date")
        return next((kind for kind, names in _FORMATS.items() if hints.intersection(names)), None)

    @property
    def is_person(self) -> bool:
        return bool(self.entity_stems & PEOPLE)

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def is_needed(self) -> bool:
        """Whether the request must say which thing this key is of."""
        return self.is_required and not self.is_role

    @property
    def type(self) -> str | None:
        return main_type(self.schema)

    def is_called(self, word: str) -> bool:
        """Whether a noun means the thing that this key identifies."""
        named = [each for each in map(stem, words(self.place[-1])) if each not in _KEY_WORDS]
        own = {*named[-1:], *([] if self.is_role else map(stem, self.entity.split()[-1:]))}
        is_person = bool(own & PEOPLE) and stem(word) in stems("user member person")
        return is_person or bool(own & senses(word)) or (canonical(word) in self.aliases and not self.is_role)


def blanks_of(tool: ToolSchema, aliases: Aliases) -> list[Blank]:
    """Its own arguments but for headers, and the members of an object that only wraps them, as `data` does."""
    contract = tool.metadata.api_contract
    fields = {each.name: each.field or "" for each in contract.consumes}
    fields |= {each.place.removesuffix("[]"): each.field for each in contract.nested}
    entities = key_entities(tool)
    searching = {path for path, facts in tool.metadata.facts.parameters.items() if facts.searches}
    searching |= {each.name for each in contract.consumes if each.is_query}
    data = {each.name for each in contract.consumes if each.role != "auth" and each.location != "header"}

    def blanks(schema: Json, outer: tuple[str, ...]) -> list[Blank]:
        found = []
        for name, member in properties_of(schema).items():
            place, is_required = (*outer, name), name in schema.get("required", ())
            if properties_of(member) and not outer and (is_required or name in ("data", "body", "input")):
                found += blanks(member, place)
            elif place[0] in data:
                element, path = item_schema(member), ".".join(place)
                one = member if element is None else {"description": member.get("description", "")} | element
                own, entity = fields.get(path, ""), entities.get(path, "")
                key = own if entity else ""
                is_list, searches, side = element is not None, path in searching, contract.side_of(name) or ""
                found.append(Blank(place, one, is_list, is_required, key, entity, own, searches, side))
        return found

    every = blanks(tool.parameters, ())
    parts = [each for each in every if each.field and each.is_required]
    parts.sort(key=lambda each: tool.operation.find(f"{{{each.place[0]}}}"))
    own = {each.entity: each.field for each in parts}  # the last part of a compound key
    return [
        replace(
            each, is_role=each in parts and each.field != own[each.entity], aliases=aliases.get(each.entity_key, ())
        )
        for each in every
    ]


def own_words(tool: ToolSchema) -> frozenset[str]:
    """The stems that say which tool it is, and so need no further place in a call."""
    about = tool.summary or first_sentence(tool.description, 120)
    if tool.effect == "read":
        about = _OPTIONS.sub(" ", about)
    entities = [
        each.field.partition(".")[0] for each in tool.metadata.api_contract.consumes if each.field and each.required
    ]
    address = " ".join(part for part in tool.operation.split("/") if "{" not in part)
    return stems(" ".join([tool.source, tool.name, address, about, tool.metadata.ai_metadata.resource, *entities]))
