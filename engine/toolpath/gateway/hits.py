"""Search hits as a model reads them: enough of each to call it, and little of those that it will not call."""

from toolpath.gateway.describing import standing
from toolpath.planning.cards import key_entities
from toolpath.query.finds import item_schema, properties_of
from toolpath.search.search import Hit
from toolpath.weights.gateway import BEST_SIGNATURE_INPUTS, LIKELY_HIT, SIGNATURE_CHOICES, SIGNATURE_INPUTS
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import first_sentence

_FOLLOWED_BY_FINDS = ("PRODUCES", "FEEDS")


def shown(hits: list[Hit], *, only_likely: bool) -> list[Json]:
    """With `only_likely`, the other hits are named in the last one's `see_also`, as related tools always are."""
    best, *others = hits
    spelled = [hit for hit in others if not only_likely or _is_likely(hit)]
    found = [brief(hit.tool, in_full=hit is best) | {"score": round(hit.score, 2)} for hit in (best, *spelled)]
    unlikely = [hit.tool.name for hit in others if only_likely and not _is_likely(hit)]
    if named := unlikely + [name for hit in hits for name in hit.related]:
        found[-1]["see_also"] = ", ".join(named)
    return found


def _is_likely(hit: Hit) -> bool:
    """A find makes its own lookups. One that it cannot make, such as a search that answers in prose, is the model's."""
    if any(via.edge in ("CONSULTS", "REQUIRES") for via in hit.evidence.via):
        return True
    is_lookup = hit.evidence.clause is None and all(via.edge in _FOLLOWED_BY_FINDS for via in hit.evidence.via)
    return hit.score >= LIKELY_HIT and not is_lookup


def brief(tool: ToolSchema, *, in_full: bool = False) -> Json:
    """`in_full` shows more inputs, and the members of each object that must be given."""
    keys = {place: key.removeprefix(f"{tool.source}/") for place, key in key_entities(tool).items()}
    inputs = _signature(tool.parameters, BEST_SIGNATURE_INPUTS if in_full else SIGNATURE_INPUTS, keys, opens=in_full)
    does = tool.summary or first_sentence(tool.description)
    return {"name": tool.name, "does": does, **standing(tool), "inputs": inputs}


def _signature(schema: Json, most: int, keys: dict[str, str], *, opens: bool) -> str:
    """`keys` has the entity whose key each place takes."""
    required, inputs = schema.get("required", ()), []
    for name, member in sorted(properties_of(schema).items(), key=lambda pair: pair[0] not in required):
        inner = {at.partition(".")[2]: key for at, key in keys.items() if at.startswith((f"{name}.", f"{name}[]."))}
        kind = _type_of(member, inner, opens=opens and name in required)
        inputs.append(f"{name}{'?' * (name not in required)}: {kind}" + (f" ({keys[name]})" if name in keys else ""))
    most = max(most, len(required))
    if len(inputs) > most:
        inputs[most:] = [f"... {len(inputs) - most} more"]
    return ", ".join(inputs)


def _type_of(schema: Json, keys: dict[str, str], *, opens: bool) -> str:
    if 0 < len(schema.get("enum", ())) <= SIGNATURE_CHOICES:
        return "|".join(map(str, schema["enum"]))
    if items := item_schema(schema):
        return f"{_type_of(items, keys, opens=opens) if properties_of(items) else main_type(items) or 'any'}[]"
    if opens and schema.get("properties"):
        return f"{{{_signature(schema, SIGNATURE_INPUTS, keys, opens=False)}}}"
    return main_type(schema) or "any"
