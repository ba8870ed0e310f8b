"""Compares a new version of a source with the stored one, and finds what the differences would break."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, computed_field

from toolpath.reports.changes import SchemaChange, changes_between
from toolpath.reports.reach import Reach
from toolpath.reports.snapshot import FieldInput, Snapshot, joined_sources
from toolpath.session import Restriction, Sessions
from toolpath_cypher.queries import reports
from toolpath_cypher.store import Reader
from toolpath_ingest.graph.curation.applying import FactChange, fact_changes
from toolpath_ingest.graph.curation.showing import facts_in_force
from toolpath_ingest.graph.dependents import Broken, ChangedTools, lessons_broken_by, links_broken_by
from toolpath_ingest.graph.draft import Draft, SourceDiff
from toolpath_ingest.graph.saved_plans import plans_broken_by
from toolpath_ingest.graph.stored import StoredSource
from toolpath_ingest.graph.sync import named, report_of
from toolpath_ingest.graph.workflows import bound
from toolpath_ingest.model import Finding, ToolSchema
from toolpath_ingest.model.workflow import BrokenPlan
from toolpath_ingest.readers.sources import Source


class Stranded(BaseModel):
    """A required input that loses its route through the `producers`. The `remaining` write, or may miss its value."""

    tool: str
    parameter: str
    producers: list[str]
    remaining: list[str]


class Impact(BaseModel):
    """What an ingest would do. The source's `changed` tools differ, and the `relinked` would only get other edges.

    `breaks` is true if there is any `breaking` change, `stranded` input (a key that no find by name reaches any more),
    or broken plan, link or lesson. Result enums and error responses are not compared.

    - Breaking codes: `tool_removed`, `tool_moved`, `input_removed`, `input_required`, `input_type`, `input_narrowed`,
      `input_moved`, `media_type_changed`, `auth_changed`, `output_removed`, `output_type`, and `effect_changed` to a
      write.
    - Compatible codes: `input_added`, `input_widened`, `input_default`, `output_added`, `deprecated`, `renamed`,
      `server_changed`, `described`, and any other `effect_changed`.
    """

    sources: list[str] = []
    added: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    relinked: list[str] = []
    unchanged: int = 0
    facts: list[FactChange] = []
    breaking: list[SchemaChange] = []
    compatible: list[SchemaChange] = []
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


def impact_of(sessions: Sessions, sources: list[Source], name: str | None) -> Impact:
    """Returns what ingesting the sources would do. Each is compared with the current catalog."""
    impact = Impact()
    for source, own_name in named(sources, name):
        impact += sessions.store.read(partial(_of_source, sessions, source=source, name=own_name))
    return impact


def _of_source(sessions: Sessions, graph: Reader, source: Source, name: str | None) -> Impact:
    if source.unbound:
        source = bound(graph, source)
    stored = StoredSource.continued_by(graph, source, name)
    draft = Draft.of(graph, stored, source, infers=True)
    difference = SourceDiff(draft, stored)
    previous = difference.previous_versions(graph)
    report = report_of(difference, previous)
    impact = Impact(**report.model_dump(include={"sources", "added", "removed", "relinked", "unchanged", "warnings"}))
    if stored.was_read_from(source):  # the document is the same, so only Toolpath's rules have changed
        impact.relinked = report.changed
    relinked = set(impact.relinked)
    impact.changed = [each for each in report.changed if each not in relinked]
    if not (stored.node and (report.added or report.changed or report.removed)):
        return impact
    current = Draft.of(graph, stored)
    was, will_be = (facts_in_force(each, with_defaults=False) for each in (current, draft))
    impact.facts = [*fact_changes(stored.name, was, will_be, {})]
    if stored.was_read_from(source):
        return impact
    session = replace(sessions, restriction=Restriction()).on(graph)
    now = Snapshot.of(session, joined_sources(reports.joins(graph), [stored.name]))
    impact.stranded = sorted(_stranded(now, Snapshot.drafted(draft, now)), key=lambda each: (each.tool, each.parameter))
    before = {each: previous[each] for each in impact.changed + impact.removed}
    touched = ChangedTools(_overridden(before), _overridden(dict(draft.tools)))
    for tool, old in touched.before.items():
        for change in changes_between(old, touched.after.get(tool)):
            (impact.breaking if change.breaking else impact.compatible).append(change.model_copy(update={"tool": tool}))
    impact.broken_plans = plans_broken_by(graph, {each: touched.after.get(each) for each in before})
    impact.broken_links = [*links_broken_by(graph, touched)]
    known = {each.where for each in current.stale_facts()}  # facts that were stale already
    stale = [each for each in draft.stale_facts() if each.where not in known]
    impact.broken_links += [Broken(name=each.where, problems=[each.message]) for each in stale]
    impact.broken_lessons = [*lessons_broken_by(graph, touched)]
    return impact


def _stranded(before: Snapshot, after: Snapshot) -> Iterator[Stranded]:
    """Yields the required inputs that a lookup can supply before the change, and none can after it."""
    was, will = Reach(before), Reach(after)
    for name in before.tools.keys() & after.tools.keys():
        old, new = before.tools[name], after.tools[name]
        takes = {take.place: take for take in new.inputs}
        fed = [edge["parameter"] for _, edge in before.edges_to("FEEDS", name) if edge["parameter"]]
        linked = {each: FieldInput(each, each, [], False, each in old.schema.required) for each in fed}
        for place, take in (linked | {take.place: take for take in old.inputs}).items():
            if not take.is_required:
                continue
            now = takes.get(place)
            if now is None:  # it takes no field any more, so only a link can feed it
                now = take._replace(fields=[], is_required=take.parameter in new.schema.required)
            had, has = was.supply(old, take), will.supply(new, now)
            if now.is_required and not has.has_route and (had.has_route or (had.mentions and not has.mentions)):
                producers = sorted(had.lookups or had.mentions)
                yield Stranded(tool=name, parameter=place, producers=producers, remaining=sorted(has.mentions))


def _overridden(tools: dict[str, ToolSchema]) -> dict[str, ToolSchema]:
    """Returns the tools with the effects that the map gives them."""
    return {name: tool.model_copy(update={"effect": tool.metadata.facts.effect}) for name, tool in tools.items()}
