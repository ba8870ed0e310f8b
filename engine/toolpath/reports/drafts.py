"""A source that is not stored, as the planner would see it once it is."""

from collections import defaultdict
from collections.abc import Iterable

from toolpath.planning.entities import Entities, Entity, entity_from
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.rows import ToolRows
from toolpath_ingest.model import KEY_CONFIDENCE


class DraftedEntities(Entities):
    """A draft's entities beside some `others`. It serves routing, which needs no session, and fetches nothing."""

    def __init__(self, draft: Draft, others: Iterable[Entity]) -> None:
        tools = ToolCache()
        self._by_key = {each.key: each for each in (*others, *(entity_from(row, tools) for row in _rows(draft)))}

    def load(self, keys: Iterable[str], names: Iterable[str] = (), sources: Iterable[str] = ()) -> None:
        self._by_key |= {key: Entity(key) for key in keys if key not in self._by_key}


def _rows(draft: Draft) -> list[queries.EntityRow]:
    """What the route query would return."""
    source = draft.stored.name
    accesses: dict[str, list[queries.AccessRow]] = defaultdict(list)
    for tool in sorted(draft.tools, key=lambda each: (each.properties["keys"], each.name)):
        signature = _signature(tool, source)
        if signature["tool"]["effect"] != "write" and draft.merged.map.callable is not False:
            for row in (each for each in tool.to_entities if each["type"] == "RETURNS"):
                accesses[row["to"]].append({"signature": signature, "rows": row["edge"], "closeness": 0.0})
    foreign_keys: dict[str, list[queries.ForeignKeyRow]] = defaultdict(list)
    for start, end in (edge[1:3] for edge in draft.entities.edges if edge[0] == "REFERS_TO"):
        own, target = draft.entities.fields[start], draft.entities.fields[end]
        foreign_keys[own["resource"]].append({"path": own["path"], "source": target["source"], "field": target["name"]})
    return [
        {
            "entity": {"source": source, "name": row["name"], "facts": row["facts"], "doubts": row["own_doubts"]},
            "me": draft.merged.map.me,
            "foreign_keys": foreign_keys[key],
            "accesses": accesses[key],
        }
        for key, row in draft.entities.resources.items()
        if row["facts"]
    ]


def _signature(tool: ToolRows, source: str) -> queries.SignatureRow:
    effect = tool.properties["effect_override"] or tool.properties["inferred_effect"]
    consumes = sorted(
        (each for each in tool.to_fields if each["type"] == "CONSUMES"), key=lambda each: each["edge"]["rank"]
    )
    takes = [
        queries.Taken(
            place=each["edge"]["place"],
            source=each["to"].partition("/")[0],
            field=each["to"].partition("/")[2],
            is_key=each["edge"]["confidence"] >= KEY_CONFIDENCE,
            required=each["edge"]["required"],
        )
        for each in consumes
    ]
    return {"tool": tool.node() | {"name": tool.name, "source": source, "effect": effect}, "takes": takes}
