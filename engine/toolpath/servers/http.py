"""The HTTP service. It holds no state, so replicas can share one Neo4j."""

import json
from collections.abc import Collection, Iterator
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Path, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic_core import PydanticSerializationError

from toolpath.catalog import Catalog
from toolpath.finding.selection import Selection
from toolpath.planning.plan import Plan
from toolpath.repair.pipeline import Task, refract_in
from toolpath.repair.result import Refraction
from toolpath.running.executor import Executors
from toolpath.running.runner import Run
from toolpath.servers import bodies
from toolpath.servers.guard import Guard
from toolpath_cypher.errors import EmptyCatalogError, FormatError, InputError, NotFoundError, ToolpathError
from toolpath_ingest.model import ToolSchema

_STATUSES = (
    (EmptyCatalogError, 409),
    (NotFoundError, 404),
    (InputError, 400),
    (FormatError, 409),
    (ToolpathError, 503),
)
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": bodies.Problem, "description": meaning}
    for status, meaning in {
        400: "The input is wrong.",
        404: "There is no such tool.",
        409: "The catalog is empty, or the data is of a newer format.",
        422: "The request does not fit its schema.",
        503: "Neo4j or the embedding model cannot be reached.",
    }.items()
}


def create_app(
    catalog: Catalog,
    *,
    executor: Executors | None = None,
    allow_writes: bool = False,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
) -> FastAPI:
    """Without an `executor`, `/run` makes dry runs only. Without `allow_writes`, it approves no write."""
    app = FastAPI(
        title="Toolpath",
        version=version("toolpath"),
        openapi_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, token=token, allowed_hosts=allowed_hosts)
    app.include_router(_routes(catalog, executor, allow_writes), responses=_PROBLEMS)

    @app.get("/openapi.json", include_in_schema=False)
    def document(request: Request) -> dict[str, Any]:
        described: dict[str, Any] = app.openapi() | {"servers": [{"url": str(request.base_url).rstrip("/")}]}
        if token:
            schemes = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
            described |= {"components": described["components"] | schemes, "security": [{"token": []}]}
        return described

    @app.exception_handler(ToolpathError)
    def refused(_: Request, error: ToolpathError) -> JSONResponse:
        return _problem(
            next(status for kind, status in _STATUSES if isinstance(error, kind)), type(error).__name__, str(error)
        )

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return _problem(422, "InvalidRequest", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(PydanticSerializationError)
    @app.exception_handler(UnicodeEncodeError)
    def unprintable(_: Request, error: Exception) -> JSONResponse:
        return _problem(400, "InputError", "The request holds text that is not valid Unicode, or is nested too deeply.")

    return app


def _routes(catalog: Catalog, executor: Executors | None, allow_writes: bool) -> APIRouter:
    routes = APIRouter()

    def for_caller(request: bodies.Request) -> Catalog:
        return catalog.restrict(
            allow=request.allow, sources=request.sources, tags=request.tags, read_only=request.read_only
        )

    @routes.get("/health", summary="Check that the service is alive")
    async def health() -> bodies.Status:
        return bodies.Status(status="alive")

    @routes.get("/ready", summary="Check that the service can answer")
    def ready() -> bodies.Status:
        try:
            catalog.search("tool", 1)
        except ToolpathError as error:
            raise ToolpathError(f"The service is not ready ({type(error).__name__}).") from None
        return bodies.Status(status="ready")

    @routes.get("/tools", summary="List the catalog's tools")
    def list_tools() -> list[bodies.ToolName]:
        return [bodies.ToolName.model_validate(tool, from_attributes=True) for tool in catalog.tools()]

    @routes.get("/tools/{name:path}", summary="Get a tool's whole definition")
    def get_tool(name: Annotated[str, Path(description="The tool's name or operation.")]) -> ToolSchema:
        return catalog.tool(name)

    @routes.post("/search", summary="Search for the tools that fit a prompt")
    def search(request: bodies.SearchRequest) -> list[bodies.Hit]:
        hits = for_caller(request).search(request.prompt, request.top_k, max_tokens=request.max_tokens)
        return [bodies.Hit.model_validate(hit, from_attributes=True) for hit in hits]

    @routes.post("/select", summary="Find the tool that finishes a job, or guard a model's choice")
    def select(request: bodies.SelectRequest) -> Selection:
        return for_caller(request).select(request.prompt, request.proposed)

    @routes.post("/plan", summary="Get the calls that reach a goal")
    def plan(request: bodies.PlanRequest) -> Plan:
        return for_caller(request).plan(
            request.prompt, request.target, request.entities, memory=request.memory, context=request.context
        )

    @routes.post("/refract", summary="Get the verdict on tool calls, and their repair")
    def refract(request: bodies.RefractRequest) -> Refraction:
        task = Task.of(request.calls, request.memory, request.query, None, request.use_given_operators_only)
        return for_caller(request).sessions.read(
            lambda session: refract_in(session, task)
        )  # so that an outage is a 503

    stream: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}

    @routes.post(
        "/run", summary="Run calls, and stream the runner's events", response_class=StreamingResponse, responses=stream
    )
    def run(request: bodies.RunRequest) -> StreamingResponse:
        if executor is None and not request.dry_run:
            raise InputError("This service makes dry runs only. Start it with --gateway to make calls.")
        # With writes allowed, the caller approves each one through `answers`.
        approve = False if allow_writes else lambda _: False
        options: dict[str, Any] = {
            "answers": request.answers,
            "goal": request.goal,
            "dry_run": request.dry_run,
            "approve": approve,
        }
        events = _as_sse(for_caller(request).run(request.state or request.calls or [], executor, **options))
        return StreamingResponse(events, media_type="text/event-stream")

    return routes


def _as_sse(run: Run) -> Iterator[str]:
    for event in run:
        yield f"event: {event.type}\ndata: {json.dumps(event.model_dump(), default=str)}\n\n"


def _problem(status: int, error: str, message: str) -> JSONResponse:
    return JSONResponse({"error": error, "message": message.encode(errors="replace").decode()}, status)
