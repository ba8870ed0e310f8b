"""What a person must confirm before a run makes any call. No blanket approval answers these."""

from typing import Any

from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.references import fresh_name


def doubts_of(calls: Any) -> dict[str, str]:
    """Those of a plan or a repair, or of its JSON, by their questions. A plan holds each as a slot for no parameter."""
    given = members_of(calls)
    slots = [members_of(each) for each in given.get("slots") or ()]
    doubts = {slot["name"]: slot.get("reason", "") for slot in slots if slot.get("parameter") == "" and "name" in slot}
    for doubt in map(members_of, given.get("doubts") or ()):
        doubts[fresh_name(f"confirm {doubt.get('label', '')}", doubts)] = doubt.get("message", "")
    return doubts
