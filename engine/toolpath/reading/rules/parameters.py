"""A tool's parameters as the rules see them, and the words by which a request may name them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from toolpath.planning.cards import key_entities
from toolpath.search.synonyms import noun_meanings
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import join, leaf_of
from toolpath_ingest.model.schema import item_schema, main_type, properties_of
from toolpath_ingest.text.words import canonical, first_sentence, stem, stems, words

Aliases = Mapping[str, Sequence[str]]  # the map's other words for each entity

# The optional part of a summary, which a bare call does not do: "List tickets, optionally the overdue ones".
_OPTIONS = re.compile(r"\w+(, \w+)*,? (and|or) \w+|(\(|\b(optional|includ|filter|sort)\w* ).*")


def with_synonyms(given: list[str]) -> list[str]:
    """Returns the words, and then the API words for them."""
    return [*given, *(word for meanings in noun_meanings(given) for word in meanings)]


def senses(noun: str) -> set[str]:
    """Returns the stems of a noun and its usual API word: "ticket" also means "issue", but not the reverse."""
    return set([*dict.fromkeys(map(stem, with_synonyms([noun])))][:2])


PEOPLE = stems("person user member account author employee customer contact assignee owner collaborator people")
_KEY_WORDS = stems("id uuid gid sid key name login username number any in")


@dataclass(frozen=True, eq=False)
class ToolParameter:
    path: str
    schema: Json  # of one value, even where it takes a list
    is_list: bool
    is_required: bool
    entity: str  # `source/name` if it takes that entity's key, or else empty
    field: str  # the key's field, or that of a plain value which some tool returns
    side: str  # the preposition before its value: "from" for an origin
    searches: bool
    is_qualifier: bool  # an outer part of a compound key, as a repository's `owner` is
    aliases: Sequence[str]

    @property
    def name(self) -> str:
        return leaf_of(self.path)

    @property
    def noun(self) -> str:
        return self.entity.partition("/")[2].replace("_", " ")

    @property
    def is_person(self) -> bool:
        return bool(stems(self.noun.rpartition(" ")[2]) & PEOPLE)  # a `user_group` is none

    @property
    def is_number(self) -> bool:
        return main_type(self.schema) in ("integer", "number")

    @property
    def is_needed_key(self) -> bool:
        """Whether it is a key that the request must give."""
        return bool(self.entity) and self.is_required and not self.is_qualifier

    @property
    def choices(self) -> list[str]:
        return [each for each in self.schema.get("enum", ()) if isinstance(each, str) and stems(each)]

    def is_called(self, word: str) -> bool:
        """Returns whether a noun names this key: by its last word, its entity, a synonym or an alias."""
        own = {*[each for each in map(stem, words(self.name)) if each not in _KEY_WORDS][-1:]}
        own |= set() if self.is_qualifier else stems(self.noun.rpartition(" ")[2])
        is_person = bool(own & PEOPLE) and stem(word) in stems("user member person")
        return is_person or bool(own & senses(word)) or (canonical(word) in self.aliases and not self.is_qualifier)


def parameters_of(tool: ToolSchema, aliases: Aliases) -> list[ToolParameter]:
    """Returns its parameters, without headers. The members of a wrapper, such as `data`, count as parameters."""
    contract, facts, entities = tool.metadata.api_contract, tool.metadata.facts.parameters, key_entities(tool)
    inputs = {each.name: each for each in contract.consumes if each.role != "auth" and each.location != "header"}
    members = [each for each in _members(tool.parameters, "") if {each[0], each[0].partition(".")[0]} & inputs.keys()]
    fields = {name: each.field or "" for name, each in inputs.items()}
    fields |= {path: each.is_[0].partition("/")[2].partition(".")[2] for path, each in facts.items() if each.is_}
    keys = [path for path, _, is_required in members if is_required and path in entities]
    last = {entities[path]: fields[path] for path in sorted(keys, key=lambda path: tool.operation.find(f"{{{path}}}"))}
    return [
        ToolParameter(
            path,
            schema={"description": schema.get("description", "")} | (item_schema(schema) or schema),
            is_list=item_schema(schema) is not None,
            is_required=is_required,
            entity=entities.get(path, ""),
            field=fields.get(path, ""),
            side=contract.side_of(leaf_of(path)) or "",
            searches=bool(path in facts and facts[path].searches) or (path in inputs and inputs[path].is_query),
            is_qualifier=path in keys and fields[path] != last[entities[path]],
            aliases=aliases.get(entities.get(path, ""), ()),
        )
        for path, schema, is_required in members
    ]


def tool_words(tool: ToolSchema) -> frozenset[str]:
    """Returns the stems that describe the tool itself. A request may use them without an argument for them."""
    summary, about = tool.summary or first_sentence(tool.description, 120), tool.metadata
    keys = [each.field.partition(".")[0] for each in about.api_contract.consumes if each.field and each.required]
    texts = [re.sub(r"\{.*?\}", " ", tool.operation), _OPTIONS.sub(" ", summary) if tool.effect == "read" else summary]
    return stems(" ".join([tool.source, tool.name, about.ai_metadata.resource, *texts, *keys]))


def _members(schema: Json, outer: str) -> Iterator[tuple[str, Json, bool]]:
    for name, member in properties_of(schema).items():
        is_required = name in schema.get("required", ())
        if properties_of(member) and not outer and (is_required or name in ("data", "body", "input")):
            yield from _members(member, name)
        else:
            yield join(outer, name), member, is_required
