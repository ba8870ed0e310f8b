"""The reply of `search_tools`: a signature for each likely tool, and only the names of the others."""

from toolpath.gateway.access import Access
from toolpath.gateway.describing import contents, tool_summary
from toolpath.gateway.entity_list import column_list
from toolpath.gateway.text import as_json, leading
from toolpath.gateway.views import ViewState
from toolpath.planning.cards import card_keys, cards_for
from toolpath.planning.schema.loading import Entities
from toolpath.search.budget import Budget
from toolpath.search.overview import overview
from toolpath.search.prompts import check_prompt
from toolpath.search.search import Hit, is_doubtful, search
from toolpath.session import Session
from toolpath.weights.gateway import LIKELY_HIT, SEARCH_HITS
from toolpath_ingest.model import Json, ToolSchema

_HELD = "The tool that fits best is not listed, since it is held until an operator admits it."


def search_reply(access: Access, query: str, top_k: int | None, room: int, session: Session, view: ViewState) -> str:
    """Returns the hits as JSON. Without `top_k`, a gateway only names the unlikely ones, in `see_also`."""
    takes_finds, is_held = access.executor is not None, _best_is_held(query, access, session, view)

    def holds() -> str:
        return f"The catalog holds {contents(view.cached('overview', lambda: overview(session))) or 'no tools'}."

    if not (hits := search(session, [check_prompt(query)], Budget(top_k or SEARCH_HITS, None))):
        return _HELD if is_held else f"No tool fits. {holds()}"
    best, *others = hits

    def described(hit: Hit) -> Json:
        key = (access.policy, access.caller.sees_plan_values, hit.tool.name, hit is best)
        shown = view.cached(key, lambda: tool_summary(access.offered(hit.tool), in_full=hit is best))
        return shown | {"score": round(hit.score, 2)}

    unlikely = [hit.tool.name for hit in others if top_k is None and takes_finds and not _is_likely(hit, best, view)]
    found = [described(hit) for hit in hits if hit.tool.name not in unlikely]
    if named := unlikely + [name for hit in hits for name in hit.related]:
        found[-1]["see_also"] = ", ".join(named)
    if takes_finds and (cards := leading(_cards(best.tool, session, view), room // 4)):
        found[0]["cards"] = cards
    if is_held or is_doubtful(hits):
        found[-1]["note"] = _HELD if is_held else f"No tool is likely to fit. {holds()}"
    return as_json(leading(found, room) or [{"name": best.tool.name}])


def _best_is_held(query: str, access: Access, session: Session, view: ViewState) -> bool:
    """Returns whether a held tool would rank first. Nothing of it is shown, since no operator has read it yet."""
    if not (view.is_held and any(view.is_held.values())):
        return False
    with_held = view.cached("with held", lambda: access.view.whole.restrict(names=view.is_held))
    hits = search(with_held.sessions.on(session.reader), [check_prompt(query)], Budget(SEARCH_HITS, None))
    return not is_doubtful(hits) and view.is_held[hits[0].tool.name]


def _cards(tool: ToolSchema, session: Session, view: ViewState) -> list[str]:
    """Returns the tool's cards, or none if the description of `query` already lists every entity's columns."""
    if view.cached("columns", lambda: column_list(Entities(session))):
        return []
    keys = view.cached(("card keys", tool.name), lambda: tuple(card_keys(tool)))
    # Cards show edges, and an edit in Neo4j Browser does not raise the revision. The search has just seen any commit.
    commit = view.catalog.sessions.store.database.last_commit()
    return view.cached(("cards", tool.source, keys), lambda: cards_for(Entities(session), tool), commit)


def _is_likely(hit: Hit, best: Hit, view: ViewState) -> bool:
    """Returns whether the model may need to call the hit. It need not call a lookup that a find can make."""
    edges = {via.edge for via in hit.evidence.via}
    if edges & {"CONSULTS", "REQUIRES"}:
        return True
    if hit.score < LIKELY_HIT or (hit.evidence.clause is None and edges <= {"PRODUCES", "FEEDS"}):
        return False
    if best.tool.effect == "read" or hit.tool.effect != "read":
        return True
    return not view.cached(("returns rows", hit.tool.name), lambda: bool(hit.tool.metadata.facts.returns))
