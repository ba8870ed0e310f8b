"""Search hits as a model reads them: enough of each to call it, and little of those that it will not call."""

from toolpath.gateway.access import Access
from toolpath.gateway.describing import brief, contents
from toolpath.gateway.tables import column_list
from toolpath.gateway.text import as_json, leading
from toolpath.gateway.views import Snapshot
from toolpath.planning.cards import cards_for
from toolpath.planning.entities import Entities
from toolpath.search.search import Hit, is_doubtful
from toolpath.weights.gateway import LIKELY_HIT, SEARCH_HITS
from toolpath_ingest.model import Json


def search(access: Access, query: str, top_k: int | None, room: int) -> str:
    """Returns the hits as JSON. Unless `top_k` asks for them, a gateway names the unlikely ones in `see_also`."""
    now, takes_finds = access.view.now(), access.executor is not None
    hits = now.catalog.search(query, SEARCH_HITS if top_k is None else top_k)
    if not hits:
        return f"No tool fits. The catalog holds {contents(now.holdings()) or 'none'}."
    best, *others = hits

    def spelled(hit: Hit) -> Json:
        key = (access.policy, access.caller.sees_plans, hit.tool.name, hit is best)
        shown = now.once(key, lambda: brief(access.offered(hit.tool), in_full=hit is best))
        return shown | {"score": round(hit.score, 2)}

    unlikely = [hit.tool.name for hit in others if top_k is None and takes_finds and not _is_likely(hit, best, now)]
    found = [spelled(hit) for hit in hits if hit.tool.name not in unlikely]
    if named := unlikely + [name for hit in hits for name in hit.related]:
        found[-1]["see_also"] = ", ".join(named)
    if takes_finds and (cards := leading(_cards(best, now), room // 4)):
        found[0]["cards"] = cards
    if is_doubtful(hits):
        found[-1]["note"] = f"No tool is likely to fit. The catalog holds {contents(now.holdings())}."
    return as_json(leading(found, room) or [{"name": best.tool.name}])


def _is_likely(hit: Hit, best: Hit, now: Snapshot) -> bool:
    """Whether the model may call it. A find makes its own lookups, but not one such as a search that gives prose."""
    edges = {via.edge for via in hit.evidence.via}
    if edges & {"CONSULTS", "REQUIRES"}:
        return True
    if hit.score < LIKELY_HIT or (hit.evidence.clause is None and edges <= {"PRODUCES", "FEEDS"}):
        return False
    is_read_for_a_write = best.tool.effect != "read" == hit.tool.effect
    return not (
        is_read_for_a_write and now.once(("rows", hit.tool.name), lambda: bool(hit.tool.metadata.facts.returns))
    )


def _cards(hit: Hit, now: Snapshot) -> list[str]:
    """Returns the cards of the entities that a tool takes, unless the `query` tool already lists their columns."""
    read = now.catalog.sessions.read
    if now.once("columns", lambda: read(lambda session: column_list(Entities(session)))):
        return []
    return now.once(("cards", hit.tool.name), lambda: read(lambda session: cards_for(Entities(session), hit.tool)))
