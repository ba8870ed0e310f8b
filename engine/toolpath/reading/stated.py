"""The value that a prompt plainly gives for one input of a tool. A repair takes a lost literal from here."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath.reading.deeds import deed_of
from toolpath.reading.mentions import Mention, mentions_in, word_beside
from toolpath.reading.roles import direction_of, entity_stems
from toolpath_ingest.entities.names import HANDLE_WORDS, SPELLINGS
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.text.words import first_sentence, nouns, terms

TEXT_WORDS = ("body", "text", "message", "content", "comment", "note")
_FORMATS = {"email": ("email", "mail"), "url": ("url", "uri", "link"), "date": ("date", "time", "day")}
_LOOKS_BACK = re.compile(r"\b(it|its|them|their|that|this|these|those|result\w*|same|the \w+ed)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Stated:
    value: Any
    mention: Mention | None = None


def looks_back(clause: str) -> bool:
    """As in "send it"."""
    return bool(_LOOKS_BACK.search(clause))


def values_in(text: str, tool: ToolSchema) -> list[Mention]:
    """A name that the tool itself bears, such as GitHub or COVID-19, is no value for it."""
    own = set(terms(f"{tool.source} {tool.operation} {first_sentence(tool.description)}"))

    def is_value(mention: Mention) -> bool:
        return mention.kind not in ("name", "code") or bool(mention.naming) or not own.issuperset(terms(mention.text))

    return list(filter(is_value, mentions_in(text)))


@dataclass(frozen=True)
class Statement:
    """A clause that asks for a tool. `free` are its values that no argument holds yet."""

    clause: str
    tool: ToolSchema
    free: list[Mention]

    def value_for(self, each: Input) -> Any:
        """None unless the clause ties a value to this very input, by its name, its form or its choices."""
        schema = self.tool.parameters["properties"][each.name]
        item = schema.get("items", schema)
        if "enum" in item:
            found = self._choice(each, item)
        elif each.is_key:
            found = self._part_of_pair(each) or self._key(each, item)
        elif main_type(item) in ("integer", "number"):
            found = self._number(each, item)
        else:
            found = self._text(each, item)
        if found is None or (found.mention and not _is_as_wanted(found.mention, each.name, schema)):
            return None
        return [found.value] if "items" in schema else found.value

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(terms(f"{self.tool.operation} {self.tool.summary}"))

    def _choice(self, each: Input, schema: Json) -> Stated | None:
        said = set(terms(self.clause))
        if not each.required:  # the tool's own words, and the verb, say nothing about an option
            said -= self._vocabulary | set(terms(" ".join(deed_of(self.clause).verbs[:1])))
        texts = [choice for choice in schema["enum"] if isinstance(choice, str) and terms(choice)]
        matches = [choice for choice in texts if said.issuperset(terms(choice))]
        return Stated(max(matches, key=lambda choice: len(terms(choice)))) if matches else None

    def _part_of_pair(self, each: Input) -> Stated | None:
        """`acme/website` fills `/{owner}/{repo}`."""
        api = self.tool.metadata.openapi
        pair = re.search(r"/\{([^}]+)\}/\{([^}]+)\}", api.path) if api else None
        if pair is None or each.location != "path" or each.wire_name not in pair.groups():
            return None
        for mention in mentions_in(self.clause):
            if mention.kind != "date" and re.fullmatch(r"[\w.-]+/[\w.-]+", mention.text):
                return Stated(mention.text.split("/")[pair.groups().index(each.wire_name)])
        return None

    def _key(self, each: Input, schema: Json) -> Stated | None:
        """A number or code beside the entity's noun. A name serves only where the key is a name."""
        attribute = (each.field or "").rpartition(".")[2]
        is_role = attribute not in SPELLINGS and attribute not in HANDLE_WORDS  # such as a repository's owner
        stems = set(terms(attribute) if is_role else entity_stems(each))
        takes_a_name = is_role or attribute in (*HANDLE_WORDS, "key", "code")
        beside = [mention for mention in self.free if mention.is_beside(stems)]
        if not beside and takes_a_name and (word := word_beside(self.clause, stems, self._vocabulary)):
            beside = [word]
        for mention in beside:
            if mention.kind == "number" and stems.intersection(mention.before):
                return Stated(mention.text if main_type(schema) == "string" else mention.number, mention)
            is_id = mention.kind == "code" and not mention.naming and bool(re.search(r"\d", mention.text))
            is_handle = takes_a_name and (is_role or attribute == "name" or " " not in mention.text)
            if mention.is_name and "/" not in mention.text and (is_id or is_handle):
                return Stated(mention.text.removeprefix("@"), mention)
        return None

    def _number(self, each: Input, schema: Json) -> Stated | None:
        numbers = [mention for mention in self.free if mention.kind == "number"]
        found = [mention for mention in numbers if mention.is_beside(_own_terms(each))]
        consumes = self.tool.metadata.api_contract.consumes
        wanted = [other for other in consumes if other.required and other.type in ("integer", "number")]
        if not found and each.required and len(numbers) == len(wanted) == 1:
            found = numbers
        if not found or (main_type(schema) == "integer" and not isinstance(found[0].number, int)):
            return None
        return Stated(found[0].number, found[0])

    def _text(self, each: Input, schema: Json) -> Stated | None:
        name = nouns(each.name)
        if not name or main_type(schema) in ("object", "boolean"):
            return None
        found = [mention for mention in self.free if mention.naming == "text" and name[-1] in TEXT_WORDS]
        found = found or self._names_of_the_new(each) or self._after_its_noun(each)
        if not found and (kind := format_of(each.name, schema)) and (each.required or kind == "email"):
            found = [mention for mention in self.free if mention.kind == kind]
        if not found and each.required and (preposition := direction_of(each)):
            found = [mention for mention in self.free if mention.preposition == preposition and mention.kind != "date"]
        return Stated(found[0].text, found[0]) if found else None

    def _after_its_noun(self, each: Input) -> list[Mention]:
        own = _own_terms(each)
        plain = [mention for mention in self.free if mention.kind != "ordinal" and not mention.naming]
        return [mention for mention in plain if own.intersection(mention.before[-1:])]

    def _names_of_the_new(self, each: Input) -> list[Mention]:
        """As in `an event called "Launch"`, for the name or title of what is created."""
        about, name = self.tool.metadata.ai_metadata, nouns(each.name)
        resource = set(terms(about.resource)[-1:])
        is_own = len(name) == 1 or not resource.isdisjoint(terms(each.name))
        labels = [other for other in self.tool.parameters["properties"] if nouns(other)[-1:] in (("name",), ("title",))]
        is_label = is_own and each.name in labels if labels else name[-1] in TEXT_WORDS
        if about.action != "create" or not is_label:
            return []
        named = [mention for mention in self.free if mention.is_name and (mention.naming or mention.kind == "quoted")]
        return [mention for mention in named if not mention.before or resource.intersection(mention.before)]


def _own_terms(each: Input) -> set[str]:
    own = set(terms(each.name))
    return own - {"name", "number"} if len(nouns(each.name)) > 1 else own


def format_of(name: str, schema: Json) -> str | None:
    """The kind of value that a text input takes, if it takes only one."""
    hints = {*nouns(name), *nouns(schema.get("format", ""))}
    if re.search(r"\bdate\b|yyyy", schema.get("description", "")[:60], re.IGNORECASE):
        hints.add("date")
    return next((kind for kind, names in _FORMATS.items() if hints.intersection(names)), None)


def _is_as_wanted(mention: Mention, parameter: str, schema: Json) -> bool:
    """Not so for "5 minutes" where seconds are wanted, or for a currency's name where its code is."""
    known = set(terms(f"{parameter} {schema.get('description', '')}"))
    if mention.kind == "number":
        return not known.isdisjoint(mention.after[:1] or mention.before)
    return mention.kind != "name" or not known.isdisjoint(mention.before)
