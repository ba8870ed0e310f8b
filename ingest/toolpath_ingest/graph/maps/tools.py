"""One source's tools, fetched from the graph and parsed on first use."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from toolpath_ingest.model import Output, ToolSchema
from toolpath_ingest.model.map import ToolFacts

Kind = Literal["http", "plan", "function"]


class ToolHeader(NamedTuple):
    """What a tool's node says without its definition. `resource` is the inferred one, before any merge."""

    document: str
    operation: str
    resource: str
    kind: Kind
    outputs: int  # how many it has before it is bound

    @classmethod
    def of(cls, tool: ToolSchema) -> "ToolHeader":
        kind: Kind = "plan" if tool.metadata.workflow else "http" if tool.metadata.openapi else "function"
        outputs = len(tool.metadata.api_contract.produces)
        return cls(tool.document, tool.operation, tool.metadata.ai_metadata.resource, kind, outputs)


class Tools(Mapping[str, ToolSchema]):
    """The tools by stored name, in the document's order. `fetch` returns compressed definitions."""

    def __init__(self, headers: dict[str, ToolHeader], fetch: Callable[[list[str]], dict[str, bytes]]) -> None:
        self.headers = headers
        self._fetch = fetch
        self._texts: dict[str, bytes] = {}
        self._parsed: dict[str, ToolSchema] = {}

    @classmethod
    def of(cls, parsed: dict[str, ToolSchema]) -> "Tools":
        tools = cls({name: ToolHeader.of(tool) for name, tool in parsed.items()}, lambda _: {})
        tools._parsed = parsed
        return tools

    def __getitem__(self, name: str) -> ToolSchema:
        if name not in self._parsed:
            self.prefetch([name])
            self._parsed[name] = ToolSchema.model_validate_json(self._texts.pop(name))
            unbind(self._parsed[name], self.headers[name].outputs)
        return self._parsed[name]

    def __contains__(self, name: object) -> bool:
        return name in self.headers

    def __iter__(self) -> Iterator[str]:
        return iter(self.headers)

    def __len__(self) -> int:
        return len(self.headers)

    def prefetch(self, names: Iterable[str]) -> None:
        """Fetches in one query the tools that are about to be read."""
        if missing := (self.headers.keys() & names) - self._parsed.keys() - self._texts.keys():
            self._texts |= {name: zlib.decompress(packed) for name, packed in self._fetch([*missing]).items()}

    def that_may_take(self, parameter: str) -> list[str]:
        """Returns every tool with this parameter, and some without, by searching the unparsed definitions."""
        self.prefetch(self)
        word = next(iter(re.findall(r"\w+", parameter, re.ASCII)), "").encode()
        word += b'"' if word.decode() == parameter else b""  # a plain name ends a key of the schema
        return [name for name in self if name in self._parsed or word in self._texts[name]]


def unbind(tool: ToolSchema, outputs: int) -> None:
    """Removes from a tool all that the map gave it. Only its first `outputs` outputs come from its schema."""
    contract = tool.metadata.api_contract
    for each in [each for each in contract.consumes if each.is_undocumented]:
        contract.consumes.remove(each)
        del tool.parameters["properties"][each.name]
    for each in contract.consumes:
        each.field, each.confidence, each.other_fields, each.evidence, each.excludes = None, 0.0, [], None, False
    contract.produces = [
        Output(path=each.path, type=each.type) if each.field else each for each in contract.produces[:outputs]
    ]
    contract.nested, tool.metadata.facts, tool.metadata.entities = [], ToolFacts(), {}
