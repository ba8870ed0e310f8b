"""A collection's requests, each with what it inherits from its folders."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from toolpath_ingest.documents.values import mapping_of, mappings_in, text_of
from toolpath_ingest.model import Json
from toolpath_ingest.readers.postman.secrets import Secrets
from toolpath_ingest.readers.postman.variables import Variables, values_of

_BEHAVIOUR = "protocolProfileBehavior"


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


def requests_in(collection: Json, environment: list[Json], secrets: Secrets) -> Iterator[SavedRequest]:
    variables = Variables(ChainMap(values_of(environment)), secrets).within(collection.get("variable"))
    return _beneath(
        SavedRequest("", (), _auth(collection, {}), variables, collection, mapping_of(collection, _BEHAVIOUR))
    )


def _beneath(folder: SavedRequest) -> Iterator[SavedRequest]:
    for item in mappings_in(folder.item, "item"):
        name = folder.variables.secrets.scrubbed(text_of(item, "name"))
        auth = _auth(_saved_request(item), _auth(item, folder.auth))
        variables = folder.variables.within(item.get("variable"))
        member = SavedRequest(
            name, folder.folders, auth, variables, item, folder.behaviour | mapping_of(item, _BEHAVIOUR)
        )
        if "item" in item and "request" not in item:
            yield from _beneath(replace(member, folders=(*folder.folders, name) if name else folder.folders))
        else:
            yield member


def _saved_request(item: Json) -> Json:
    """An item's request as an object. It may be saved as only its URL."""
    request: Any = item.get("request")
    return {"url": request} if isinstance(request, str) else mapping_of(request)


def _auth(holder: Json, inherited: Json) -> Json:
    own = mapping_of(holder, "auth")
    return inherited if own.get("type") in (None, "inherit") else own
