"""What replies look like: their shapes, where their rows really are, and how they write times."""

import contextlib

from toolpath.learning.probing.api import Api
from toolpath.learning.probing.crawl import Crawl, Sample, main_returns
from toolpath.query.ordering import DAY, moment
from toolpath.running.scans.replies import rows_of
from toolpath_cypher.errors import LimitError
from toolpath_ingest.graph.observing import add_shape, nouns_of, shape_of
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.schema import at_path, leaves

_RECENT = {"s": (1e8, 1e10), "ms": (1e11, 1e13)}


def learn_shapes(crawl: Crawl, api: Api) -> list[str]:
    """Observe each reply. Returns the tools whose results showed paths that were not known."""
    learned = []
    for tool in crawl.reads(api):
        moved = api.findings.get(("tools", tool.name, "returns"))
        if moved and moved.outcome != "confirmed" and at_path(tool.output_schema, moved.after[0]["at"]) is None:
            continue  # its rows would seem to be in two places
        known, nouns = api.observed.shapes.get(tool.name), nouns_of(tool)
        with contextlib.suppress(LimitError):
            for sample in crawl.samples.get(tool.name, ()):
                for page in sample.pages:
                    if shape := shape_of(page.value, sample.arguments, nouns):
                        add_shape(api.observed, tool, shape)
        learned += [tool.name] * (api.observed.shapes.get(tool.name) != known)
    return learned


def check_envelopes(crawl: Crawl, api: Api) -> None:
    """Rows that are not where the document says are at the one place of the reply that has their members."""
    for tool in crawl.reads(api):
        returns, samples = main_returns(tool), [each for each in crawl.samples.get(tool.name, ()) if each.pages]
        if returns is None or not samples:
            continue
        declared = (at_path(tool.declared_output, returns.at) or {}).get("properties", {}).keys()
        members = declared or {path.partition(".")[0] for path in api.entities[f"{api.name}/{returns.entity}"].fields}
        rows = [row for each in samples for row in rows_of(tool, each.pages[0].value, returns.at) or ()]
        if any(members & members_of(row).keys() for row in rows):
            api.confirm_places(tool.name, len(rows))
            continue
        places = {place for each in samples for place in _places_with(each, {*members})}
        places = {place for place in places if place.count("[]") == returns.at.count("[]")}
        if len(places) == 1 and (declared or api.is_stated(("tools", tool.name, "returns"))):
            reason = f"The rows are at `{min(places)}`, and not at `{returns.at}`."
            api.change_returns(tool.name, returns.at, len(samples), reason, at=min(places))


def check_times(crawl: Crawl, api: Api) -> None:
    """A shape does not say that a text is a time, nor whether a time counts seconds."""
    for entity, facts in api.entities.items():
        for field, known in facts.fields.items():
            path = ("entities", entity.rpartition("/")[2], "fields", field)
            values = [value for row in crawl.records.get(entity, ()) for value in row.values(field) if value]
            if values and known.type == "string" and all(DAY.match(str(each)) and moment(each) for each in values):
                if not api.is_stated((*path, "type")):
                    api.settle((*path, "type"), "time", len(values), "Its values are times.")
            elif values and known.type == "time" and all(type(each) in (int, float) for each in values):
                for unit, (least, most) in _RECENT.items():
                    if all(least < each < most for each in values):
                        api.settle((*path, "unit"), unit, len(values), f"Its values count {unit} since 1970.")


def _places_with(sample: Sample, members: set[str]) -> list[str]:
    """The paths of the objects in a reply that have most of these members."""
    found: dict[str, set[str]] = {}
    for path, _ in leaves(shape_of(sample.pages[0].value, sample.arguments, nouns_of(sample.tool)) or {}):
        parts = path.split(".")
        for depth, name in enumerate(parts):
            found.setdefault(".".join(parts[:depth]), set()).add(name.removesuffix("[]"))
    return [place for place, names in found.items() if 2 * len(names & members) > len(members)]
