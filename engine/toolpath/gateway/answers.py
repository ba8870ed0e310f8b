"""How a run's end reads to a model. A result that is too large is previewed: always valid JSON, and within budget."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.gateway.kept import CallerCache
from toolpath.gateway.outline import payloads_in, shape_of, shrunk, without
from toolpath.gateway.selection import Excerpt, Select, selected
from toolpath.gateway.text import abridged, as_json, as_text, clipped, first_fitting, leading
from toolpath.gateway.waiting import WaitingWrite
from toolpath.running.events import Paused, PlanCompleted, PlanFailed
from toolpath.running.media import is_media, split_media
from toolpath.weights import gateway as weights
from toolpath_cypher.errors import InputError, ReturnableError, without_map_advice
from toolpath_ingest.model import Json

_NOTE_SHARE = 4  # notes take at most a quarter of the budget
_DIGITS = 10  # room for a position that is not known yet


@dataclass(frozen=True)
class Answer:
    """`blocks` are MCP content blocks: images, audio and resources."""

    text: str | None
    note: str = ""
    blocks: list[Json] = field(default_factory=list)

    def __str__(self) -> str:
        """Returns the answer for a client that takes only text."""
        left_out = [f"[{block['type']} left out]" for block in self.blocks if block["type"] != "text"]
        texts = [block["text"] for block in self.blocks if block["type"] == "text"]
        return "\n".join(filter(None, [self.text, self.note, *texts, *left_out]))


def says_nothing(result: Any) -> bool:
    """Whether this is the empty reply of a write, or of several."""
    return all(each is None or each == "" for each in (result if isinstance(result, list) and result else [result]))


@dataclass(frozen=True)
class AnswerWriter:
    """Writes answers within a token budget. What the `cache` does not keep has no handle to offer."""

    cache: CallerCache
    max_tokens: int

    @property
    def room(self) -> int:
        return self.max_tokens * weights.CHARACTERS_PER_TOKEN

    def completed(self, end: PlanCompleted, select: Select, beside: list[Json]) -> Answer:
        """Returns the last step's result, with what the writes touched and the earlier `results` beside it."""
        if end.results:
            results = {label: "done" if says_nothing(each) else each for label, each in end.results.items()}
            earlier = replace(self, max_tokens=self.max_tokens // 2).result(results, Select(brief=select.brief), [], [])
            rest = replace(self, max_tokens=self.max_tokens - len(str(earlier)) // weights.CHARACTERS_PER_TOKEN)
            last = rest.completed(end.model_copy(update={"results": {}}), select, beside)
            note = f"{last.note}\nEarlier steps: {earlier.text}".strip()
            return Answer(last.text, note, earlier.blocks + last.blocks)
        touched = abridged(end.touched, self.room // (2 * _NOTE_SHARE))
        if touched and says_nothing(end.result):
            calls = {"calls": len(end.result)} if isinstance(end.result, list) and len(end.result) > 1 else {}
            return self.result({"done": touched} | calls, Select(), end.notes, beside)
        answer = self.result(end.result, select, end.notes, beside)
        return replace(answer, note=f"{answer.note} Touched: {', '.join(touched)}.".strip()) if touched else answer

    def result(self, result: Any, select: Select, notes: list[str], beside: list[Json]) -> Answer:
        """Returns a result's selected part, and its media as blocks. `beside` has those that a server sent with it."""
        value, blocks = split_media(result)
        blocks += beside
        value = _lifted(value, blocks)
        blocks = [self._bounded(block) for block in blocks]
        note = clipped(without_map_advice(" ".join(filter(None, notes))), self.max_tokens // _NOTE_SHARE)
        if value is None and blocks:
            return Answer(None, note, blocks)
        if select == Select() and len(text := as_text(value)) + len(note) <= self.room:
            return Answer(text, note, blocks)
        value = json.loads(as_json(value))
        handle = self.keep(value)
        try:
            return Answer(self.part(value, select, handle, note), blocks=blocks)
        except InputError as error:
            kept = f", and read_result has its result as {handle}" if handle else ""
            raise ReturnableError("InvalidSelection", f"The call was made{kept}. {error}") from None

    def part(self, whole: Any, select: Select, handle: str | None, note: str = "") -> str:
        part = selected(whole, select)
        if select.keep and part.value is not whole:
            part, select, handle = Excerpt(part.value), Select(keep=True), self.keep(part.value)
        picks_rows = select.is_about_rows and not select.count
        if (picks_rows or select.keep) and handle and (entry := self.cache.entry(handle)):
            entry.was_picked_from = picks_rows
        if not ((select.is_narrowing or select.keep) and isinstance(part.value, list | str)):
            is_abridged = select.is_abridging and part.value != whole
            head = {"handle": handle} if select.keep or (is_abridged and handle) else {}
            if note:
                head["note"] = note
            if len(text := as_json(head | {"value": part.value} if head else part.value)) <= self.room:
                return text
        return _preview(part, select, handle, self.room, note)

    def failure(self, end: PlanFailed) -> ReturnableError:
        """What was done comes first, since a long message is cut at its end. That nothing matches is short."""
        done = ""
        if end.results:
            handle = self.keep(end.results)
            done = f"These steps had results{f', kept as {handle}' if handle else ''}: {', '.join(end.results)}. "
        cause = f"{end.stage}/{end.code}: {end.message}"
        return ReturnableError("RunFailed", f"{cause} {done}".strip() if end.code == "no_match" else done + cause)

    def question(self, pause: Paused, handle: str | None) -> ReturnableError:
        resume = f'run_plan(resume="{handle}", answer=' if handle else None
        if pause.reason == "slot":
            how = f"Give it in `answers` as {pause.question!r}"
            if resume:
                how += f", or with {resume}...)"
            return ReturnableError("InputNeeded", f"{pause.message} {how}.")
        if pause.reason == "approval":
            how = f"Ask the user, then call {resume}true)." if resume else "Nobody can be asked here."
            return ReturnableError("ApprovalNeeded", f"{how} {pause.message}")
        how = f"Choose with {resume}NUMBER)." if resume else "Call again with the item's own id."
        return ReturnableError("ChoiceNeeded", f"{len(pause.options)} items match. {how} {self._choices(pause)}")

    def unmade(self, write: WaitingWrite, approvers: Sequence[str]) -> ReturnableError:
        """Returns how a write stands that has no result."""
        tool, ask = write.tool, f'Ask how it stands with run_plan(resume="{write.id}"), and do not send it again.'
        who = write.decided_by if write.for_approvers else "The user"
        kind, message = {
            "waiting": ("Waiting", f"{tool} waits for {' or '.join(approvers)} until {write.expires}. {ask}"),
            "approved": ("UnderWay", f"{tool} was approved, and may have happened. {ask}"),
            "expired": ("Expired", f"Nobody approved {tool} in time, so it was not called."),
            "rejected": ("Rejected", f"{who} did not approve {tool}, so it was not called. {write.reason}".strip()),
        }[write.status]
        return ReturnableError(kind, message + (f" Done before it: {', '.join(write.earlier)}." * bool(write.earlier)))

    def _choices(self, pause: Paused) -> str:
        handle = self.keep(pause.options)
        shown = leading(enumerate(pause.labels), self.room // 3)
        rest = f" and {len(pause.options) - len(shown)} more" if len(shown) < len(pause.options) else ""
        return f"Items: {as_json(dict(shown))}{rest}." + (f" Their records are kept as {handle}." if handle else "")

    def _bounded(self, block: Json) -> Json:
        """A block of text is read by the model like any result, so the budget holds for it too."""
        holder = block.get("resource", block)
        if len(text := holder.get("text", "")) <= self.room:
            return block
        shown = {"text": _preview(Excerpt(text), Select(), self.keep(text), self.room)}
        if "resource" not in block:
            return block | shown
        return block | {"resource": holder | shown | {"mimeType": "application/json"}}

    def keep(self, value: Any) -> str | None:
        return self.cache.keep("result", value)


def _lifted(value: Any, blocks: list[Json]) -> Any:
    """Returns the value with its media moved to `blocks`, each once: servers repeat one in structured content."""
    if isinstance(value, list):
        return [_lifted(member, blocks) for member in value]
    if not isinstance(value, dict):
        return value
    if not is_media(value) or (payload := _payload(value)) is None:
        return {key: _lifted(member, blocks) for key, member in value.items()}
    if payload not in map(_payload, blocks):
        blocks.append(value)
    return f"… the {value['type']} is in a content block"


def _payload(block: Json) -> str | None:
    payload = block["resource"].get("blob") if block["type"] == "resource" else block.get("data")
    return payload if isinstance(payload, str) else None


def _preview(selected: Excerpt, select: Select, handle: str | None, room: int, note: str = "") -> str:
    """Returns the start of a large value. Without a `handle` it was not kept, so there is no `next` part to offer."""
    if not select.is_narrowing:
        room = min(room, max(weights.PREVIEW_LEAST, int(room * weights.PREVIEW_SHARE)))
    head: Json = {"handle": handle} if handle else {"kept": False}
    if note:
        head["note"] = note
    content = selected.value
    if isinstance(content, dict):
        payload = next(iter(payloads_in(content)), None)
        if select.fields or payload is None or 2 * len(as_json(payload.content)) < len(as_json(content)):
            cuts = [head | {"cut": True, "value": shrunk(content, *cut)} for cut in weights.VALUE_CUTS]
            return first_fitting([*cuts, head | {"keys": len(content)}], room)
        if payload.keys:
            head["path"] = ".".join(filter(None, [select.path, *payload.keys]))
            head |= {"rest": _rest(rest, room // 4)} if (rest := without(content, payload.keys)) else {}
        selected, content = Excerpt(payload.content), payload.content
    if isinstance(content, list):
        whole, least = _of_rows(selected, select, head, room), {"count": selected.count or len(content)}
    else:
        whole, least = _of_text(selected, select, head, room), {"characters": len(str(content))}
    return first_fitting([whole, least | {"handle": handle}], room)


def _rest(envelope: Json, room: int) -> Any:
    """Returns what surrounds the rows, such as a total or the next page's cursor, cut as little as will do."""
    cuts = (envelope, *(shrunk(envelope, *cut) for cut in weights.VALUE_CUTS), shrunk(envelope, 0, 0, 0))
    return json.loads(first_fitting(cuts, room))


def _of_rows(selected: Excerpt, select: Select, head: Json, room: int) -> Json:
    rows = selected.value
    answer = head | {"count": selected.count or len(rows)}
    if not select.is_narrowing:
        shapes = (shape_of(rows, levels) for levels in (2, 1))
        answer |= next(({"shape": shape} for shape in shapes if len(as_json(shape)) <= room // 2), {})
    if "path" in head:
        select = select.model_copy(update={"path": head["path"]})
    frame = answer | {"rows": [], "cut": True} | _next(head, select.after(10**_DIGITS))
    most, least = (None, 1) if select.is_narrowing else (weights.PREVIEW_ROWS, weights.PREVIEW_LEAST_ROWS)
    shown, is_cut = _first_rows(rows[:most], least, room - len(as_json(frame)))
    answer |= {"rows": shown, "cut": True} if is_cut else {"rows": shown}
    return answer | _next(head, select.after(len(shown))) if 0 < len(shown) < len(rows) else answer


def _first_rows(rows: list[Any], least: int, room: int) -> tuple[list[Any], bool]:
    """Returns whole rows if `least` of them fit, else rows cut as little as will do, and whether they are cut."""
    least = min(least, len(rows))
    if len(whole := leading(rows, room)) >= least:
        return whole, False
    shown: list[Any] = []
    for cut in weights.VALUE_CUTS:
        shown = leading((shrunk(row, *cut) for row in rows[:least]), room)
        if len(shown) == least:
            break
    return shown, shown != rows[: len(shown)]


def _of_text(selected: Excerpt, select: Select, head: Json, room: int) -> Json:
    text = str(selected.value)
    answer = head | {"lines": selected.count or len(text.splitlines()), "characters": len(text)}
    path = {"path": path} if (path := head.get("path", select.path)) else {}
    frame = answer | {"text": ""} | _next(head, path | {"offset": 10**_DIGITS})
    shown = _first_lines(text, room - len(as_json(frame)))
    following = _next(head, path | {"offset": selected.offset + len(shown)}) if len(shown) < len(text) else {}
    return answer | {"text": shown} | following


def _first_lines(text: str, room: int) -> str:
    """Returns whole lines, unless the first alone is too long."""
    shown = text[: max(0, room)]
    while shown and (size := len(as_json(shown))) > room:  # escapes take room too
        shown = shown[: min(len(shown) - 1, len(shown) * room // size)]
    return shown if len(shown) == len(text) else shown[: shown.rfind("\n") + 1] or shown


def _next(head: Json, select: Json) -> Json:
    return {"next": select} if "handle" in head else {}
