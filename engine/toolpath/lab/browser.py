"""A result as a query that draws it in Neo4j Browser."""

from toolpath.planning.plan import Plan
from toolpath.repair.result import Refraction
from toolpath.search.search import Hit
from toolpath.search.selection import Selection
from toolpath_cypher.queries import browse

Drawing = tuple[list[str], list[tuple[str | None, str]]]  # the tools, and each producer with its consumer


def explain(result: list[Hit] | Selection | Plan | Refraction, prefix: str) -> str:
    """A query that draws the result's tools, and the paths between each producer and its consumer."""
    if isinstance(result, Plan):
        tools, pairs = _of_plan(result)
    elif isinstance(result, Selection):
        tools, pairs = _of_selection(result)
    elif isinstance(result, Refraction):
        tools, pairs = _of_repair(result)
    else:
        tools, pairs = _of_hits(result)
    joined = [(producer, consumer) for producer, consumer in dict.fromkeys(pairs) if producer]
    producers = [producer for producer, _ in joined]
    return browse.result(prefix, tools=list(dict.fromkeys(tools + producers)), pairs=joined)


def _of_plan(plan: Plan) -> Drawing:
    tools = [step.name for step in plan.steps]
    pairs = [(binding.producer, step.name) for step in plan.steps for binding in step.bindings]
    pairs += [(step.name, other) for step in plan.steps if step.role == "prerequisite" for other in tools]
    return tools, pairs


def _of_selection(selection: Selection) -> Drawing:
    candidates = [each for each in (selection.evidence, *selection.runners_up) if each]
    tools = [each.name for each in candidates] + ([selection.tool.name] if selection.tool else [])
    return tools, [(each.lookup, each.name) for each in candidates]


def _of_repair(repair: Refraction) -> Drawing:
    tools = [change.tool for change in repair.changes] + [call.name for call in repair.calls]
    return tools, [(change.producer, change.tool) for change in repair.changes]


def _of_hits(hits: list[Hit]) -> Drawing:
    tools = [hit.tool.name for hit in hits]
    return tools, [(hit.tool.name, via.tool) for hit in hits for via in hit.evidence.via if via.tool in tools]
