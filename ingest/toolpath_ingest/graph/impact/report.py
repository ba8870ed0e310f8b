"""Sets a new reading of a source against the stored one, and gathers what differs and what rests on it."""

from functools import partial

from pydantic import BaseModel, computed_field

from toolpath_cypher.queries import curate
from toolpath_cypher.store import Graph, Store
from toolpath_ingest.graph.draft import Difference, Draft
from toolpath_ingest.graph.impact.changes import Change, changes_between
from toolpath_ingest.graph.impact.dependents import (
    Broken,
    Stranded,
    Touched,
    lessons_broken_by,
    links_broken_by,
    stranded_by,
)
from toolpath_ingest.graph.ingesting import named
from toolpath_ingest.graph.saved_plans import plans_broken_by
from toolpath_ingest.graph.stored import Stored
from toolpath_ingest.graph.sync import report_of
from toolpath_ingest.graph.workflows import bound
from toolpath_ingest.model import Effect, Finding, ToolSchema
from toolpath_ingest.model.workflow import BrokenPlan
from toolpath_ingest.readers.sources import Source


class Impact(BaseModel):
    """What an ingest would do, and `breaks` says whether anything breaks by it.

    Of the `changed` tools the source says something else. The `relinked` would only get other edges.
    """

    sources: list[str] = []
    added: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    relinked: list[str] = []
    unchanged: int = 0
    breaking: list[Change] = []
    compatible: list[Change] = []
    stranded: list[Stranded] = []
    broken_plans: list[BrokenPlan] = []
    broken_links: list[Broken] = []
    broken_lessons: list[Broken] = []
    warnings: list[Finding] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def breaks(self) -> bool:
        return bool(self.breaking or self.stranded or self.broken_plans or self.broken_links or self.broken_lessons)

    def __add__(self, other: "Impact") -> "Impact":
        return Impact(**{name: value + getattr(other, name) for name, value in self})


def impact_of(store: Store, sources: list[Source], name: str | None) -> Impact:
    """Each source is set against the catalog as it is."""
    impact = Impact()
    for source, own_name in named(sources, name):
        impact += store.read(partial(_of_source, source=source, name=own_name))
    return impact


def _of_source(graph: Graph, source: Source, name: str | None) -> Impact:
    if source.unbound:
        source = bound(graph, source)
    stored = Stored.continued_by(graph, source, name)
    draft = Draft.of(graph, stored, source, infers=True)
    difference = Difference(draft, stored)
    formers = difference.formers(graph)
    report = report_of(difference, formers)
    impact = Impact(**report.model_dump(include={"sources", "added", "removed", "relinked", "unchanged", "warnings"}))
    if stored.was_read_from(source):  # only Toolpath has changed, and a gate must not blame the API
        impact.relinked = report.changed
    relinked = set(impact.relinked)
    impact.changed = [each for each in report.changed if each not in relinked]
    if not impact.changed and not impact.removed:
        return impact
    overrides = curate.overrides(graph, source=stored.name)
    before = {each: formers[each] for each in impact.changed + impact.removed}
    touched = Touched(_overridden(before, overrides), _overridden(dict(draft.named), overrides))
    for change in _changes(touched):
        (impact.breaking if change.breaking else impact.compatible).append(change)
    feeds = [
        edge["edge"] | {"producer": tool.name, "consumer": edge["to"]}
        for tool in draft.tools
        for edge in tool.to_tools
        if edge["type"] == "FEEDS"
    ]
    impact.stranded = stranded_by(graph, stored.name, touched, feeds)
    impact.broken_plans = plans_broken_by(graph, {each: touched.after.get(each) for each in before})
    impact.broken_links = [*links_broken_by(graph, touched)]
    if stale := draft.stale_facts():
        known = Draft.of(graph, stored).stale_facts()  # what did not fit before is not this version's doing
        impact.broken_links += [Broken(name=each.where, problems=[each.message]) for each in stale if each not in known]
    impact.broken_lessons = [*lessons_broken_by(graph, touched)]
    return impact


def _overridden(tools: dict[str, ToolSchema], overrides: dict[str, Effect]) -> dict[str, ToolSchema]:
    changed = {name: tools[name].model_copy(update={"effect": overrides[name]}) for name in tools.keys() & overrides}
    return tools | changed


def _changes(touched: Touched) -> list[Change]:
    changes = []
    for name, old in touched.before.items():
        if name in touched.after:
            changes += [each.model_copy(update={"tool": name}) for each in changes_between(old, touched.after[name])]
        else:
            changes.append(Change(tool=name, code="tool_removed", message=f"{old.operation} is gone.", breaking=True))
    return changes
