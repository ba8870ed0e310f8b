"""A source that is not stored, as the planner would see it once it is. `check` must work with no database."""

from collections import defaultdict

from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.signatures import Key, Signature
from toolpath_cypher.queries.plan import Taken, Use
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.rows.tools import ToolRows
from toolpath_ingest.model import KEY_CONFIDENCE
from toolpath_ingest.model.map import EntityFacts, Returns


def drafted_entities(draft: Draft) -> list[Entity]:
    """Their access paths are unranked, since a report asks only whether a route exists."""
    source, tools = draft.stored.name, ToolCache()
    accesses: dict[str, list[AccessPath]] = defaultdict(list)
    for tool in sorted(draft.tool_rows, key=lambda each: (each.properties["keys"], each.name)):
        signature = _signature(tool, source, tools)
        if signature.effect != "write" and draft.merged.map.callable is not False:
            for key, edge in ((row["to"], row["edge"]) for row in tool.to_entities if row["type"] == "RETURNS"):
                rows = Returns.model_validate_json(edge["facts"])
                accesses[key].append(AccessPath(signature, rows, edge["evidence"], _use(signature, rows, key)))
    entities = []
    for key, row in ((key, row) for key, row in draft.entity_rows.resources.items() if row["facts"]):
        facts = EntityFacts.model_validate_json(row["facts"])
        refers = {path: sorted(each.is_) for path, each in sorted(facts.fields.items()) if each.is_}
        keys = {path: tuple(Key.of(*each.split("/", 1)) for each in targets) for path, targets in refers.items()}
        entities.append(Entity(key, facts, keys, (*accesses[key],), False, draft.merged.map.me, row["own_doubts"]))
    return entities


def _use(signature: Signature, rows: Returns, entity: str) -> Use:
    """As `fragments/accesses.cypher` judges it."""
    if signature.effect != "read" or rows.covers == "some":
        return "none"
    takes_own = any(key.entity == entity for place in signature.required for key in signature.accepts[place])
    return "read" if rows.covers == "one" and not rows.as_ and takes_own else "list"


def _signature(tool: ToolRows, source: str, tools: ToolCache) -> Signature:
    takes = []
    for row in (each for each in tool.to_fields if each["type"] == "CONSUMES"):
        edge, (owner, _, field) = row["edge"], row["to"].partition("/")
        is_key = edge["confidence"] >= KEY_CONFIDENCE
        takes.append(Taken(place=edge["place"], source=owner, field=field, is_key=is_key, required=edge["required"]))
    effect = tool.properties["effect_override"] or tool.properties["inferred_effect"]
    node = tool.node() | {"name": tool.name, "source": source, "effect": effect}
    return Signature({"tool": node, "takes": takes}, tools)
