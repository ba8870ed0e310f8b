"""Where a server process sends its audit lines and its spans."""

import contextlib
import logging
import logging.handlers
import os
from collections.abc import Iterator

from toolpath.gateway.audit import AUDIT
from toolpath_cypher.errors import InputError

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


@contextlib.contextmanager
def auditing(path: str | os.PathLike[str] | None) -> Iterator[None]:
    """To standard error, or to a file, which is opened again after it has been rotated."""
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


@contextlib.contextmanager
def tracing() -> Iterator[None]:
    """Export spans if OpenTelemetry's own variables name a collector."""
    if not any(map(os.environ.get, _ENDPOINTS)):
        yield
        return
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        logging.getLogger(__name__).warning("A collector is set, but no spans are sent. Install toolpath[otel].")
        yield
        return
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "toolpath")})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()
