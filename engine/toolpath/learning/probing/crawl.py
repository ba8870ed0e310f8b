"""Samples each read: first those that need no key, then the others with keys from the rows so far."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.client import ProbeClient, is_certain_read
from toolpath.query.columns import Row, column_of, present, usual_key
from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.scans import Pages, read_rows
from toolpath.running.scans.replies import read_reply, rows_of
from toolpath_cypher.errors import RunError
from toolpath_ingest.graph.maps.facts import entity_of
from toolpath_ingest.inference.places import Argument, arguments_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import EntityFacts, Paging, ParameterFacts, Returns
from toolpath_ingest.model.paths import members_of, with_value
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.secrets import SECRET_WORDS
from toolpath_ingest.text.verbs import ACTION_OF, READ_ACTIONS
from toolpath_ingest.text.words import singular

Keys = dict[str, Any]  # values by `source/entity.field`
Places = dict[str, list[str]]  # the keys that each parameter accepts

_MAX_PAGES = 6  # of one sample
_USUAL_PARENTS = 4  # under which one list is read
_PARENTS_FOR_A_CAP = 8  # while none has shown a second page
_MAX_PARENTS = 25  # where each shows other fields
_MAX_CALLS = 6  # for the values that together lift a list's default filters
_ENOUGH_ROWS = 12
_DISPLAY_PREFIXES = ("include", "show", "with", "is", "has", "only")
_USUAL_SIZE = 100  # asked for where no largest size is known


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
    tool: ToolSchema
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
        return is_list(self.tool) or (main_returns(self.tool) is None and _has_empty_list(self.pages[0].value))

    @property
    def total(self) -> int | None:
        """The number of rows, as the first page gives it."""
        paging, returns = self.tool.metadata.facts.paging or Paging(), main_returns(self.tool)
        if not (returns and self.rows):
            return None
        return read_reply(self.tool, paging, returns.at, self.arguments, self.pages[0], None).total

    def vary(self, values: Json, pages: int = _MAX_PAGES) -> "Sample":
        """Returns the same call's sample with other values for some parameters."""
        return self.crawl.read(self.tool, with_values(self.tool, self.arguments, values), self.keys, pages)

    def refetch(self) -> "Sample":
        """Sends the same call again, to tell a fault of the API from a row that was added or deleted meanwhile."""
        return self.crawl.read(self.tool, self.arguments, self.keys, fresh=True)


def main_returns(tool: ToolSchema) -> Returns | None:
    """Returns the `returns` entry of a tool's outermost rows."""
    return min(tool.metadata.facts.returns or (), key=lambda each: each.at.count("[]"), default=None)


def is_list(tool: ToolSchema) -> bool:
    returns = main_returns(tool)
    return returns is not None and "[]" in returns.at


def fully_listed_entity(tool: ToolSchema) -> str | None:
    """Returns the entity whose rows a tool claims to list in full under its keys, if any."""
    rows = main_returns(tool)
    is_whole = rows is not None and "[]" in rows.at and rows.covers == "all" and not (rows.as_ or rows.own)
    return f"{tool.source}/{rows.entity}" if rows and is_whole else None


def with_values(tool: ToolSchema, arguments: Json, values: Json) -> Json:
    """Returns the arguments with these values set. A single value for a list parameter is wrapped in a list."""
    for place, value in values.items():
        takes_list = (at_path(tool.parameters, place) or {}).get("type") == "array" and not isinstance(value, list)
        arguments = with_value(arguments, place, [value] if takes_list else value, tool.parameters)
    return arguments


def required_keys(tool: ToolSchema) -> Places:
    """Returns the keys that each required parameter accepts."""
    required = {each.place for each in arguments_of(tool) if each.is_required}
    return {
        place: facts.is_
        for place, facts in tool.metadata.facts.parameters.items()
        if facts.is_ and (place in required or facts.required) and facts.widest is None and facts.value is None
    }


def parents_of(tool: ToolSchema) -> list[str]:
    return [entity_of(names[0]) for names in required_keys(tool).values()]


def is_harmless(argument: Argument) -> bool:
    """Returns whether a probe may set a parameter. `mark_read` could write, and `show_secrets` could leak."""
    actions = {*map(ACTION_OF.get, argument.words)} - {None, *READ_ACTIONS}
    only_shows = not actions or argument.words[0] in _DISPLAY_PREFIXES
    return only_shows and SECRET_WORDS.isdisjoint(map(singular, argument.words))


def is_flag(argument: Argument) -> bool:
    return argument.type == "boolean" and is_harmless(argument)


def missing_values(tool: ToolSchema) -> list[str]:
    """Returns the required parameters for which a probe has no value."""
    return [place for place, values in _fixed_values(tool).items() if values == [None]]


class Crawl:
    """The samples of all reads. Running it again after a change of the map is cheap, since responses are cached."""

    def __init__(self, apis: list[ProbedSource], client: ProbeClient) -> None:
        self.apis, self.client = {api.name: api for api in apis}, client
        self.samples: dict[str, list[Sample]] = {}
        self.records: dict[str, list[SampledRow]] = defaultdict(list)
        self._populated: dict[str, Keys] = {}  # for a list that was empty under its first parents, one that has rows

    def reads(self, api: ProbedSource | None = None) -> list[ToolSchema]:
        apis = [api] if api else self.apis.values()
        return [tool for each in apis for tool in each.tools.values() if is_certain_read(tool)]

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
                for tool, found in [each for each in ready if is_list(each[0])] or ready:
                    self._sample(tool, found)

    def parents_for(
        self, tool: ToolSchema, places: Places | None = None, *, via_foreign_keys: bool = False, reverse: bool = False
    ) -> list[Keys]:
        """Returns the sets of keys with which a tool can be called, each from one row, and spread over parents."""
        places = places or required_keys(tool)
        if missing_values(tool):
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

    def calls(self, tool: ToolSchema, keys: Keys, *, paged: bool = False) -> list[Json]:
        """Returns the arguments that together read every row under these keys. `paged` asks for large pages."""
        settings, paging = _fixed_values(tool), tool.metadata.facts.paging
        if paged and paging and paging.size and (is_list(tool) or not main_returns(tool)):
            settings[paging.size] = [paging.max or _USUAL_SIZE]
        for place, names in required_keys(tool).items():
            value, form = next(keys[name] for name in names if name in keys), tool.metadata.facts.parameters[place].form
            is_text = (at_path(tool.parameters, place) or {}).get("type") == "string"
            settings[place] = [(form or "{}").replace("{}", str(value)) if form or is_text else value]
        choices = itertools.islice(itertools.product(*settings.values()), _MAX_CALLS + 1)
        return [with_values(tool, {}, dict(zip(settings, each, strict=True))) for each in choices]

    def read(
        self, tool: ToolSchema, arguments: Json, keys: Keys, pages: int = _MAX_PAGES, *, fresh: bool = False
    ) -> Sample:
        sample, returns = Sample(self, tool, arguments, keys), main_returns(tool)

        def send(_: ToolSchema, arguments: Json) -> Page:
            sample.pages.append(self.client.send(tool, arguments, fresh=fresh))
            return sample.pages[-1]

        try:
            at = returns.at if returns else ""
            read_rows(Pages(RunState(calls=[], max_pages=pages), 0, tool, arguments, at, send), lambda _: False)
        except RunError as error:
            sample.error = error
        if returns:
            found = [self._records(tool, returns, page, keys) for page in sample.pages]
            sample.lengths = [len(rows) for rows in found]
            sample.rows = [*{row.identity: row for rows in found for row in rows}.values()]
        return sample

    def lists(self, api: ProbedSource) -> Iterator[list[Sample]]:
        """Yields the samples of each list that answered, the longest first."""
        for tool in filter(is_list, self.reads(api)):
            if answered := [each for each in self.samples.get(tool.name, ()) if each.pages]:
                yield sorted(answered, key=lambda each: -len(each.rows))

    def single_reads(self, entity: str) -> list[ToolSchema]:
        """Returns the tools that read one row of an entity by its key."""
        return [
            tool
            for tool in self.reads()
            if (rows := main_returns(tool)) and rows.covers == "one" and f"{tool.source}/{rows.entity}" == entity
            if not (rows.as_ or missing_values(tool))
            if any(names[0].startswith(f"{entity}.") for names in required_keys(tool).values())
        ]

    def fetch(self, tool: ToolSchema, keys: Keys, *, paged: bool = False) -> Sample:
        return self.read(tool, self.calls(tool, keys, paged=paged)[0], keys)

    def read_by_key(self, row: SampledRow) -> list[SampledRow]:
        """Returns a listed row as a read by its key shows it, or nothing."""
        for tool in self.single_reads(row.entity):
            keys = row.keys_for(required_keys(tool))
            if keys and (found := [each for each in self.fetch(tool, keys).rows if each.identity == row.identity]):
                return found
        return []

    def _sample(self, tool: ToolSchema, parents: list[Keys]) -> None:
        samples = self.samples[tool.name] = []
        if (populated := self._populated.get(tool.name)) and populated.keys() == parents[0].keys():
            parents = [populated, *(each for each in parents if each != populated)]
        for keys in parents:
            calls = self.calls(tool, keys)
            for plain, paged in zip(calls[:_MAX_CALLS], self.calls(tool, keys, paged=True), strict=False):
                sample = self.read(tool, paged, keys)
                if not sample.pages and sample.error and sample.error.code == "rejected":
                    sample = self.read(tool, plain, keys)
                if len(calls) > _MAX_CALLS:
                    sample.error = sample.error or RunError("binding", "too_many_calls", "")
                samples.append(sample)
            if _is_enough(tool, samples):
                break
        for sample, returns in itertools.product(samples, tool.metadata.facts.returns or ()):
            for page in sample.pages:
                self.records[f"{tool.source}/{returns.entity}"] += self._records(tool, returns, page, sample.keys)

    def _records(self, tool: ToolSchema, returns: Returns, page: Page, keys: Keys) -> list[SampledRow]:
        entity = f"{tool.source}/{returns.entity}"
        facts = self.apis[tool.source].entities.get(entity, EntityFacts())
        return [
            SampledRow(tool.name, returns is main_returns(tool), entity, facts, returns, row, keys)
            for row in rows_of(tool, page.value, returns.at) or ()
            if all(any(each in kinds for each in Row(row).values(path)) for path, kinds in returns.kinds.items())
        ]


def _is_enough(tool: ToolSchema, samples: list[Sample]) -> bool:
    """Returns whether a tool was read under enough parents to show its shape and, for a list, a second page."""
    answered = [each for each in samples if each.pages]
    parents = len({str(each.keys) for each in samples})
    if not answered:
        return parents >= _USUAL_PARENTS
    if not is_list(tool):
        is_declared = tool.metadata.observed is None and main_returns(tool) is not None
        return is_declared or parents >= _USUAL_PARENTS or not _has_empty_list(answered[-1].pages[0].value)
    if tool.metadata.observed:  # free-form rows may have other members under each parent
        members = [{name for row in each.rows for name in members_of(row.data)} for each in answered if each.rows]
        return parents >= _USUAL_PARENTS and bool(members) and all(each == members[0] for each in members)
    is_long = any(len(each.rows) >= _ENOUGH_ROWS or len(each.rows) > each.lengths[0] for each in answered)
    may_have_a_cap = (paging := tool.metadata.facts.paging) and paging.size and any(each.rows for each in answered)
    return is_long or parents >= (_PARENTS_FOR_A_CAP if may_have_a_cap else _USUAL_PARENTS)


def _has_empty_list(value: Any) -> bool:
    return value == [] or any(map(_has_empty_list, members_of(value).values()))


def _fixed_values(tool: ToolSchema) -> dict[str, list[Any]]:
    """Returns the values to send for each parameter that is not a required key. None marks an unknown one."""
    facts, keys, returns = tool.metadata.facts, required_keys(tool), main_returns(tool)
    paged = {facts.paging.parameter: facts.paging.first, facts.paging.size: _USUAL_SIZE} if facts.paging else {}
    properties, required = tool.parameters["properties"], tool.parameters.get("required", ())
    settings: dict[str, list[Any]] = {name: [{}] for name in required if properties.get(name, {}).get("properties")}
    for each in arguments_of(tool):
        known = facts.parameters.get(each.place, ParameterFacts())
        if known.widest is not None:
            settings[each.place] = known.widest if isinstance(known.widest, list) else [known.widest]
        elif known.value is not None and not str(known.value).startswith("$"):
            settings[each.place] = [known.value]
        elif (each.is_required or known.required) and each.place not in keys:
            offered = (paged.get(each.place), each.schema.get("default"), *each.choices[:1])
            settings[each.place] = [next((value for value in offered if value is not None), None)]
    return settings | {place: [value] for place, value in ((returns and returns.given) or {}).items()}
