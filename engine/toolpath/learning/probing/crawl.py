"""Samples each read: first those that need no key, then the others with keys from the rows so far."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.client import ProbeClient, is_certain_read
from toolpath.learning.probing.tools import MAX_CALLS, Keys, Places, ProbedTool
from toolpath.query.columns import Row, column_of, present, usual_key
from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.scans import Pages, read_rows
from toolpath.running.scans.replies import read_reply, rows_of
from toolpath_cypher.errors import RunError
from toolpath_ingest.graph.maps.facts import entity_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.model.paths import members_of

_MAX_PAGES = 6  # of one sample
_USUAL_PARENTS = 4  # under which one list is read
_PARENTS_FOR_A_CAP = 8  # while none has shown a second page
_MAX_PARENTS = 25  # where each shows other fields
_ENOUGH_ROWS = 12


@dataclass
class SampledRow:
    """One row of a response, with the keys that fetched it."""

    tool: str
    is_outermost: bool  # in the tool's result
    entity: str
    facts: EntityFacts
    returns: Returns
    data: Any
    parents: Keys

    def values(self, path: str) -> list[Any]:
        return Row(self.data).scalars(column_of(path, self.facts, self.returns))

    def value(self, path: str) -> Any:
        return next(iter(self.values(path)), None)

    def key(self, name: str) -> Any:
        """Returns the row's value for `source/entity.field`: its own, a parent's, or else a foreign key's."""
        if name.startswith(f"{self.entity}."):
            return self.value(name[len(self.entity) + 1 :])
        paths = (path for path, each in self.facts.fields.items() if name in (each.is_ or ()))
        return self.parents[name] if name in self.parents else next(filter(None, map(self.value, paths)), None)

    def keys_at(self, path: str) -> dict[str, Any]:
        """Returns the field's strings and integers by their text, since the key "101" equals 101."""
        cells = Row(self.data).values(column_of(path, self.facts, self.returns))
        values = present([cell for cell in cells if not isinstance(cell, dict)])  # an embedded object is no key
        return {str(value): value for value in values if type(value) in (str, int)}

    def parent_field(self, entity: str) -> str | None:
        """Returns the least nested foreign key that refers to one row of an entity."""
        fields = self.facts.fields.items()
        paths = [path for path, each in fields if "[]" not in path and entity in map(entity_of, each.is_ or ())]
        return min(paths, key=lambda path: path.count("."), default=None)

    def parent(self, entity: str) -> Any:
        return self.value(path) if (path := self.parent_field(entity)) else None

    def keys_for(self, places: Places) -> Keys | None:
        """Returns a key for each parameter, or None if the row lacks one."""
        keys = {}
        for names in places.values():
            name = next((each for each in names if self.key(each) is not None), None)
            if name is None:
                return None
            keys[name] = self.key(name)
        return keys

    @cached_property
    def identity(self) -> str:
        """A fingerprint that is unique within the row's parent."""
        key = [self.value(path) for path in usual_key(self.facts)]
        return fingerprint([*map(str, key)] if key and None not in key else self.data)


@dataclass
class Sample:
    """The pages of one call. `rows` are those of the tool's main `returns`."""

    crawl: "Crawl"
    tool: ProbedTool
    arguments: Json
    keys: Keys
    pages: list[Page] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    rows: list[SampledRow] = field(default_factory=list)
    error: RunError | None = None  # why it is not the whole list

    @property
    def ids(self) -> list[str]:
        return [row.identity for row in self.rows]

    @property
    def is_empty(self) -> bool:
        """Whether it is a list that answered with no rows."""
        if not self.pages or self.rows:
            return False
        return self.tool.is_list or (not self.tool.entity and _has_empty_list(self.pages[0].value))

    @property
    def total(self) -> int | None:
        """The number of rows, as the first page gives it."""
        if not self.rows:
            return None
        tool = self.tool
        return read_reply(tool.schema, tool.paging, tool.returns.at, self.arguments, self.pages[0], None).total

    def vary(self, values: Json, pages: int = _MAX_PAGES) -> "Sample":
        """Returns the same call's sample with other values for some parameters."""
        return self.crawl.read(self.tool, self.tool.with_values(self.arguments, values), self.keys, pages)

    def refetch(self) -> "Sample":
        """Sends the same call again, to tell a fault of the API from a row that was added or deleted meanwhile."""
        return self.crawl.read(self.tool, self.arguments, self.keys, fresh=True)


class Crawl:
    """The samples of all reads. Running it again after a change of the map is cheap, since responses are cached."""

    def __init__(self, apis: list[ProbedSource], client: ProbeClient) -> None:
        self.apis, self.client = {api.name: api for api in apis}, client
        self.samples: dict[str, list[Sample]] = {}
        self.records: dict[str, list[SampledRow]] = defaultdict(list)
        self._populated: dict[str, Keys] = {}  # for a list that was empty under its first parents, one that has rows

    def reads(self, api: ProbedSource | None = None) -> list[ProbedTool]:
        apis = [api] if api else self.apis.values()
        return [tool for each in apis for tool in each.tools.values() if is_certain_read(tool.schema)]

    def run(self) -> None:
        self._sample_all()
        while self._find_populated_parents():
            self._sample_all()

    def _find_populated_parents(self) -> bool:
        """Tries each empty list under other parents, from the far end of theirs. Returns whether one had rows."""
        empty = [samples[0].tool for samples in self.samples.values() if all(each.is_empty for each in samples)]
        untried = [[(tool, keys) for keys in self.parents_for(tool, reverse=True)] for tool in empty]
        known = len(self._populated)
        for tool, keys in filter(None, itertools.chain(*itertools.zip_longest(*untried))):  # the lists take turns
            if tool.name not in self._populated and self.client.has_spare_requests:
                sample = self.fetch(tool, keys, paged=True)
                if sample.pages and not sample.is_empty:
                    self._populated[tool.name] = keys
        return len(self._populated) > known

    def _sample_all(self) -> None:
        self.samples, self.records = {}, defaultdict(list)
        # Each round goes one level down. An entity's own rows give better keys than foreign keys to it, so go first.
        for via_foreign_keys in (False, True):
            while ready := [
                (tool, found)
                for tool in self.reads()
                if tool.name not in self.samples
                and (found := self.parents_for(tool, via_foreign_keys=via_foreign_keys))
            ]:
                for tool, found in [each for each in ready if each[0].is_list] or ready:
                    self._sample(tool, found)

    def parents_for(
        self, tool: ProbedTool, places: Places | None = None, *, via_foreign_keys: bool = False, reverse: bool = False
    ) -> list[Keys]:
        """Returns the sets of keys with which a tool can be called, each from one row, and spread over parents."""
        places = places or tool.required_keys
        if tool.missing_values:
            return []
        if not places:
            return [{}]
        wanted = {entity_of(name) for names in places.values() for name in names}
        rows = [row for entity, rows in self.records.items() if via_foreign_keys or entity in wanted for row in rows]
        rows = rows[::-1] if reverse else rows
        turns: dict[str, Iterator[int]] = defaultdict(itertools.count)
        found: dict[str, Keys] = {}
        for row in sorted(rows, key=lambda row: (row.returns.covers != "all", next(turns[f"{row.tool}{row.parents}"]))):
            if len(found) < _MAX_PARENTS and (keys := row.keys_for(places)):
                found[str(keys)] = keys
        return [*found.values()]

    def read(
        self, tool: ProbedTool, arguments: Json, keys: Keys, pages: int = _MAX_PAGES, fresh: bool = False
    ) -> Sample:
        sample, state = Sample(self, tool, arguments, keys), RunState(calls=[], max_pages=pages)

        def send(schema: ToolSchema, arguments: Json) -> Page:
            sample.pages.append(self.client.send(schema, arguments, fresh=fresh))
            return sample.pages[-1]

        try:
            read_rows(Pages(state, 0, tool.schema, arguments, tool.returns.at, send), lambda _: False)
        except RunError as error:
            sample.error = error
        found = [self._records(tool, tool.returns, page, keys) for page in sample.pages if tool.entity]
        sample.lengths = [len(rows) for rows in found]
        sample.rows = [*{row.identity: row for rows in found for row in rows}.values()]
        return sample

    def answered(self, tool: ProbedTool) -> list[Sample]:
        return [each for each in self.samples.get(tool.name, ()) if each.pages]

    def lists(self, api: ProbedSource) -> Iterator[list[Sample]]:
        """Yields the samples of each list that answered, the longest first."""
        for tool in self.reads(api):
            if tool.is_list and (answered := self.answered(tool)):
                yield sorted(answered, key=lambda each: -len(each.rows))

    def single_reads(self, entity: str) -> list[ProbedTool]:
        """Returns the tools that read one row of an entity by its key."""
        reads = [tool for tool in self.reads() if tool.entity == entity and not tool.missing_values]
        return [
            tool for tool in reads if tool.returns.covers == "one" and not tool.returns.as_ and entity in tool.parents
        ]

    def fetch(self, tool: ProbedTool, keys: Keys, *, paged: bool = False) -> Sample:
        return self.read(tool, tool.calls(keys, paged=paged)[0], keys)

    def read_by_key(self, row: SampledRow) -> list[SampledRow]:
        """Returns a listed row as a read by its key shows it, or nothing."""
        for tool in self.single_reads(row.entity):
            keys = row.keys_for(tool.required_keys)
            if keys and (found := [each for each in self.fetch(tool, keys).rows if each.identity == row.identity]):
                return found
        return []

    def _sample(self, tool: ProbedTool, parents: list[Keys]) -> None:
        samples = self.samples[tool.name] = []
        if (populated := self._populated.get(tool.name)) and populated.keys() == parents[0].keys():
            parents = [populated, *(each for each in parents if each != populated)]
        for keys in parents:
            calls = tool.calls(keys)
            for plain, paged in zip(calls[:MAX_CALLS], tool.calls(keys, paged=True), strict=False):
                sample = self.read(tool, paged, keys)
                if not sample.pages and sample.error and sample.error.code == "rejected":
                    sample = self.read(tool, plain, keys)
                if len(calls) > MAX_CALLS:
                    sample.error = sample.error or RunError("binding", "too_many_calls", "")
                samples.append(sample)
            if _is_enough(tool, samples):
                break
        for sample, returns in itertools.product(samples, tool.facts.returns or ()):
            for page in sample.pages:
                self.records[f"{tool.schema.source}/{returns.entity}"] += self._records(
                    tool, returns, page, sample.keys
                )

    def _records(self, tool: ProbedTool, returns: Returns, page: Page, keys: Keys) -> list[SampledRow]:
        entity = f"{tool.schema.source}/{returns.entity}"
        facts = self.apis[tool.schema.source].entities.get(entity, EntityFacts())
        return [
            SampledRow(tool.name, returns is tool.returns, entity, facts, returns, row, keys)
            for row in rows_of(tool.schema, page.value, returns.at) or ()
            if all(any(each in kinds for each in Row(row).values(path)) for path, kinds in returns.kinds.items())
        ]


def _is_enough(tool: ProbedTool, samples: list[Sample]) -> bool:
    """Returns whether a tool was read under enough parents to show its shape and, for a list, a second page."""
    answered = [each for each in samples if each.pages]
    parents = len({str(each.keys) for each in samples})
    if not answered:
        return parents >= _USUAL_PARENTS
    if not tool.is_list:
        is_declared = tool.schema.metadata.observed is None and bool(tool.entity)
        return is_declared or parents >= _USUAL_PARENTS or not _has_empty_list(answered[-1].pages[0].value)
    if tool.schema.metadata.observed:  # free-form rows may have other members under each parent
        members = [{name for row in each.rows for name in members_of(row.data)} for each in answered if each.rows]
        return parents >= _USUAL_PARENTS and bool(members) and all(each == members[0] for each in members)
    is_long = any(len(each.rows) >= _ENOUGH_ROWS or len(each.rows) > each.lengths[0] for each in answered)
    may_have_a_cap = tool.paging.size and any(each.rows for each in answered)
    return is_long or parents >= (_PARENTS_FOR_A_CAP if may_have_a_cap else _USUAL_PARENTS)


def _has_empty_list(value: Any) -> bool:
    return value == [] or any(map(_has_empty_list, members_of(value).values()))
