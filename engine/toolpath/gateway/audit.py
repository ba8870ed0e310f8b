"""The record of each call: one JSON line on the logger `toolpath.audit`, and one OpenTelemetry span.

A line has the keys of what a write touched. Neither has any other value, a result or an error's text.
"""

import contextlib
import json
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from toolpath.gateway.kept import new_handle
from toolpath.gateway.metrics import EVENTS, UPSTREAM_SECONDS
from toolpath.running.approval import keys_in, may_write
from toolpath_cypher.errors import ReturnableError, RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import members_of

AUDIT = logging.getLogger("toolpath.audit")

Consent = Literal["standing", "confirmed", "client", "none"]  # on what ground a write goes ahead
_LONGEST_NAME = 200


@dataclass
class Audit:
    """The lines of one run. `decision` names the approval that a write goes ahead on, and who gave it."""

    caller: str | None
    run: str = field(default_factory=lambda: new_handle("run"))
    decision: Json = field(default_factory=dict)

    @contextlib.contextmanager
    def call(self, tool: ToolSchema, arguments: Json, consent: Consent) -> Iterator[Json]:
        """Put the call's `result` into the dict that it gives."""
        from opentelemetry import trace

        start, outcome, status = time.perf_counter(), "ok", None
        reply: Json = {}
        span_manager = trace.get_tracer("toolpath").start_as_current_span(
            f"execute_tool {tool.name}",
            attributes=self._attributes(tool),
            record_exception=False,
            set_status_on_exception=False,
        )
        with span_manager as span:
            try:
                yield reply
            except BaseException as error:
                outcome, status = outcome_of(error), getattr(error, "status", None)
                span.set_attribute("error.type", outcome)
                span.set_status(trace.StatusCode.ERROR)
                raise
            finally:
                known = [name for name in arguments if name in tool.parameters["properties"]]
                seconds = round(time.perf_counter() - start, 3)
                UPSTREAM_SECONDS.labels(tool.effect).observe(seconds)
                write = self._of_write(tool, arguments, reply.get("result")) if may_write(tool) else {}
                self.line(tool, outcome, consent, status=status, arguments=known, seconds=seconds, **write)

    def _of_write(self, tool: ToolSchema, arguments: Json, result: Any) -> Json:
        """`result_keys` say what a write made, which no argument can."""
        own = {key: each for key, each in members_of(result).items() if isinstance(each, str | int)}
        return {"keys": keys_in(tool, arguments), "result_keys": keys_in(tool, own) or None, **self.decision}

    def line(self, tool: ToolSchema | str, outcome: str, consent: Consent = "none", **more: Any) -> None:
        """`tool` is only a name where the caller's catalog has no such tool."""
        if isinstance(tool, str):
            about = {"tool": tool[:_LONGEST_NAME], "source": None, "effect": None, "approval": consent}
        else:
            approval = consent if may_write(tool) else "not_needed"
            about = {"tool": tool.name, "source": tool.source, "effect": tool.effect, "approval": approval}
        head = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "caller": self.caller, "run": self.run}
        details = {key: value for key, value in more.items() if value is not None}
        EVENTS.labels(about["effect"] or "none", outcome).inc()
        AUDIT.info("%s", json.dumps(head | about | {"outcome": outcome} | details, default=str))

    def _attributes(self, tool: ToolSchema) -> dict[str, str]:
        return {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool.name,
            "gen_ai.tool.type": "extension",
            "enduser.id": self.caller or "",
            "toolpath.run": self.run,
            "toolpath.source": tool.source,
            "toolpath.effect": tool.effect,
        }


def outcome_of(error: BaseException) -> str:
    if isinstance(error, RunError):
        return f"{error.stage}/{error.code}"
    return f"refused/{error.error_type}" if isinstance(error, ReturnableError) else f"error/{type(error).__name__}"
