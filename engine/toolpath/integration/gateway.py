"""Calls that a model makes through Toolpath: checked first, and answered with text that it can act on."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

from toolpath.calls.call import RESULT_CALL, Call
from toolpath.calls.references import literal
from toolpath.catalog import Catalog
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed
from toolpath.running.executor import Executors
from toolpath_cypher.errors import NotFoundError, ReturnableError
from toolpath_ingest.model import Json

CHARACTERS_PER_TOKEN = 3  # fewer than in a definition, since results are full of ids and numbers


@dataclass(frozen=True)
class Gateway:
    catalog: Catalog
    executor: Executors | None
    allow_writes: bool = False
    max_tokens: int = 4000

    def call(self, name: str, arguments: Json) -> str:
        """One call with plain values. Raises ReturnableError."""
        return self.run([Call(name=name, arguments=plain_arguments(self.catalog, name, arguments))])

    def run(self, calls: Any, answers: Json | None = None, goal: str | None = None) -> str:
        """A repair is offered and never run unseen, since a dropped filter could change what a call does."""
        checked = self.catalog.refract(calls, query=goal)
        if not checked.report.determination:
            advice = [issue.message for issue in checked.issues if issue.severity == "error"]
            advice += [
                f"Try instead: {'; '.join(map(str, checked.calls))}" if checked.calls else checked.report.reason or ""
            ]
            advice += [f"Ask the user for: {', '.join(checked.asks)}."] * bool(checked.asks)
            raise ReturnableError("InvalidCall", " ".join(advice))
        if not self.allow_writes:
            self._refuse_writes(checked.calls)
        run = self.catalog.run(checked.calls, self.executor, approve=self.allow_writes, answers=answers, goal=goal)
        return self._answer(run.finish())

    def _refuse_writes(self, calls: list[Call]) -> None:
        for call in calls:
            if call.name != RESULT_CALL and self.catalog.tool(call.name).effect != "read":
                raise ReturnableError("WritesOff", f"{call.name} may change data, and writes are not allowed here.")

    def _answer(self, end: Event) -> str:
        if isinstance(end, PlanCompleted):
            return clipped(end.result, self.max_tokens)
        if isinstance(end, PlanFailed):
            done = f" These steps had finished: {', '.join(end.results)}." * bool(end.results)
            raise ReturnableError("RunFailed", f"{end.stage}/{end.code}: {end.message}{done}")
        assert isinstance(end, Paused)
        if end.reason == "slot":
            raise ReturnableError("InputNeeded", f"{end.message} Give it in `answers` as {end.question!r}.")
        done = f" The first {len(end.state.results)} steps have run; send only the rest, with the item's own values."
        raise ReturnableError(
            "ChoiceNeeded", f"{end.message}{done} Items: {clipped(end.options, self.max_tokens // 2)}"
        )


def plain_arguments(catalog: Catalog, name: str, arguments: Json) -> Json:
    """A model's arguments to an exported tool, under the catalog's names and with no `$` read as a reference."""
    with contextlib.suppress(NotFoundError):  # refraction names the tool that was meant
        arguments = catalog.tool(name).restore_arguments(arguments)
    return dict(literal(arguments))


def clipped(value: Any, max_tokens: int) -> str:
    text = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, separators=(",", ":"))
    )
    limit = max_tokens * CHARACTERS_PER_TOKEN
    return text if len(text) <= limit else f"{text[: max(0, limit - 40)]}... [{len(text) - limit + 40} more characters]"
