"""Writes the reply that a model gets at the end of a run, within a token budget."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.gateway.results.cache import UNKNOWN_ORIGIN, CallerCache, ResultOrigin
from toolpath.gateway.results.previews import preview
from toolpath.gateway.results.selection import Excerpt, Select, selected
from toolpath.gateway.text import abridged, as_json, as_text, clipped, leading
from toolpath.running.events import Paused, PlanCompleted, PlanFailed
from toolpath.running.media import is_media, split_media
from toolpath.weights.gateway import CHARACTERS_PER_TOKEN
from toolpath_cypher.errors import InputError, ReturnableError, without_map_advice
from toolpath_ingest.model import Json

_NOTE_SHARE = 4  # notes take at most a quarter of the budget


@dataclass(frozen=True)
class ToolReply:
    text: str | None
    note: str = ""
    blocks: list[Json] = field(default_factory=list)  # MCP content blocks: images, audio and resources

    def __str__(self) -> str:
        """Returns the reply for a client that takes only text."""
        texts = [block.get("resource", block).get("text", f"[{block['type']} left out]") for block in self.blocks]
        return "\n".join(filter(None, [self.text, self.note, *texts]))


def is_empty(result: Any) -> bool:
    """Returns whether this is the empty result of a write, or a list of such results."""
    return all(each is None or each == "" for each in (result if isinstance(result, list) and result else [result]))


@dataclass(frozen=True)
class ReplyWriter:
    """A result that does not fit is stored in `cache`, and the reply has its preview and its handle."""

    cache: CallerCache
    max_tokens: int
    origin: ResultOrigin = UNKNOWN_ORIGIN  # of the result that it writes

    @property
    def room(self) -> int:
        """The budget in characters."""
        return self.max_tokens * CHARACTERS_PER_TOKEN

    def completed(self, end: PlanCompleted, select: Select, blocks: list[Json]) -> ToolReply:
        """Returns the last step's result, with the rows that the writes touched and the earlier steps' results."""
        if end.results:
            results = {label: "done" if is_empty(each) else each for label, each in end.results.items()}
            earlier = ReplyWriter(self.cache, self.max_tokens // 2).result(results, Select(brief=select.brief), [], [])
            rest = replace(self, max_tokens=self.max_tokens - len(str(earlier)) // CHARACTERS_PER_TOKEN)
            last = rest.completed(end.model_copy(update={"results": {}}), select, blocks)
            note = f"{last.note}\nEarlier steps: {earlier.text}".strip()
            return ToolReply(last.text, note, earlier.blocks + last.blocks)
        touched = abridged(end.touched, self.room // (2 * _NOTE_SHARE))
        if touched and is_empty(end.result):
            calls = {"calls": len(end.result)} if isinstance(end.result, list) and len(end.result) > 1 else {}
            return self.result({"done": touched} | calls, Select(), end.notes, blocks)
        reply = self.result(end.result, select, end.notes, blocks)
        return replace(reply, note=f"{reply.note} Touched: {', '.join(touched)}.".strip()) if touched else reply

    def result(self, result: Any, select: Select, notes: list[str], sent_blocks: list[Json]) -> ToolReply:
        """Returns the selected part of a result. Its media, and the blocks that its server sent, go beside it."""
        value, blocks = split_media(result)
        blocks += sent_blocks
        value = _without_media(value, blocks)
        blocks = [self._within_budget(block) for block in blocks]
        note = self._note(notes)
        if value is None and blocks:
            return ToolReply(None, note, blocks)
        if select == Select() and len(text := as_text(value)) + len(note) <= self.room:
            return ToolReply(text, note, blocks)
        value = json.loads(as_json(value))
        handle = self.cache.store("result", value, self.origin)
        try:
            return ToolReply(self.part(value, select, handle, note), blocks=blocks)
        except InputError as error:
            stored = f", and read_result has its result as {handle}" if handle else ""
            raise ReturnableError("InvalidSelection", f"The call was made{stored}. {error}") from None

    def stored_part(self, handle: str, select: Select) -> ToolReply:
        """Returns part of a stored result. A count or a filter over a partial list repeats the list's caveat."""
        whole, origin = self.cache.get("result", handle), self.cache.origin(handle)
        note = self._note([origin.caveat] if select.needs_every_row else [])
        return ToolReply(replace(self, origin=origin).part(whole, select, handle, note))

    def part(self, whole: Any, select: Select, handle: str | None, note: str = "") -> str:
        """Returns the selected part of a stored result as JSON, or a preview of that part."""
        part = selected(whole, select, self.origin.row_type)
        if select.keep and part.value is not whole:
            origin = self.origin if part.is_typed else ResultOrigin(self.origin.caveat)
            part, select, handle = (
                Excerpt(part.value),
                Select(keep=True),
                self.cache.store("result", part.value, origin),
            )
        shows_subset = select.selects_rows and not select.count
        if (shows_subset or select.keep) and handle and (entry := self.cache.entry(handle)):
            entry.showed_subset = shows_subset
        if not ((select.is_narrowing or select.keep) and isinstance(part.value, list | str)):
            is_abridged = select.is_abridging and part.value != whole
            head = {"handle": handle} if select.keep or (is_abridged and handle) else {}
            if note:
                head["note"] = note
            if len(text := as_json(head | {"value": part.value} if head else part.value)) <= self.room:
                return text
        return preview(part, select, handle, self.room, note)

    def failure(self, end: PlanFailed) -> ReturnableError:
        """Returns a failed run's error. The finished steps come first, since a long message is cut at its end."""
        done = ""
        if end.results:
            handle = self.cache.store("result", end.results)
            done = f"These steps had results{f', kept as {handle}' if handle else ''}: {', '.join(end.results)}. "
        cause = f"{end.stage}/{end.code}: {end.message}"
        return ReturnableError("RunFailed", f"{cause} {done}".strip() if end.code == "no_match" else done + cause)

    def question(self, pause: Paused, handle: str | None) -> ReturnableError:
        """Returns a paused run's question, with the call that answers it."""
        resume = f'run_plan(resume="{handle}", answer=' if handle else None
        if pause.reason == "slot":
            how = f"Give it in `answers` as {pause.question!r}"
            if resume:
                how += f", or with {resume}...)"
            return ReturnableError("InputNeeded", f"{pause.message} {how}.")
        if pause.reason == "approval":
            how = f"Ask the user, then call {resume}true)." if resume else "This client cannot ask for approval."
            return ReturnableError("ApprovalNeeded", f"{how} {pause.message}")
        how = f"Choose with {resume}NUMBER)." if resume else "Call again with the item's own id."
        return ReturnableError("ChoiceNeeded", f"{len(pause.options)} items match. {how} {self._choices(pause)}")

    def _note(self, notes: list[str]) -> str:
        return clipped(without_map_advice(" ".join(filter(None, notes))), self.max_tokens // _NOTE_SHARE)

    def _choices(self, pause: Paused) -> str:
        handle = self.cache.store("result", pause.options)
        shown = leading(enumerate(pause.labels), self.room // 3)
        rest = f" and {len(pause.options) - len(shown)} more" if len(shown) < len(pause.options) else ""
        return f"Items: {as_json(dict(shown))}{rest}." + (f" Their records are kept as {handle}." if handle else "")

    def _within_budget(self, block: Json) -> Json:
        """Returns the block, or its preview if it holds too much text."""
        holder = block.get("resource", block)
        if len(text := holder.get("text", "")) <= self.room:
            return block
        shown = {"text": preview(Excerpt(text), Select(), self.cache.store("result", text), self.room)}
        if "resource" not in block:
            return block | shown
        return block | {"resource": holder | shown | {"mimeType": "application/json"}}


def _without_media(value: Any, blocks: list[Json]) -> Any:
    """Returns the value with its media moved to `blocks`, each once: servers repeat them in structured content."""
    if isinstance(value, list):
        return [_without_media(member, blocks) for member in value]
    if not isinstance(value, dict):
        return value
    if not is_media(value) or (data := _media_data(value)) is None:
        return {key: _without_media(member, blocks) for key, member in value.items()}
    if data not in map(_media_data, blocks):
        blocks.append(value)
    return f"… the {value['type']} is in a content block"


def _media_data(block: Json) -> str | None:
    data = block["resource"].get("blob") if block["type"] == "resource" else block.get("data")
    return data if isinstance(data, str) else None
