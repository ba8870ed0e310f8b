"""A collection's requests, each with the auth and `{{variables}}` that it inherits."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolpath_ingest.documents.values import is_true, mapping_of, mappings_in, text_of
from toolpath_ingest.model import Json
from toolpath_ingest.readers.postman.secrets import VARIABLE, Secrets

_MAX_ROUNDS = 8  # a value may hold further variables, and even itself
_MAX_VALUE_LENGTH = 2_000
_MAX_SUBSTITUTIONS = 100


@dataclass(frozen=True)
class Variables:
    """An environment's value wins over a folder's, and a folder's over the collection's."""

    values: ChainMap[str, str]
    secrets: Secrets

    def within(self, entries: Any) -> "Variables":
        environment, *outer = self.values.maps
        return Variables(ChainMap(environment, values_of(entries), *outer), self.secrets)

    def filled(self, text: str) -> str:
        """Returns the text with its variables filled in, but for those that are unset or secret."""
        for _ in range(_MAX_ROUNDS):
            if "{{" not in text or len(text) > _MAX_VALUE_LENGTH:
                break
            text = VARIABLE.sub(self._value, text, _MAX_SUBSTITUTIONS)
        return text

    def _value(self, written: re.Match[str]) -> str:
        value = self.values.get(written[1], written[0])
        return written[0] if written[1] in self.secrets.variables or len(value) > _MAX_VALUE_LENGTH else value


def values_of(entries: Any) -> dict[str, str]:
    """Returns the enabled variables by name. An empty one counts as unset."""
    filled = [entry for entry in mappings_in(entries) if is_enabled(entry) and value_of(entry)]
    return {text_of(entry.get("key") or entry.get("id")): value_of(entry) for entry in filled}


def value_of(entry: Json) -> str:
    value = entry.get("value")
    return str(value).lower() if isinstance(value, bool) else text_of(value)


def is_enabled(entry: Json) -> bool:
    return not is_true(entry.get("disabled")) and is_true(entry.get("enabled", True))


@dataclass(frozen=True)
class SavedRequest:
    """An item of a collection, with what it inherits. `saved` is its `request`, if it is no folder."""

    variables: Variables
    auth: Json
    behaviour: Json
    item: Json
    saved: Json
    name: str = ""
    folders: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        """Where it is in the collection, for a message."""
        return " / ".join([*self.folders, self.name or "(no name)"])

    def description_of(self, holder: Json) -> str:
        text = text_of(holder, "description") or text_of(holder, "description", "content")
        return self.variables.secrets.scrubbed(text)

    def child(self, item: Json) -> "SavedRequest":
        saved = {"url": item["request"]} if isinstance(item.get("request"), str) else mapping_of(item, "request")
        auths = (mapping_of(holder, "auth") for holder in (saved, item))
        auth = next((each for each in auths if each.get("type") not in (None, "inherit")), self.auth)
        behaviour = self.behaviour | mapping_of(item, "protocolProfileBehavior")
        name = self.variables.secrets.scrubbed(text_of(item, "name"))
        folders = (*self.folders, self.name) if self.name else self.folders
        return SavedRequest(self.variables.within(item.get("variable")), auth, behaviour, item, saved, name, folders)

    def requests(self) -> Iterator["SavedRequest"]:
        """Yields the requests in this folder, at any depth."""
        for child in map(self.child, mappings_in(self.item, "item")):
            yield from child.requests() if "item" in child.item and "request" not in child.item else [child]


def saved_requests(collection: Json, environment: list[Json], secrets: Secrets) -> Iterator[SavedRequest]:
    outermost = SavedRequest(Variables(ChainMap(values_of(environment)), secrets), {}, {}, {}, {})
    return outermost.child(collection | {"name": ""}).requests()
