"""The producer of a value whose fields are named, as in `$var1.geoId$`, although its call was never written."""

from collections.abc import Collection

from toolpath.search.clauses import clauses_of
from toolpath.session import Session
from toolpath.weights import repair as weights
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import output_term

_MOST_FIELDS = 20


def producers_by_field(
    session: Session,
    paths: list[str],
    consumer: str,
    parameter: str,
    *,
    goal: str,
    is_qualified: bool,
    called: Collection[str],
) -> list[ToolSchema]:
    """The best tool whose result has all the paths, and then those that fit nearly as well.

    `is_qualified` says that the paths alone are grounds for a tool, as `geoId` is and `id` is not. A write is taken
    only if the goal asks for it. `called` are the tools that the sequence has already.
    """
    clauses = clauses_of(goal)
    lucene = " ".join(f"+output_terms:{output_term(leaf_of(path))}" for path in paths[:_MOST_FIELDS])
    vectors = session.vectors(clauses if clauses[1:] else [goal] * bool(goal))
    rows = queries.producers_by_field(session.reader, consumer, parameter, paths, lucene, vectors, session.only)
    scores = []
    for row in rows:
        tool, is_asked = session.tools.parse(row["tool"]), bool(goal) and row["cosine"] > weights.ASKED_FOR_COSINE
        has_grounds = is_qualified or row["is_linked"] or (is_asked and row["is_beside"])
        is_harmless = tool.effect != "write" or (is_asked and tool.metadata.ai_metadata.action != "delete")
        if has_grounds and is_harmless and all(at_path(tool.output_schema or {}, path) for path in paths):
            inputs = tool.metadata.api_contract.consumes
            score = row["cosine"] + weights.LINKED_PRODUCER_GAIN * row["is_linked"]
            score += weights.CAN_LOOK_UP_GAIN * any(each.is_query for each in inputs)
            score -= weights.PER_KEY_COST * sum(each.required and each.is_key for each in inputs)
            scores.append((score - weights.PRESENT_TOOL_COST * (tool.name in called), tool))
    scores.sort(key=lambda pair: -pair[0])
    return [tool for score, tool in scores if score > scores[0][0] - weights.CLEAR_PRODUCER_LEAD]
