"""Learns the shapes of responses, and tests where their rows are, which fields they omit, and how they write times."""

import contextlib
from collections.abc import Iterator
from typing import Any

from toolpath.learning.observing.shapes import add_shape, described_words, shape_of, vocabulary_of
from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.crawl import Crawl, Sample
from toolpath.learning.probing.tools import is_flag
from toolpath.query.ordering import DAY, moment
from toolpath.running.scans.replies import rows_of
from toolpath_cypher.errors import LimitError
from toolpath_ingest.graph.maps.facts import is_lacking, key_fields, name_fields
from toolpath_ingest.jsonschema.data_keys import People
from toolpath_ingest.model.paths import join, members_of
from toolpath_ingest.model.schema import at_path, leaves
from toolpath_ingest.text.secrets import SECRET_WORDS
from toolpath_ingest.text.words import nouns

_EMPTY: tuple[Any, ...] = (None, "", [], {})
_EPOCH_RANGES = {"s": (1e8, 1e10), "ms": (1e11, 1e13)}


def learn_shapes(crawl: Crawl, api: ProbedSource, people: People) -> list[str]:
    """Observes each response, and returns the tools whose results had new paths."""
    learned, vocabulary = [], vocabulary_of(api.draft.tools.values())
    for tool in crawl.reads(api):
        moved = api.findings.get(("tools", tool.name, "returns"))
        at = moved.after[0]["at"] if moved and moved.after and moved.outcome != "confirmed" else ""
        if at_path(tool.schema.output_schema, at) is None:
            continue  # its rows would seem to be in two places
        known, words = api.observed.shapes.get(tool.name), vocabulary | described_words(tool.schema)
        with contextlib.suppress(LimitError):
            for sample in crawl.answered(tool):
                for page in sample.pages:
                    if shape := shape_of(page.value, sample.arguments, words, people):
                        add_shape(api.observed, tool.schema, shape)
        learned += [tool.name] * (api.observed.shapes.get(tool.name) != known)
    return learned


def check_envelopes(crawl: Crawl, api: ProbedSource) -> None:
    """Corrects `at` if the rows are not where the map says, and one other path has their fields."""
    for tool in crawl.reads(api):
        returns, samples = tool.returns, crawl.answered(tool)
        if not (tool.entity and samples):
            continue
        declared = (at_path(tool.schema.declared_output, returns.at) or {}).get("properties", {}).keys()
        members = declared or {path.partition(".")[0] for path in api.entities[tool.entity].fields}
        found = [rows_of(tool.schema, each.pages[0].value, returns.at) for each in samples if each.pages[0].value]
        rows = [row for each in found for row in each or ()]
        if any(members & members_of(row).keys() for row in rows):
            api.confirm_row_paths(tool.name, len(rows))
            continue
        places = {place for each in samples for place in _paths_with(each, {*members})}
        places = {place for place in places if place.count("[]") == returns.at.count("[]")}
        if len(places) == 1 and (declared or api.is_stated(("tools", tool.name, "returns"))):
            reason = f"The rows are at `{min(places)}`, and not at `{returns.at}`."
            api.change_returns(tool.name, returns.at, len(samples), reason, at=min(places))
        elif None in found:
            api.untested(("tools", tool.name, "returns"), f"Its response has no rows at `{returns.at}`.")


def check_times(crawl: Crawl, api: ProbedSource) -> None:
    """Finds the strings that are times, and the unit of each numeric time. A shape shows neither."""
    for entity, facts in api.entities.items():
        for field, known in facts.fields.items():
            path = ("entities", entity.rpartition("/")[2], "fields", field)
            values = [value for row in crawl.records.get(entity, ()) for value in row.values(field) if value]
            if values and known.type == "string" and all(DAY.match(str(each)) and moment(each) for each in values):
                if not api.is_stated((*path, "type")):
                    api.record((*path, "type"), "time", len(values), "Its values are times.")
            elif values and known.type == "time" and all(type(each) in (int, float) for each in values):
                for unit, (least, most) in _EPOCH_RANGES.items():
                    if all(least < each < most for each in values):
                        api.record((*path, "unit"), unit, len(values), f"Its values count {unit} since 1970.")


def check_names(crawl: Crawl, api: ProbedSource) -> None:
    """Adds a name field if only the single read has the name (`main.orders`) and the list has a part (`orders`)."""
    for base, *_ in crawl.lists(api):
        if len(base.rows) < 2 or not base.tool.is_full_list:
            continue
        first, last = base.rows[0], base.rows[-1]
        names = name_fields(first.facts)
        if not names or not all(is_lacking(first.returns.lacks, each) for each in names):
            continue
        pairs = [(row, str(each.value(names[0]))) for row in (first, last) for each in crawl.read_by_key(row)]
        parts = [
            path
            for path, facts in first.facts.fields.items()
            if facts.type == "string" and not facts.is_ and path not in key_fields(first.facts)
            if len(pairs) == 2 and first.value(path) != last.value(path)
            if all(row.value(path) and str(row.value(path)) in name for row, name in pairs)
        ]
        if parts and not api.is_stated(fact := ("entities", first.returns.entity, "name")):
            reason = f"The `{parts[0]}` that {base.tool.name} shows is part of its `{names[0]}`."
            api.record(fact, [parts[0], *(first.facts.name or ())], 2, reason)


def check_omissions(crawl: Crawl, api: ProbedSource) -> None:
    """Finds the fields that a list leaves empty and the single read shows. A predicate on one would match nothing."""
    fillers: dict[str, str] = {}  # each flag that filled them in, with a list that showed it
    for base, *_ in sorted(crawl.lists(api), key=lambda samples: not samples[0].rows):
        name, returns = base.tool.name, base.tool.returns
        plain = [each for each in base.tool.arguments if each.place not in base.tool.facts.parameters]
        flags, given = [each.place for each in plain if is_flag(each) and not each.default], returns.given or {}
        if not SECRET_WORDS.isdisjoint(nouns(returns.entity)):
            flags = []  # in full, each row would show its secret
        if not base.rows and (flag := next((each for each in flags if each in fillers), None)):
            reason = f"It has no rows to tell, and those of {fillers[flag]} lack fields without `{flag}`."
            api.change_returns(name, returns.at, 0, reason, given=given | {flag: True})
        elif _omitted(crawl, base, base) and (lacks := _omitted(crawl, base, base.refetch())):
            reason = f"Its rows lack {', '.join(lacks)}, which the single read shows."
            for flag in flags:
                fuller = base.vary(given | {flag: True}) if lacks else base
                if fuller.ids == base.ids and {*(left := _omitted(crawl, base, fuller))} < {*lacks}:
                    lacks, given, fillers[flag] = left, given | {flag: True}, name
            lacks = [*(returns.lacks or ()), *lacks]
            api.change_returns(name, returns.at, len(base.rows), reason, lacks=lacks or None, given=given or None)


def _omitted(crawl: Crawl, base: Sample, sample: Sample) -> list[str]:
    """Returns the fields that a sample's rows omit, and that single reads of the first and last row of `base` show."""
    if not sample.rows or (returns := sample.rows[0].returns).covers == "some":
        return []
    known = [*(returns.lacks or ()), *(returns.fields or ())]
    fields = [path for path in sample.rows[0].facts.fields if not is_lacking(known, path)]
    unseen = [path for path in fields if not any(row.values(path) for row in sample.rows)]
    full = [each.data for row in (base.rows[0], base.rows[-1]) for each in crawl.read_by_key(row)] if unseen else []
    paths = {path for each in full for path in _left_out([row.data for row in sample.rows], each)}
    return sorted(path for path in paths if any(is_lacking([path], field) for field in unseen))


def _left_out(listed: list[Any], full: Any, path: str = "") -> Iterator[str]:
    """Yields the outermost members of a full row that the listed rows lack or leave empty."""
    for name, value in members_of(full).items():
        shown = [members_of(row)[name] for row in listed if name in members_of(row)]
        if not shown or (value not in _EMPTY and all(each in _EMPTY for each in shown)):
            yield join(path, name)
        else:
            yield from _left_out(shown, value, join(path, name))


def _paths_with(sample: Sample, members: set[str]) -> list[str]:
    """Returns the paths of the objects in a response that have most of these members."""
    found: dict[str, set[str]] = {}
    vocabulary = described_words(sample.tool.schema) | vocabulary_of([sample.tool.schema])
    for path, _ in leaves(shape_of(sample.pages[0].value, sample.arguments, vocabulary) or {}):
        parts = path.split(".")
        for depth, name in enumerate(parts):
            found.setdefault(".".join(parts[:depth]), set()).add(name.removesuffix("[]"))
    return [place for place, names in found.items() if 2 * len(names & members) > len(members)]
