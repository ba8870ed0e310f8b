"""Follows `$ref` within a document, and into the files and URLs that it may read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import fetch, is_url, public_url, same_origin
from toolpath_ingest.documents.limits import MAX_FILES
from toolpath_ingest.documents.parsing import parse, read_file
from toolpath_ingest.model import Finding, Json

_MAX_CHAIN = 50


@dataclass(frozen=True)
class RefScope:
    """Where a document is, and what its references may read."""

    location: str = ""
    folder: Path | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    anywhere: bool = False


class Resolver:
    def __init__(self, root: Json, scope: RefScope | None = None) -> None:
        self.root = root
        self.scope = scope or RefScope()
        self.where = ""
        self.warnings: list[Finding] = []
        self.documents: dict[str, Any] = {self.scope.location: root}
        self._location_of: dict[int, str] = {}  # the file of each `$ref` node outside the root document, by its id
        self._reported: set[tuple[str, str]] = set()

    def warn(self, code: str, message: str) -> None:
        if (self.where, message) not in self._reported:
            self._reported.add((self.where, message))
            self.warnings.append(Finding(code=code, where=self.where, message=message))

    def follow(self, node: Any) -> Json:
        """Returns the object that `node` is or refers to. A broken reference gives a warning and `{}`."""
        siblings: Json = {}
        for _ in range(_MAX_CHAIN):
            if not isinstance(node, dict):
                return {}
            if not isinstance(node.get("$ref"), str):
                return node | siblings if siblings else node
            siblings = {key: value for key, value in node.items() if key != "$ref"} | siblings
            node = self.step(node)
        self.warn("broken_ref", "A $ref leads back to itself.")
        return {}

    def step(self, node: Json) -> Any:
        """Returns the target of one `$ref`, or None."""
        reference: str = node["$ref"]
        address, _, pointer = reference.partition("#")
        try:
            target = self._document(self._location_of.get(id(node), self.scope.location), address)
            if pointer and not pointer.startswith("/"):
                return next(found for found in _objects(target) if found.get("$anchor") == pointer)
            for token in pointer_tokens(unquote(pointer)):
                target = target[int(token)] if isinstance(target, list) else target[token]
        except LimitError:
            raise
        except SourceError as error:
            self.warn("broken_ref", f"$ref {public_url(address)} was not followed: {error}")
        except (LookupError, TypeError, ValueError, StopIteration):
            self.warn("broken_ref", f"$ref {public_url(address)}#{pointer} points at nothing.")
        else:
            return target
        return None

    def _document(self, base: str, address: str) -> Any:
        location = self._locate(base, address) if address else base
        if location not in self.documents:
            if len(self.documents) > MAX_FILES:
                raise LimitError(f"The document refers to more than the limit of {MAX_FILES:,} files.")
            self.documents[location] = None  # a failure is not tried again
            self.documents[location] = document = parse(self._read(location), public_url(address))
            self._location_of.update({id(node): location for node in _objects(document) if "$ref" in node})
        return self.documents[location]

    def _locate(self, base: str, address: str) -> str:
        scope = self.scope
        if is_url(base) or is_url(address):
            url = urljoin(base, address) if is_url(base) else address
            if not is_url(url) or not (scope.anywhere or same_origin(scope.location, url)):
                raise SourceError("it is on another host. Allow outside references to read it.")
            return url
        path = (Path(base).parent / unquote(address)).resolve()
        if not (scope.anywhere or (scope.folder and path.is_relative_to(scope.folder))):
            raise SourceError("it is outside the source's folder. Allow outside references to read it.")
        return str(path)

    def _read(self, location: str) -> bytes:
        if not is_url(location):
            return read_file(Path(location))
        headers = self.scope.headers if same_origin(self.scope.location, location) else {}
        return fetch(location, headers, stay_on_host=not self.scope.anywhere).data


def pointer_tokens(pointer: str) -> list[str]:
    """Returns the unescaped tokens of a JSON Pointer."""
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def pointer_to(tokens: Iterable[str]) -> str:
    return "".join(f"/{token.replace('~', '~0').replace('/', '~1')}" for token in tokens)


def _objects(document: Any) -> list[Json]:
    found, pending = [], [document]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            found.append(node)
            pending.extend(node.values())
        elif isinstance(node, list):
            pending.extend(node)
    return found
