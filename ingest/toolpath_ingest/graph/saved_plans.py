"""Stores and removes saved plans, and updates them when the tools that they call change."""

from collections.abc import Iterator, Mapping
from functools import partial

from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import saved, sync, tools
from toolpath_cypher.queries.saved import PlanEdge
from toolpath_cypher.store import Graph, Store, Writer
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache, tool_from
from toolpath_ingest.graph.stored import StoredSource
from toolpath_ingest.graph.writing import EmbedderOf, remove_source, rewrite
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.workflow import BrokenPlan, SavedStep, Workflow
from toolpath_ingest.readers.plans import StepTools, flow_holds, problems_of, review
from toolpath_ingest.readers.protocol import Source

SAVED_PLANS = "saved-plans"  # the source of the plans that were saved by name
PLAN_KINDS = ("plans", "arazzo")


def store_plan(writer: Writer, embedder: EmbedderOf, plan: ToolSchema) -> ToolSchema:
    """Stores a plan as a tool, and returns it. A plan of the same name is replaced."""
    stored = StoredSource.named(writer, SAVED_PLANS)
    source = stored.as_read(writer) if stored.node else Source(SAVED_PLANS, "plans", [])
    if source.kind != "plans":
        raise InputError(f"Plans are saved in the source {SAVED_PLANS!r}, and an API has that name.")
    if sync.taken_names(writer, names=[plan.name]) and plan.name not in [row["name"] for row in stored.tools]:
        raise InputError(f"The catalog has a tool {plan.name!r}. Give the plan another name.")
    source.tools = [*(each for each in source.tools if each.name != plan.name), plan.model_copy(deep=True)]
    rewrite(writer, embedder, Draft.of(writer, stored, source, infers=True))
    _update_plans(writer, embedder)
    return ToolCache().one(writer, plan.name)


def remove_plan(writer: Writer, embedder: EmbedderOf, name: str) -> None:
    stored = StoredSource.named(writer, SAVED_PLANS)
    source = stored.as_read(writer) if stored.node else None
    if source is None or source.kind != "plans" or name not in [each.name for each in source.tools]:
        raise NotFoundError(f"No plan was saved as {name[:200]!r}. A workflow leaves with its Arazzo document.")
    source.tools = [each for each in source.tools if each.name != name]
    if source.tools:
        rewrite(writer, embedder, Draft.of(writer, stored, source, infers=True))
    else:
        remove_source(writer, embedder, SAVED_PLANS)
    _update_plans(writer, embedder)


def review_plans(store: Store, embedder: EmbedderOf) -> list[BrokenPlan]:
    """Checks each saved plan against its tools, and returns those that broke. It writes only if something differs."""

    def is_due(graph: Graph) -> bool:
        found = _Review(graph)
        return bool(found.outdated) or found.edges != set(saved.edges(graph))

    return store.write(partial(_update_plans, embedder=embedder)) if store.read(is_due) else []


def plans_broken_by(graph: Graph, changed: Mapping[str, ToolSchema | None]) -> list[BrokenPlan]:
    """Returns the plans that would break if these tools, by stored name, became as given. None means removed."""
    broken = []
    for plan in map(tool_from, saved.callers(graph, names=list(changed))):
        workflow = _workflow_of(plan)
        steps = [step for step in workflow.steps if step.name in changed]
        problems = [problem for step in steps for problem in problems_of(step, changed[step.name])]
        if new := [problem for problem in problems if problem not in workflow.broken]:
            broken.append(BrokenPlan(name=plan.name, problems=new))
    return broken


def _update_plans(writer: Writer, embedder: EmbedderOf) -> list[BrokenPlan]:
    found = _Review(writer)
    for stored, source in found.outdated:
        rewrite(writer, embedder, Draft.of(writer, stored, source, infers=True))
    saved.replace_edges(writer, edges=sorted(found.edges, key=str))
    return found.broken


class _Review:
    """Every saved plan, checked against the tools as they are now."""

    def __init__(self, graph: Graph) -> None:
        self.outdated: list[tuple[StoredSource, Source]] = []
        self.edges: set[PlanEdge] = set()
        self.broken: list[BrokenPlan] = []
        for row in tools.sources(graph):
            if row["kind"] in PLAN_KINDS:
                self._add(graph, StoredSource.named(graph, row["name"]))

    def _add(self, graph: Graph, stored: StoredSource) -> None:
        source, names = stored.as_read(graph), {row["operation"]: row["name"] for row in stored.tools}
        steps = [step for plan in source.tools for step in _workflow_of(plan).steps]
        candidates = ToolCache().candidates(graph, [key for step in steps for key in _keys_of(step)])
        is_outdated = False
        for plan in source.tools:
            before, workflow = plan.model_copy(deep=True), _workflow_of(plan)
            called = {step.label: _tool_of(step, candidates) for step in workflow.steps}
            review(plan, called)
            is_outdated |= (plan.effect, workflow) != (before.effect, before.metadata.workflow)
            self.edges.update(_edges(names[plan.operation], workflow, called))
            if new := [problem for problem in workflow.broken if problem not in _workflow_of(before).broken]:
                self.broken.append(BrokenPlan(name=names[plan.operation], problems=new))
        if is_outdated:
            self.outdated.append((stored, source))


def _keys_of(step: SavedStep) -> tuple[str, str]:
    return f"{step.source}/{step.operation}", step.name


def _tool_of(step: SavedStep, candidates: Mapping[str, list[ToolSchema]]) -> ToolSchema | None:
    """Returns a step's tool by its operation, or by its name if it moved. Another API's namesake never counts."""
    by_operation, by_name = ([tool for tool in candidates[key] if tool.source == step.source] for key in _keys_of(step))
    own = [tool for tool in by_operation if tool.operation == step.operation]
    return own[0] if len(own) == 1 else next((tool for tool in by_name if tool.name == step.name), None)


def _edges(plan: str, workflow: Workflow, called: StepTools) -> Iterator[PlanEdge]:
    yield from (PlanEdge(plan, plan, tool.name, None, None) for tool in called.values() if tool)
    for flow in workflow.flows:
        producer, consumer = called[flow.producer], called[flow.consumer]
        if producer and consumer and producer.name != consumer.name and flow_holds(flow, producer, consumer):
            yield PlanEdge(plan, producer.name, consumer.name, flow.path, flow.parameter)


def _workflow_of(plan: ToolSchema) -> Workflow:
    assert plan.metadata.workflow is not None
    return plan.metadata.workflow
