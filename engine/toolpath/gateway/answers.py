"""How a run's end reads to a model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.gateway.blocks import with_blocks_apart
from toolpath.gateway.kept import Shelf
from toolpath.gateway.previews import preview
from toolpath.gateway.selecting import Selected, selected
from toolpath.gateway.selection import Select
from toolpath.gateway.text import as_json, as_text, clipped, leading
from toolpath.gateway.waiting import WaitingWrite
from toolpath.running.events import Paused, PlanCompleted, PlanFailed
from toolpath.weights.gateway import CHARACTERS_PER_TOKEN
from toolpath_cypher.errors import InputError, ReturnableError
from toolpath_ingest.model import Json

_NOTE_SHARE = 4  # notes take at most a quarter of the budget


@dataclass(frozen=True)
class Answer:
    """`blocks` are MCP content blocks: images, audio and resources."""

    text: str | None
    note: str = ""
    blocks: list[Json] = field(default_factory=list)

    def __str__(self) -> str:
        """For a way in that has only text."""
        left_out = [f"[{block['type']} left out]" for block in self.blocks if block["type"] != "text"]
        texts = [block["text"] for block in self.blocks if block["type"] == "text"]
        return "\n".join(filter(None, [self.text, self.note, *texts, *left_out]))


def says_nothing(result: Any) -> bool:
    """As a write with no reply does, or several of them."""
    return all(each is None or each == "" for each in (result if isinstance(result, list) and result else [result]))


@dataclass(frozen=True)
class AnswerWriter:
    """Writes answers within a token budget. Without a `shelf` nothing is kept, so there is no handle to offer."""

    shelf: Shelf | None
    max_tokens: int

    @property
    def room(self) -> int:
        return self.max_tokens * CHARACTERS_PER_TOKEN

    def completed(self, end: PlanCompleted, select: Select, beside: list[Json]) -> Answer:
        """A write's reply says what it touched: beside its result, or in place of an empty one."""
        touched = leading(end.touched, self.room // (2 * _NOTE_SHARE))
        touched += [f"{len(end.touched) - len(touched)} more"] * (len(touched) < len(end.touched))
        if touched and says_nothing(end.result):
            calls = {"calls": len(end.result)} if isinstance(end.result, list) and len(end.result) > 1 else {}
            return self.result({"done": touched} | calls, Select(), end.notes, beside)
        answer = self.result(end.result, select, end.notes, beside)
        return replace(answer, note=f"{answer.note} Touched: {', '.join(touched)}.".strip()) if touched else answer

    def result(self, result: Any, select: Select, notes: list[str], beside: list[Json]) -> Answer:
        """`beside` has the blocks that an MCP server sent with its value."""
        value, blocks = with_blocks_apart(result, beside)
        blocks = [self._bounded(block) for block in blocks]
        note = clipped(" ".join(filter(None, notes)), self.max_tokens // _NOTE_SHARE)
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
            part, select, handle = Selected(part.value), Select(keep=True), self.keep(part.value)
        if self.shelf and handle and (select.picks_rows or select.keep):
            self.shelf.set_picked_from(handle, select.picks_rows)
        if not ((select.is_narrowing or select.keep) and isinstance(part.value, list | str)):
            is_abridged = select.is_abridging and part.value != whole
            head = {"handle": handle} if select.keep or (is_abridged and handle) else {}
            if note:
                head["note"] = note
            if len(text := as_json(head | {"value": part.value} if head else part.value)) <= self.room:
                return text
        return preview(part, select, handle, self.room, note)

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
        """How a write stands that has no result."""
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
        shown = {"text": preview(Selected(text), Select(), self.keep(text), self.room)}
        if "resource" not in block:
            return block | shown
        return block | {"resource": holder | shown | {"mimeType": "application/json"}}

    def keep(self, value: Any) -> str | None:
        return self.shelf.keep("result", value) if self.shelf else None
