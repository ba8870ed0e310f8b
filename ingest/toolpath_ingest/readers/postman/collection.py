"""A collection's requests, each with the auth and `{{variables}}` that it inherits."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from toolpath_ingest.documents.values import is_true, mapping_of, mappings_in, text_of
from toolpath_ingest.model import Json
from toolpath_ingest.readers.postman.secrets import VARIABLE, Secrets

_MAX_ROUNDS = 8  # a value may hold further variables, and even itself
_MAX_VALUE_LENGTH = 2_000
_MAX_SUBSTITUTIONS = 100
_BEHAVIOUR = "protocolProfileBehavior"


@dataclass(frozen=True)
class Variables:
    """An environment's value wins over a folder's, and a folder's over the collection's."""

    values: ChainMap[str, str]
    secrets: Secrets

    def within(self, entries: Any) -> "Variables":
        environment, *outer = self.values.maps
        return Variables(ChainMap(environment, values_of(entries), *outer), self.secrets)

    def filled(self, text: str) -> str:
        """The text with its variables filled in, but for those that are unset or secret."""
        for _ in range(_MAX_ROUNDS):
            if "{{" not in text or len(text) > _MAX_VALUE_LENGTH:
                break
            text = VARIABLE.sub(self._value, text, _MAX_SUBSTITUTIONS)
        return text

    def _value(self, written: re.Match[str]) -> str:
        value = self.values.get(written[1], written[0])
        return written[0] if self.secrets.is_variable(written[1]) or len(value) > _MAX_VALUE_LENGTH else value


def values_of(entries: Any) -> dict[str, str]:
    """The enabled variables by name. An empty one counts as unset."""
    values = {}
    for entry in mappings_in(entries):
        if is_enabled(entry) and (value := value_of(entry)):
            values[text_of(entry.get("key") or entry.get("id"))] = value
    return values


def value_of(entry: dict[str, Any]) -> str:
    value = entry.get("value")
    return str(value).lower() if isinstance(value, bool) else text_of(value)


def is_enabled(entry: dict[str, Any]) -> bool:
    return not is_true(entry.get("disabled")) and is_true(entry.get("enabled", True))


@dataclass(frozen=True)
class SavedRequest:
    name: str
    folders: tuple[str, ...]
    auth: Json
    variables: Variables
    item: Json
    behaviour: Json

    @property
    def place(self) -> str:
        """Where it is in the collection, for a message."""
        return " / ".join([*self.folders, self.name or "(no name)"])

    @property
    def saved(self) -> Json:
        return _saved_request(self.item)

    def description_of(self, holder: Json) -> str:
        description = holder.get("description")
        return self.variables.secrets.scrubbed(text_of(description) or text_of(description, "content"))


def saved_requests(collection: Json, environment: list[Json], secrets: Secrets) -> Iterator[SavedRequest]:
    variables = Variables(ChainMap(values_of(environment)), secrets).within(collection.get("variable"))
    return _requests_under(
        SavedRequest("", (), _auth(collection, {}), variables, collection, mapping_of(collection, _BEHAVIOUR))
    )


def _requests_under(folder: SavedRequest) -> Iterator[SavedRequest]:
    for item in mappings_in(folder.item, "item"):
        name = folder.variables.secrets.scrubbed(text_of(item, "name"))
        auth = _auth(_saved_request(item), _auth(item, folder.auth))
        variables = folder.variables.within(item.get("variable"))
        member = SavedRequest(
            name, folder.folders, auth, variables, item, folder.behaviour | mapping_of(item, _BEHAVIOUR)
        )
        if "item" in item and "request" not in item:
            yield from _requests_under(replace(member, folders=(*folder.folders, name) if name else folder.folders))
        else:
            yield member


def _saved_request(item: Json) -> Json:
    """An item's request as an object. It may be saved as only its URL."""
    request: Any = item.get("request")
    return {"url": request} if isinstance(request, str) else mapping_of(request)


def _auth(holder: Json, inherited: Json) -> Json:
    own = mapping_of(holder, "auth")
    return inherited if own.get("type") in (None, "inherit") else own
