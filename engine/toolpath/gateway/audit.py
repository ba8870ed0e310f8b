"""The audit log (JSON lines on the logger `toolpath.audit`), OpenTelemetry spans, and Prometheus metrics.

An audit line has the keys of the rows that a write touched. No other value, result or error text is ever recorded.
"""

import contextlib
import json
import logging.handlers
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from opentelemetry import trace
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from toolpath.gateway.results.cache import new_handle
from toolpath.running.approval import keys_in, may_write
from toolpath_cypher.errors import InputError, ReturnableError, RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import members_of

AUDIT = logging.getLogger("toolpath.audit")

# Anyone may read the metrics, so no label names a caller, a source or a tool.
REGISTRY = CollectorRegistry()
EVENTS = Counter("toolpath_events", "Audit lines.", ["effect", "outcome"], registry=REGISTRY)
UPSTREAM_SECONDS = Histogram("toolpath_upstream_seconds", "Time of upstream calls.", ["effect"], registry=REGISTRY)
IN_PROGRESS = Gauge("toolpath_under_way", "Jobs in progress.", ["work"], registry=REGISTRY)
CONFIG_REFUSED = Gauge("toolpath_config_refused", "1 while the config file cannot be reloaded.", registry=REGISTRY)

ApprovalBasis = Literal["standing", "confirmed", "client", "none"]  # why a write may be sent

_TRACER = trace.get_tracer("toolpath")
_LONGEST_NAME = 200


@dataclass
class RunAudit:
    """Writes one run's audit lines. `decision` has the id of the write's approval, and who gave it."""

    caller: str | None
    run: str = field(default_factory=lambda: new_handle("run"))
    decision: Json = field(default_factory=dict)

    def call(self, tool: ToolSchema, arguments: Json, basis: ApprovalBasis, send: Callable[[], Any]) -> Any:
        """Returns the result of `send`, and records the call however it ends."""
        start, outcome, status, result = time.perf_counter(), "ok", None, None
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool.name,
            "gen_ai.tool.type": "extension",
            "enduser.id": self.caller or "",
            "toolpath.run": self.run,
            "toolpath.source": tool.source,
            "toolpath.effect": tool.effect,
        }
        with _TRACER.start_as_current_span(
            f"execute_tool {tool.name}", attributes=attributes, record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                return (result := send())
            except BaseException as error:
                outcome, status = outcome_of(error), getattr(error, "status", None)
                span.set_attribute("error.type", outcome)
                span.set_status(trace.StatusCode.ERROR)
                raise
            finally:
                known = [name for name in arguments if name in tool.parameters["properties"]]
                seconds = round(time.perf_counter() - start, 3)
                UPSTREAM_SECONDS.labels(tool.effect).observe(seconds)
                write = self._write_details(tool, arguments, result) if may_write(tool) else {}
                self.line(tool, outcome, basis, status=status, arguments=known, seconds=seconds, **write)

    def _write_details(self, tool: ToolSchema, arguments: Json, result: Any) -> Json:
        """Returns the keys in a write's arguments and in its result, and its approval."""
        own = {key: each for key, each in members_of(result).items() if isinstance(each, str | int)}
        return {"keys": keys_in(tool, arguments), "result_keys": keys_in(tool, own) or None, **self.decision}

    def line(self, tool: ToolSchema | str, outcome: str, basis: ApprovalBasis = "none", **more: Any) -> None:
        """Writes one line. `tool` is a plain name if the catalog has no such tool."""
        if isinstance(tool, str):
            about = {"tool": tool[:_LONGEST_NAME], "source": None, "effect": None, "approval": basis}
        else:
            approval = basis if may_write(tool) else "not_needed"
            about = {"tool": tool.name, "source": tool.source, "effect": tool.effect, "approval": approval}
        head = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "caller": self.caller, "run": self.run}
        details = {key: value for key, value in more.items() if value is not None}
        EVENTS.labels(about["effect"] or "none", outcome).inc()
        AUDIT.info("%s", json.dumps(head | about | {"outcome": outcome} | details, default=str))


def outcome_of(error: BaseException) -> str:
    if isinstance(error, RunError):
        return f"{error.stage}/{error.code}"
    return f"refused/{error.error_type}" if isinstance(error, ReturnableError) else f"error/{type(error).__name__}"


@contextlib.contextmanager
def auditing(path: str | os.PathLike[str] | None) -> Iterator[None]:
    """Sends audit lines to standard error, or to a file, which is reopened after rotation."""
    try:
        handler = logging.handlers.WatchedFileHandler(path, encoding="utf-8") if path else logging.StreamHandler()
    except OSError as error:
        raise InputError(f"Cannot write the audit file {path}: {error.strerror}.") from error
    level, propagates = AUDIT.level, AUDIT.propagate
    AUDIT.addHandler(handler)
    AUDIT.setLevel(logging.INFO)
    AUDIT.propagate = False
    try:
        yield
    finally:
        AUDIT.propagate = propagates
        AUDIT.setLevel(level)
        AUDIT.removeHandler(handler)
        handler.close()


def tracing() -> contextlib.ExitStack:
    """Exports spans until the returned context ends, if OpenTelemetry's own variables name a collector."""
    stack = contextlib.ExitStack()
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        return stack
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider, export
    except ImportError:
        logging.getLogger(__name__).warning("Install toolpath[otel] to send spans to the collector.")
        return stack
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "toolpath")})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(export.BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    stack.callback(provider.shutdown)
    return stack
