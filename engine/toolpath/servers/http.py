"""The HTTP service. A pause travels with its state, so replicas can share one Neo4j."""

import dataclasses
import json
from collections.abc import Callable, Collection
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, FastAPI, Path, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic_core import PydanticSerializationError

from toolpath.catalog import Catalog
from toolpath.gateway.access import Access, Order
from toolpath.gateway.asking import ask as ask_question
from toolpath.gateway.lanes import Overloaded, OverQuota
from toolpath.gateway.policy import Refused
from toolpath.gateway.service import Service, service_of
from toolpath.gateway.team.team import Team
from toolpath.gateway.text import as_json
from toolpath.planning.plan import Plan
from toolpath.reading.stated import stated_value
from toolpath.repair.pipeline import Task, refract_in
from toolpath.repair.result import Refraction
from toolpath.running.executor import Executors
from toolpath.search.selection import Selection
from toolpath.servers import bodies
from toolpath.servers.guard import Guard
from toolpath.servers.operating import operating_routes
from toolpath.servers.runs import stream_run
from toolpath.servers.sign_in_pages import sign_in_routes
from toolpath_cypher.errors import (
    EmptyCatalogError,
    FindError,
    FormatError,
    InputError,
    NotFoundError,
    RunError,
    ToolpathError,
)
from toolpath_ingest.model import ToolSchema

T = TypeVar("T")

_TOOL_NAME = "The tool's name or operation."
_RUNS_LISTED = 100
_RUN_ID = "The `run` of its first event."
_Source = Annotated[str, Path(description="The source's name.")]
_STATUSES = (
    (EmptyCatalogError, 409),
    (NotFoundError, 404),
    (Refused, 403),
    (InputError, 400),
    (FormatError, 409),
    (OverQuota, 429),
    (ToolpathError, 503),
)
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": bodies.Problem, "description": meaning}
    for status, meaning in {
        400: "The input is wrong.",
        403: "The caller may not do this.",
        404: "There is no such tool.",
        409: "The catalog is empty, or the data is of a newer format.",
        422: "The request does not fit its schema.",
        429: "The caller is over its quota.",
        502: "An upstream server failed a question's lookup.",
        503: "The server is overloaded, or Neo4j or the embedding model cannot be reached.",
    }.items()
}


def create_app(
    catalog: Catalog | Service,
    *,
    executor: Executors | None = None,
    allow_writes: bool = False,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
) -> FastAPI:
    """Without an `executor`, `/run` makes dry runs only. Without `allow_writes`, it approves no write.

    A Team in place of the catalog brings its own executors, views and tokens.
    """
    service = service_of(catalog, executor, allow_writes, token=token)
    app = FastAPI(
        title="Toolpath",
        version=version("toolpath"),
        openapi_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, token=token, allowed_hosts=allowed_hosts)
    if isinstance(service, Team) and service.has_callers:
        from toolpath.servers.authenticating import authenticated

        app.add_middleware(authenticated, service)
    app.include_router(_routes(service), responses=_PROBLEMS)
    app.include_router(operating_routes(service), responses=_PROBLEMS)
    app.router.routes += sign_in_routes(service)

    @app.get("/openapi.json", include_in_schema=False)
    def document(request: Request) -> dict[str, Any]:
        described: dict[str, Any] = app.openapi() | {"servers": [{"url": str(request.base_url).rstrip("/")}]}
        if token or service.has_callers:
            schemes = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
            described |= {"components": described["components"] | schemes, "security": [{"token": []}]}
        return described

    return answering_errors(app)


def answering_errors(app: FastAPI) -> FastAPI:
    """The app, with each error as a status and a Problem."""

    @app.exception_handler(ToolpathError)
    def refused(_: Request, error: ToolpathError) -> JSONResponse:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        if isinstance(error, RunError):  # only a question's: a run reports its failure as an event
            status = {"binding": 400, "request": 403}.get(error.stage, 502)
        more = {"nearest": error.nearest, "suggestion": error.suggestion} if isinstance(error, FindError) else {}
        response = _problem(status, type(error).__name__, str(error), **more)
        if isinstance(error, Overloaded):
            response.headers["Retry-After"] = str(error.retry_after)
        return response

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return _problem(422, "InvalidRequest", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(PydanticSerializationError)
    @app.exception_handler(UnicodeEncodeError)
    def unprintable(_: Request, error: Exception) -> JSONResponse:
        return _problem(400, "InputError", "The request holds text that is not valid Unicode, or is nested too deeply.")

    return app


def _routes(service: Service) -> APIRouter:
    routes = APIRouter()

    async def ask(http: Request, request: bodies.RequestBody | None, question: Callable[[Access], T]) -> T:
        gateway = service.gateway_of(http.scope)
        return await service.ask(gateway, lambda: question(_narrowed(gateway.access, request)))

    @routes.get("/tools", summary="List the catalog's tools")
    async def list_tools(http: Request) -> list[bodies.ToolName]:
        tools = await ask(http, None, lambda access: access.view.catalog().tools())
        return [bodies.ToolName.model_validate(tool, from_attributes=True) for tool in tools]

    @routes.get("/tools/{name:path}", summary="Get a tool's whole definition")
    async def get_tool(http: Request, name: Annotated[str, Path(description=_TOOL_NAME)]) -> ToolSchema:
        return await ask(http, None, lambda access: access.tool(name))

    @routes.post("/search", summary="Search for the tools that fit a prompt")
    async def search(http: Request, request: bodies.SearchRequest) -> list[bodies.Hit]:
        hits = await ask(http, request, lambda access: access.search(request.prompt, request.top_k, request.max_tokens))
        return [bodies.Hit.model_validate(hit, from_attributes=True) for hit in hits]

    @routes.post("/select", summary="Find the tool that finishes a job, or guard a model's choice")
    async def select(http: Request, request: bodies.SelectRequest) -> Selection:
        return await ask(http, request, lambda access: access.planner([]).select(request.prompt, request.proposed))

    @routes.post("/plan", summary="Get the calls that reach a goal")
    async def plan(http: Request, request: bodies.PlanRequest) -> Plan:
        def planned(access: Access) -> Plan:
            catalog = access.planner([request.target] if request.target else [])
            known = {"memory": request.memory, "context": request.context}
            return access.settled(catalog.plan(request.prompt, request.target, request.entities, **known))

        return await ask(http, request, planned)

    @routes.post("/resolve", summary="Get the plan for calls with finds, lookups included")
    async def resolve(http: Request, request: bodies.ResolveRequest) -> Plan:
        def resolved(access: Access) -> Plan:
            catalog = access.planner([call.name for call in request.calls])
            return access.settled(catalog.resolve(access.ruled(request.calls), memory=request.memory))

        return await ask(http, request, resolved)

    @routes.post("/query", summary="Get the rows that a find matches, or those of SQL over finds")
    async def query_rows(http: Request, request: bodies.QueryRequest) -> list[Any]:
        if not service.makes_calls:
            raise InputError("This service makes no calls. Start it with --gateway to ask questions.")
        gateway, order = service.gateway_of(http.scope), Order(max_requests=request.max_requests)
        access = _narrowed(gateway.access, request)
        return await service.call(gateway, "query", lambda: ask_question(access, request.find, request.sql, order)[1])

    @routes.post("/refract", summary="Get the verdict on tool calls, and their repair")
    async def refract(http: Request, request: bodies.RefractRequest) -> Refraction:
        def refracted(access: Access) -> Refraction:
            calls = access.ruled(request.calls)
            task = Task.of(calls, request.memory, request.query, None, request.use_given_operators_only)
            # Not `catalog.refract`, which gives no verdict in an outage. Here that is a 503.
            repair = access.repairing(access.view.catalog()).sessions.read(
                lambda session: refract_in(session, task, stated_value)
            )
            access.check(repair)
            return repair

        return await ask(http, request, refracted)

    @routes.post("/plans", summary="Save calls as a tool")
    async def save_plan(http: Request, request: bodies.SavePlanRequest) -> ToolSchema:
        plan = request.calls, request.name, request.parameters, request.description
        return await ask(http, None, lambda access: access.save_plan(*plan))

    stream: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}

    @routes.post(
        "/run", summary="Run calls, and stream the runner's events", response_class=StreamingResponse, responses=stream
    )
    async def run(http: Request, request: bodies.RunRequest) -> StreamingResponse:
        gateway = service.gateway_of(http.scope)
        return await stream_run(service, gateway, _narrowed(gateway.access, request), request)

    @routes.get("/runs", summary="List the records of your latest runs")
    async def list_runs(http: Request) -> list[bodies.RunRecord]:
        shelf = service.gateway_of(http.scope).access.caller.shelf
        records = await ask(http, None, lambda _: shelf.newest("run", _RUNS_LISTED) if shelf else [])
        return [bodies.RunRecord.model_validate(record) for record in records]

    @routes.get("/runs/{run_id}", summary="Get the record of what a run did")
    async def get_run(http: Request, run_id: Annotated[str, Path(description=_RUN_ID)]) -> bodies.RunRecord:
        return await ask(http, None, lambda access: bodies.RunRecord.model_validate(access.kept("run", run_id)))

    @routes.get("/sign-ins", summary="List the upstreams that you can sign in to")
    async def list_sign_ins(http: Request) -> list[bodies.SignIn]:
        def listed(access: Access) -> list[bodies.SignIn]:
            logins = access.caller.logins.values()
            return [bodies.SignIn(source=login.source, is_signed_in=login.is_signed_in()) for login in logins]

        return await ask(http, None, listed)

    @routes.post("/sign-ins/{source}", summary="Start a sign-in to an upstream, or finish it with its code")
    async def sign_in(http: Request, source: _Source, request: bodies.SignInRequest) -> bodies.Status:
        return bodies.Status(
            status=await ask(http, None, lambda access: access.caller.login(source).sign_in(request.code))
        )

    @routes.delete("/sign-ins/{source}", summary="Sign out of an upstream, and revoke the tokens")
    async def sign_out(http: Request, source: _Source) -> bodies.Status:
        return bodies.Status(status=await ask(http, None, lambda access: access.caller.login(source).sign_out()))

    return routes


def _narrowed(access: Access, request: bodies.RequestBody | None) -> Access:
    if request is None:
        return access
    view = access.view.narrowed(request.allow, request.sources, request.tags, request.read_only)
    return dataclasses.replace(access, view=view)


def _problem(status: int, error: str, message: str, **more: Any) -> JSONResponse:
    return JSONResponse(json.loads(as_json({"error": error, "message": message, **more})), status)
