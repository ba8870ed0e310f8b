"""The pages in a run's state. A resumed run replays its scans on them, so it sees the same rows and sends nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.model import Json, ToolSchema

Send = Callable[[ToolSchema, Json], Any]
UNSENT: Any = object()
PAST_END = Page(None)


def first_reply(state: RunState, step: int, tool: ToolSchema, arguments: Json, result: Any) -> Any:
    """A step's result without its `Page`, whose headers are kept for a later scan."""
    if not isinstance(result, Page):
        return result
    state.pages[_key(step, tool, arguments, 0)] = {"next": result.next_arguments, "headers": result.headers}
    return result.value


@dataclass(frozen=True)
class KeptPages:
    """The pages of one scan. `first` is the step's own result for `arguments`, or UNSENT."""

    state: RunState
    step: int
    tool: ToolSchema
    arguments: Json
    first: Any
    send: Send

    def get(self, arguments: Json, attempt: int) -> Page:
        """The reply to these arguments, which is fetched once for each attempt."""
        if "value" not in (kept := self._kept(arguments, attempt)):
            kept = self.state.pages[_key(self.step, self.tool, arguments, attempt)] = self._fetch(arguments)
        return PAST_END if kept.get("past_end") else Page(kept["value"], kept.get("next"), kept.get("headers"))

    def has(self, arguments: Json, attempt: int) -> bool:
        return "value" in self._kept(arguments, attempt)

    def _kept(self, arguments: Json, attempt: int) -> Json:
        kept = self.state.pages.get(_key(self.step, self.tool, arguments, attempt), {})
        # An earlier release kept no headers, so a list that had them starts again.
        is_first = not attempt and arguments == self.arguments and self.first is not UNSENT
        return kept | {"value": self.first} if is_first and self._earlier_name() not in self.state.next_pages else kept

    def of_earlier_release(self) -> list[Any] | None:
        """Every page of this list, if an earlier release had read it before the run paused."""
        name = self._earlier_name()
        if name not in self.state.whole_lists:
            return None
        pages = self.state.later_pages.get(self.step, [])
        return [self.first, *(page["result"] for page in pages if f"{self.step}.{page.get('call', 0)}" == name)]

    def _earlier_name(self) -> str | None:
        state = self.state
        if self.first is UNSENT or not (state.whole_lists or state.next_pages) or self.step >= len(state.sent):
            return None
        sent = state.sent[self.step]
        return f"{self.step}.{sent.index(self.arguments)}" if self.arguments in sent else None

    def _fetch(self, arguments: Json) -> Json:
        self.state.expect_requests(self.tool.name, 1, makes_them=True)
        try:
            result = self.send(self.tool, arguments)
        except RunError as error:
            paging = self.tool.metadata.facts.paging
            if arguments == self.arguments or error.status not in (400, 404, 416):
                raise
            if paging and error.status == paging.past_end:
                return {"value": None, "past_end": True}
            advice = map_advice(f"If it always answers so past its last page, state `paging.past_end: {error.status}`.")
            message = f"A later page of {self.tool.name} failed: {str(error).rstrip('.')}. {advice}"
            raise RunError(error.stage, "incomplete_list", message, error.status) from None
        if isinstance(result, Page):
            return {"value": result.value, "next": result.next_arguments, "headers": result.headers}
        return {"value": result}


def _key(step: int, tool: ToolSchema, arguments: Json, attempt: int) -> str:
    return fingerprint([step, tool.source, tool.operation, arguments, attempt])
