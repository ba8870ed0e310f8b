"""One source's tools. Those that come from the graph are fetched and parsed only when something reads them."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from toolpath_ingest.model import ToolSchema

Kind = Literal["http", "plan", "function"]


class Head(NamedTuple):
    """What is known of a tool without its definition. `resource` is the inferred one, before any merge."""

    document: str
    operation: str
    resource: str
    kind: Kind

    @classmethod
    def of(cls, tool: ToolSchema) -> "Head":
        kind: Kind = "plan" if tool.metadata.workflow else "http" if tool.metadata.openapi else "function"
        return cls(tool.document, tool.operation, tool.metadata.ai_metadata.resource, kind)


class Tools(Mapping[str, ToolSchema]):
    """By stored name, in the document's order. `fetch` gives packed definitions, and `prepare` sees each new tool."""

    def __init__(
        self,
        heads: dict[str, Head],
        fetch: Callable[[list[str]], dict[str, bytes]],
        prepare: Callable[[str, ToolSchema], None],
    ) -> None:
        self.heads = heads
        self._fetch = fetch
        self._prepare = prepare
        self._texts: dict[str, bytes] = {}
        self._parsed: dict[str, ToolSchema] = {}

    @classmethod
    def of(cls, parsed: dict[str, ToolSchema]) -> "Tools":
        tools = cls({name: Head.of(tool) for name, tool in parsed.items()}, lambda _: {}, lambda *_: None)
        tools._parsed = parsed
        return tools

    def __getitem__(self, name: str) -> ToolSchema:
        if name not in self._parsed:
            self.prefetch([name])
            self._parsed[name] = ToolSchema.model_validate_json(self._texts.pop(name))
            self._prepare(name, self._parsed[name])
        return self._parsed[name]

    def __contains__(self, name: object) -> bool:
        return name in self.heads

    def __iter__(self) -> Iterator[str]:
        return iter(self.heads)

    def __len__(self) -> int:
        return len(self.heads)

    def prefetch(self, names: Iterable[str]) -> None:
        """Fetch in one query the tools that are about to be read."""
        if missing := (self.heads.keys() & names) - self._parsed.keys() - self._texts.keys():
            self._texts |= {name: zlib.decompress(packed) for name, packed in self._fetch([*missing]).items()}

    def that_may_take(self, parameter: str) -> list[str]:
        """Every tool with this parameter, and some without. It searches the definitions' text, and parses none."""
        self.prefetch(self)
        word = next(iter(re.findall(r"\w+", parameter, re.ASCII)), "").encode()
        return [name for name in self if name in self._parsed or word in self._texts[name]]
