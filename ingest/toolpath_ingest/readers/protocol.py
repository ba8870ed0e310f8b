"""The input and output types that all document readers share."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.parsing import as_json, decode, parse, read_records
from toolpath_ingest.documents.refs import RefScope
from toolpath_ingest.model import Finding, Json, ToolSchema

_GENERIC_STEM = re.compile(
    r"(openapi|swagger|spec|api|api-docs|schema|catalog|tools|index|graphql|introspection|collection|workflows?)?"
    r"([._-]?v?\d+)*"
)
_KIND_SUFFIX = re.compile(r"[._-](postman_collection|postman|arazzo)$", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    allow_outside_refs: bool = False
    mcp_config: bool = False
    as_one: bool = False
    environment: Any = field(default=None, repr=False)  # of a Postman collection: a path, its content, or a mapping


@dataclass(frozen=True)
class Document:
    """A file or URL that was read. It is parsed on first use."""

    location: str
    data: bytes = field(repr=False)
    folder: Path | None = None  # the folder that is being ingested, which its `$ref`s may read
    is_endpoint: bool = False  # the data is a GraphQL endpoint's introspection result
    value: Any = field(default=None, repr=False)  # in place of `data`

    @classmethod
    def of(cls, value: Any) -> "Document":
        return cls("", b"", value=as_json(value, "The source"))

    @property
    def origin(self) -> str:
        return public_url(self.location) if is_url(self.location) else self.location

    @property
    def where(self) -> str:
        """The document's name in messages."""
        return self.origin or ("Standard input" if self.value is None else "The source")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.where)

    @cached_property
    def content(self) -> Any:
        """Its JSON or YAML value."""
        if self.value is not None:
            return self.value
        if self.location.endswith(".jsonl") and not is_url(self.location):
            return read_records(Path(self.location))
        return parse(self.text, self.where)

    @property
    def stem(self) -> str:
        stem = Path(urlsplit(self.origin).path if is_url(self.origin) else self.origin).stem
        return _KIND_SUFFIX.sub("", stem)

    def name(self, title: str) -> str:
        """Returns the source's name: the file's stem, or the title if the stem is generic, such as `openapi`."""
        return slug(title) if _GENERIC_STEM.fullmatch(self.stem.lower()) else self.stem

    def scope(self, options: ReadOptions) -> RefScope:
        own_folder = Path(self.location).parent if self.location and not is_url(self.location) else None
        return RefScope(self.location, self.folder or own_folder, options.headers, options.allow_outside_refs)


@dataclass
class Source:
    """Tools that were read together. `name` is a suggestion until the source is stored.

    `digest` is set only if the same bytes always give the same tools, and there are no warnings.
    """

    name: str
    kind: str
    tools: list[ToolSchema]
    title: str = ""
    origin: str = ""
    digest: str | None = None
    warnings: list[Finding] = field(default_factory=list)
    openapi_documents: list[Json] = field(default_factory=list, repr=False)
    unbound: tuple[Document, ReadOptions] | None = None  # workflows, which become tools once their APIs are known

    def warn(self, code: str, where: str, message: str) -> None:
        self.warnings.append(Finding(code=code, where=where, message=message))


class DocumentReader(Protocol):
    """Reads one kind of document. Any module with these two functions fits."""

    def recognises(self, document: Document) -> bool:
        """Returns whether the document is of this kind, judged by its content alone."""

    def read(self, document: Document, options: ReadOptions) -> Source:
        """Returns the document's tools. A broken part becomes a warning, and the rest loads."""


def slug(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-")[:40].strip("-")
