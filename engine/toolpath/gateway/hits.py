"""Search hits as a model reads them: enough of each to call it, and little of those that it will not call."""

from toolpath.gateway.access import Access
from toolpath.gateway.describing import brief, contents
from toolpath.gateway.tables import column_list
from toolpath.gateway.text import as_json, leading
from toolpath.gateway.views import ViewState, holdings
from toolpath.planning.cards import card_keys, cards_for
from toolpath.planning.schema.loading import Entities
from toolpath.search.budget import Budget
from toolpath.search.prompts import check_prompt
from toolpath.search.search import Hit, is_doubtful, search
from toolpath.session import Session
from toolpath.weights.gateway import LIKELY_HIT, SEARCH_HITS
from toolpath_ingest.model import Json


def searched(access: Access, query: str, top_k: int | None, room: int, session: Session, now: ViewState) -> str:
    """Returns the hits as JSON. Unless `top_k` asks for them, a gateway names the unlikely ones in `see_also`."""
    takes_finds = access.executor is not None
    if not (hits := search(session, [check_prompt(query)], Budget(top_k or SEARCH_HITS, None))):
        return f"No tool fits. The catalog holds {contents(holdings(session, now)) or 'none'}."
    best, *others = hits

    def spelled(hit: Hit) -> Json:
        key = (access.policy, access.caller.sees_plans, hit.tool.name, hit is best)
        shown = now.once(key, lambda: brief(access.offered(hit.tool), in_full=hit is best))
        return shown | {"score": round(hit.score, 2)}

    unlikely = [hit.tool.name for hit in others if top_k is None and takes_finds and not _is_likely(hit, best, now)]
    found = [spelled(hit) for hit in hits if hit.tool.name not in unlikely]
    if named := unlikely + [name for hit in hits for name in hit.related]:
        found[-1]["see_also"] = ", ".join(named)
    # Cards would only repeat the `query` tool's description, where that lists the columns.
    if takes_finds and not now.once("columns", lambda: column_list(Entities(session))):
        keys = now.once(("card keys", best.tool.name), lambda: tuple(card_keys(best.tool)))
        cards = now.once(("cards", best.tool.source, keys), lambda: cards_for(Entities(session), best.tool))
        found[0] |= {"cards": fitting} if (fitting := leading(cards, room // 4)) else {}
    if is_doubtful(hits):
        found[-1]["note"] = f"No tool is likely to fit. The catalog holds {contents(holdings(session, now))}."
    return as_json(leading(found, room) or [{"name": best.tool.name}])


def _is_likely(hit: Hit, best: Hit, now: ViewState) -> bool:
    """Whether the model may call it. A find makes its own lookups, but not one such as a search that gives prose."""
    edges = {via.edge for via in hit.evidence.via}
    if edges & {"CONSULTS", "REQUIRES"}:
        return True
    if hit.score < LIKELY_HIT or (hit.evidence.clause is None and edges <= {"PRODUCES", "FEEDS"}):
        return False
    if best.tool.effect == "read" or hit.tool.effect != "read":
        return True
    return not now.once(("returns rows", hit.tool.name), lambda: bool(hit.tool.metadata.facts.returns))
