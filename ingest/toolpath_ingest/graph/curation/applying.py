"""Applies a map file: checks it against the catalog, and replaces the stated facts of each source in it."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import curate, sync
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.curation.links import ManualLink, checked, facts_of_links, links_in, set_links, stated_links
from toolpath_ingest.graph.curation.showing import facts_in_force
from toolpath_ingest.graph.draft import Draft, share_entities
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.facts import LINKS, Flat, key_of, renamed_path, tool_of, with_tool_names
from toolpath_ingest.graph.maps.file import MapFile
from toolpath_ingest.graph.maps.parameters import titles_of
from toolpath_ingest.graph.maps.resolving import Advisory
from toolpath_ingest.graph.naming import is_tool_name, source_prefix
from toolpath_ingest.graph.rows.scope import changed_members
from toolpath_ingest.graph.stored import StoredSource, source_names
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.model import Finding, ToolSchema
from toolpath_ingest.model.map import FactPath
from toolpath_ingest.text.names import did_you_mean


class FactChange(BaseModel):
    """One fact that a map file or an ingest changes. None means that nothing is known."""

    source: str
    path: list[str]
    before: Any = None
    after: Any = None
    was_stated: bool = False


class MapReport(BaseModel):
    """What applying a map did, or would do. `warnings` name stated facts that do not fit their source."""

    sources: list[str] = []
    changes: list[FactChange] = []
    warnings: list[Finding] = []


def fact_changes(
    source: str, before: Flat, after: Flat, titles: dict[str, str], stated: Container[FactPath] = ()
) -> Iterator[FactChange]:
    """Yields each fact that differs, with tools named by their `titles`."""
    for path in before | after:
        old, new = before.get(path), after.get(path)
        if old != new and key_of(path):
            old, new = (titles.get(str(each), each) if path == ("me",) else each for each in (old, new))
            shown = [*renamed_path(path, titles)]
            yield FactChange(source=source, path=shown, before=old, after=new, was_stated=path in stated)


class MapUpdate:
    """A map file, checked against the catalog. `write` applies it."""

    def __init__(self, graph: Graph, tools: ToolCache, file: MapFile, *, keep_writes: bool = False) -> None:
        self._graph = graph
        self._tools = tools
        file = file.fresh()
        known = source_names(graph, None)
        for source in file.sources.keys() - known:
            file.fault((source,), f"The catalog has no source {source!r}.{did_you_mean(source, known)}")
        self._changes = [_SourceChange(graph, file, source, keep_writes) for source in file.sources if source in known]
        share_entities([each.draft for each in self._changes])
        self._new_names = {new: old for each in self._changes for old, new in each.renames.items()}
        for change in self._changes:
            change.draft.others = {source: {} for source in known} | dict(change.draft.others)
            change.check_facts()
            change.links = list(self._links(change))
        self._check_names()
        file.check()

    def report(self) -> MapReport:
        return MapReport(
            sources=[each.source for each in self._changes],
            changes=[fact for each in self._changes for fact in each.differences()],
            warnings=[finding for each in self._changes for finding in each.draft.stale_facts()],
        )

    def write(self, writer: Writer, embedder: EmbedderOf) -> MapReport:
        report = self.report()
        for change in self._changes:
            if {*change.links} != {*change.former_links}:
                set_links(writer, change.source, change.links)
        if self._new_names:
            curate.rename(writer, names={old: new for new, old in self._new_names.items()})
        drafts = [each.renamed(writer) if each.renames else each.draft for each in self._changes]
        report.warnings += rewrite(writer, embedder, *drafts)
        return report

    def _links(self, change: "_SourceChange") -> Iterator[ManualLink]:
        for path, link in links_in(change.link_facts):
            if link in change.former_links:  # even if it no longer fits
                yield link
                continue
            try:
                consumer = change.tool(link.consumer)
                producer = change.name_of(link.producer) or self._new_names.get(link.producer, link.producer)
                tool = change.tool(producer) if producer in change.draft.tools else self._foreign_tool(producer)
                yield checked(link, tool, consumer, is_flow=path[2] == "from")
            except InputError as error:
                change.fault(path, str(error))

    def _foreign_tool(self, key: str) -> ToolSchema:
        try:
            return self._tools.one(self._graph, key)
        except NotFoundError as error:
            names = (name for each in self._changes for name in each.draft.tools)
            raise NotFoundError(f"{error}{did_you_mean(key, names)}") from None

    def _check_names(self) -> None:
        renames = [(change, old, new) for change in self._changes for old, new in change.renames.items()]
        holders = curate.name_holders(self._graph, names=[new for _, _, new in renames]) if renames else []
        leaving = {old for _, old, _ in renames}
        for change, old, new in renames:
            rivals = [row for row in holders if row["name"] == new and row["holder"] != old]
            others = [row["holder"] for row in rivals if row["is_first"] or row["holder"] not in leaving]
            others += [other for _, other, same in renames if same == new and other != old]
            path, head = ("tools", old, "name"), change.draft.tools.headers.get(old)
            if not is_tool_name(new):
                change.fault(path, f"{new[:200]!r} is no tool name, which has up to 64 letters, digits, _ and -.")
            elif others:
                change.fault(path, f"The name {new!r} belongs to the tool {others[0]}.")
            elif head and head.kind == "plan":
                change.fault(path, f"{old} is a saved plan. Save it under the new name instead.")


class _SourceChange:
    """One source's part of a file. Tools keep their current names until the file is applied."""

    def __init__(self, graph: Graph, file: MapFile, source: str, keep_writes: bool) -> None:
        self.source = source
        self._file = file
        self._before = before = Draft.lazy(graph, source)
        self._stored = stored = before.stored
        self.former_links, self.links = stated_links(graph, source), list[ManualLink]()
        self._tools_by_key = self._index_tools(sync.former_names(graph, source=source))
        self._file_keys: dict[str, str] = {}  # the key by which the file names each tool
        facts = self._by_stored_names(file.sources[source])
        self.link_facts = {path: value for path, value in facts.items() if key_of(path) in LINKS}
        stated = {path: value for path, value in facts.items() if path not in self.link_facts}
        for path, value in stored.layers.stated.items() if keep_writes else ():
            if key_of(path) == "effect" and value != "read":
                stated.setdefault(path, value)
        wanted = {row["name"]: stated.get(("tools", row["name"], "name"), row["first_name"]) for row in stored.tools}
        self.renames = {old: new for old, new in wanted.items() if old != new}
        self.draft = before.with_stated(graph, stated)

    def name_of(self, key: str) -> str | None:
        names = self._tools_by_key.get(key, [])
        if len(names) > 1:
            raise InputError(f"{key!r} could be any of {', '.join(names[:8])}. Use the tool's name.")
        return names[0] if names else None

    def tool(self, name: str) -> ToolSchema:
        if name not in self.draft.tools:
            raise InputError(f"{self.source} has no tool {name!r} any more.")
        return self.draft.tools[name].model_copy(update={"name": name})

    def fault(self, path: FactPath, message: str) -> None:
        written = ("tools", self._file_keys.get(path[1], path[1]), *path[2:]) if path[0] == "tools" else path
        self._file.fault((self.source, *written), message)

    def check_facts(self) -> None:
        """Reports the facts that do not fit. One that was already stored and stale may stay in the file."""
        former, stated = self._stored.layers.stated, self.draft.stored.layers.stated
        for path, message in self.draft.faults.items():
            is_kept = former.get(path) == stated.get(path) and path in self._before.faults
            if path in stated and not is_kept and not isinstance(message, Advisory):
                self.fault(path, message)

    def differences(self) -> Iterator[FactChange]:
        members = changed_members(self._before.merged, self.draft.merged)
        before, after = (
            facts_in_force(draft, with_defaults=True, members=members) | facts_of_links(links)
            for draft, links in ((self._before, self.former_links), (self.draft, self.links))
        )
        stated = {path for path in before if key_of(path) in LINKS or self._before.merged.evidence_of(path) == "stated"}
        return fact_changes(self.source, before, after, titles_of(self.draft.tools.headers), stated)

    def renamed(self, graph: Graph) -> Draft:
        """Returns the draft to write once the graph has the new names."""
        stored = StoredSource.named(graph, self.source)
        draft = Draft.of(graph, replace(stored, layers=self.draft.stored.layers.renamed(self.renames)))
        draft.others = self.draft.others
        return draft

    def _index_tools(self, former_names: dict[str, str]) -> dict[str, list[str]]:
        """Returns the tools that each key may mean. A name beats an operation, and a current tool a retired one."""
        prefix = source_prefix(self.source)
        meanings = {row["first_name"].removeprefix(prefix): [row["name"]] for row in self._stored.present}
        meanings |= {former: [name] for former, name in former_names.items()}
        for retired in (True, False):
            operations: dict[str, list[str]] = {}
            for row in self._stored.tools:
                if row["retired"] == retired:
                    for key in (row["operation"], f"{self.source}/{row['operation']}"):
                        operations.setdefault(key, []).append(row["name"])
            meanings |= operations
        return meanings | {row["name"]: [row["name"]] for row in self._stored.tools}

    def _by_stored_names(self, facts: Flat) -> Flat:
        names: dict[str, str] = {}
        keys = {path[:2]: key for path, value in facts.items() if (key := tool_of(path, value)) is not None}
        for path, key in sorted(keys.items(), key=lambda each: each[0] == ("me",)):  # `me` may be a new name
            try:
                name = self.name_of(key) or (key if key in self._stored.layers.tool_names() else None)
                if name is None:
                    raise InputError(f"{self.source} has no tool {key[:200]!r}.{did_you_mean(key, self._tools_by_key)}")
                if path != ("me",) and self._file_keys.setdefault(name, key) != key:
                    raise InputError(f"{key!r} and {self._file_keys[name]!r} are one tool. Put its facts in one place.")
                names[key] = name
                if new := facts.get((*path, "name")):
                    self._tools_by_key.setdefault(new, [name])
            except InputError as error:
                self._file.fault((self.source, *path), str(error))
        kept = {None, *names}
        return with_tool_names({path: value for path, value in facts.items() if tool_of(path, value) in kept}, names)
