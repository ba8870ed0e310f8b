"""What a refraction found, and the repair."""

import difflib
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from toolpath.query.call import Call
from toolpath.query.paths import resolve
from toolpath.query.references import Reference, substitute
from toolpath.query.validation import IssueCode
from toolpath_cypher.errors import RunError
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.references import fresh_name

Severity = Literal["error", "note"]
ChangeKind = Literal["rename", "rebind", "reorder", "insert", "drop", "fill", "ask", "reform"]

_LONGEST_COMPARED = 4000  # marking the changed characters takes quadratic time


class Issue(BaseModel):
    """`step` counts from 0. `path` leads to a value inside the parameter. A note does not make a call wrong."""

    code: IssueCode
    message: str
    step: int
    tool: str
    parameter: str | None = None
    path: list[str | int] = []
    severity: Severity = "error"


class Change(BaseModel):
    """One edit of a repair. `producer` is the tool that a value now comes from."""

    kind: ChangeKind
    message: str
    tool: str
    producer: str | None = None


class Doubt(BaseModel):
    """Something in a repair that a person must confirm. No two of a repair have the same `label`."""

    label: str
    message: str


class Report(BaseModel):
    """True: right as it is. False: surely wrong. None: no verdict, and `reason` says why."""

    determination: bool | None
    reason: str | None = None


class CorrectedCall(Call):
    """The repair's last call, with what memory holds filled in. `calls` has every call of the repair.

    It keeps the repair's `doubts` and `unresolved` errors, so that `run` still asks or refuses.
    """

    calls: list[Call] = []
    doubts: list[Doubt] = []
    unresolved: list[Issue] = []
    is_executable: bool = False


class Refraction(BaseModel):
    """`calls` is the repair, and is empty if there is none.

    `unresolved` holds the errors that it still has, and `doubts` what it is unsure of. `confirmations` labels
    each doubt, and each added call that may write.
    """

    report: Report
    issues: list[Issue] = []
    unresolved: list[Issue] = []
    calls: list[Call] = []
    asks: list[str] = []
    confirmations: list[str] = []
    doubts: list[Doubt] = []
    changes: list[Change] = []
    diff: list[str] = []

    @property
    def is_sure(self) -> bool:
        """Whether `calls` are valid and mean what the caller wrote. Only then may they be passed on as a fix."""
        return bool(self.calls) and not self.unresolved and not self.doubts

    def advice(self) -> str:
        """What to tell the model that wrote wrong calls. It would follow any repair, so it is shown only a sure one."""
        errors = [issue for issue in (*self.issues, *self.unresolved) if issue.severity == "error"]
        sentences = list(dict.fromkeys(issue.message for issue in errors))
        if not self.is_sure:
            sentences += [f"Ask the user: {doubt.message}" for doubt in self.doubts]
            return " ".join(sentences) or self.report.reason or ""
        sentences.append(f"Try instead: {'; '.join(map(str, self.calls))}")
        if self.asks:
            sentences.append(f"Ask the user for: {', '.join(self.asks)}.")
        return " ".join(sentences)

    def corrected_function_call(self, memory: Mapping[str, Any] | None = None, catalog: Any = None) -> CorrectedCall:
        """The repair is already made, so `catalog` is accepted only for callers that pass one."""
        known = dict(memory or {})

        def lookup(reference: Reference) -> Any:
            try:
                return resolve(reference, known[reference.label])
            except (KeyError, RunError):
                return str(reference)

        is_settled = all(name in known for name in self.asks) and not self.confirmations
        calls = []
        for call in self.calls:
            calls.append(call.model_copy(update={"arguments": substitute(call.arguments, lookup)}))
            known.pop(call.label or "", None)
        last = calls[-1] if calls else Call(name="")
        is_ready = self.is_sure and is_settled
        return CorrectedCall(
            **dict(last), calls=calls, doubts=self.doubts, unresolved=self.unresolved, is_executable=is_ready
        )


def doubts_of(calls: Any) -> dict[str, str]:
    """Returns the doubts of a plan, a repair or its JSON, by label. In a plan, each is a slot with no parameter."""
    given = members_of(calls)
    slots = [members_of(each) for each in given.get("slots") or ()]
    doubts = {slot["name"]: slot.get("reason", "") for slot in slots if slot.get("parameter") == "" and "name" in slot}
    for doubt in map(members_of, given.get("doubts") or ()):
        doubts[fresh_name(f"confirm {doubt.get('label', '')}", doubts)] = doubt.get("message", "")
    return doubts


def diff_of(before: list[str], repaired: list[Call], asks: list[str], confirmations: list[str]) -> list[str]:
    after = [*(f"ask({name})" for name in asks), *(f"confirm({label})" for label in confirmations), *map(str, repaired)]
    if before == after or sum(map(len, set(before) ^ set(after))) > _LONGEST_COMPARED:
        removed = [f"- {line}" for line in before if line not in after]
        return removed + [f"  {line}" if line in before else f"+ {line}" for line in after]
    return list(difflib.Differ().compare(before, after))
