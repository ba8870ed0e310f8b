"""Search hits as a model reads them: enough of each to call it, and little of those that it will not call."""

from toolpath.gateway.describing import standing
from toolpath.planning.cards import key_entities
from toolpath.query.signatures import Detail, signature
from toolpath.search.search import Hit
from toolpath.weights.gateway import BEST_SIGNATURE_INPUTS, LIKELY_HIT, SIGNATURE_CHOICES, SIGNATURE_INPUTS
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import first_sentence

_FOLLOWED_BY_FINDS = ("PRODUCES", "FEEDS")


def shown(hits: list[Hit], *, only_likely: bool) -> list[Json]:
    """With `only_likely`, the other hits are named in the last one's `see_also`, as related tools always are."""
    best, *others = hits
    spelled = [hit for hit in others if not only_likely or _is_likely(hit, best)]
    found = [brief(hit.tool, in_full=hit is best) | {"score": round(hit.score, 2)} for hit in (best, *spelled)]
    unlikely = [hit.tool.name for hit in others if only_likely and not _is_likely(hit, best)]
    if named := unlikely + [name for hit in hits for name in hit.related]:
        found[-1]["see_also"] = ", ".join(named)
    return found


def _is_likely(hit: Hit, best: Hit) -> bool:
    """A find makes its own lookups. One that it cannot make, such as a search that answers in prose, is the model's."""
    if any(via.edge in ("CONSULTS", "REQUIRES") for via in hit.evidence.via):
        return True
    is_lookup = hit.evidence.clause is None and all(via.edge in _FOLLOWED_BY_FINDS for via in hit.evidence.via)
    is_lookup |= best.tool.effect != "read" == hit.tool.effect and bool(hit.tool.metadata.facts.returns)
    return hit.score >= LIKELY_HIT and not is_lookup


def brief(tool: ToolSchema, *, in_full: bool = False) -> Json:
    """`in_full` shows more inputs, and the members of each object that must be given."""
    keys = {place: key.removeprefix(f"{tool.source}/") for place, key in key_entities(tool).items()}
    most = BEST_SIGNATURE_INPUTS if in_full else SIGNATURE_INPUTS
    inputs = signature(tool.parameters, Detail(most, SIGNATURE_INPUTS, SIGNATURE_CHOICES, int(in_full)), keys)
    does = tool.summary or first_sentence(tool.description)
    return {"name": tool.name, "does": does, **standing(tool), "inputs": inputs}
