"""A result as a query that draws it in Neo4j Browser."""

from toolpath.planning.plan import Plan
from toolpath.repair.result import Refraction
from toolpath.search.search import Hit
from toolpath.search.selection import Selection
from toolpath_cypher.queries import browse


def explain(result: list[Hit] | Selection | Plan | Refraction, prefix: str) -> str:
    """Returns a query that draws the result's tools, and the paths between each producer and its consumer."""
    pairs: list[tuple[str | None, str]]
    if isinstance(result, Plan):
        tools = [step.name for step in result.steps]
        pairs = [(binding.producer, step.name) for step in result.steps for binding in step.bindings]
        pairs += [(step.name, other) for step in result.steps if step.role == "prerequisite" for other in tools]
    elif isinstance(result, Selection):
        candidates = [each for each in (result.evidence, *result.runners_up) if each]
        tools = [each.name for each in (*candidates, result.tool) if each]
        pairs = [(each.lookup, each.name) for each in candidates]
    elif isinstance(result, Refraction):
        tools = [change.tool for change in result.changes] + [call.name for call in result.calls]
        pairs = [(change.producer, change.tool) for change in result.changes]
    else:
        tools = [hit.tool.name for hit in result]
        pairs = [(hit.tool.name, via.tool) for hit in result for via in hit.evidence.via if via.tool in tools]
    joined = [(producer, consumer) for producer, consumer in dict.fromkeys(pairs) if producer]
    return browse.result(prefix, tools=[*dict.fromkeys(tools + [producer for producer, _ in joined])], pairs=joined)
