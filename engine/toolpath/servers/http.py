"""The HTTP service. A pause travels with its state, so replicas can share one Neo4j."""

from collections.abc import Callable, Collection
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, FastAPI, Path, Request
from fastapi.responses import StreamingResponse

from toolpath.catalog import Catalog
from toolpath.gateway import asking
from toolpath.gateway.calling import Gateway
from toolpath.gateway.runs import RunOptions
from toolpath.gateway.service import Service, service_of
from toolpath.planning.plan import Plan
from toolpath.repair.pipeline import Task, refract_in
from toolpath.repair.result import Refraction
from toolpath.running.executor import Executors
from toolpath.search.selection import Selection
from toolpath.servers import bodies
from toolpath.servers.operating import guarded, operating_app
from toolpath.servers.runs import stream_run
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import ToolSchema

T = TypeVar("T")

_RUNS_LISTED = 100
_LIMITS = set(bodies.RequestBody.model_fields)  # by which a request narrows its caller's view
_ToolName = Annotated[str, Path(description="The tool's name or operation.")]
_RunId = Annotated[str, Path(description="The `run` of its first event.")]
_Source = Annotated[str, Path(description="The source's name.")]


def create_app(
    catalog: Catalog | Service,
    *,
    executor: Executors | None = None,
    allow_writes: bool = False,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
) -> FastAPI:
    """Returns the HTTP service. Without an `executor`, `/run` makes dry runs only.

    Without `allow_writes`, it approves no write. A Team in place of the catalog brings its own executors, views and
    tokens.
    """
    service = service_of(catalog, executor, allow_writes, token=token)
    app = operating_app(service, _routes(service), title="Toolpath", version=version("toolpath"))
    app.add_middleware(guarded, service, token, allowed_hosts)

    @app.get("/openapi.json", include_in_schema=False)
    def document(request: Request) -> dict[str, Any]:
        described: dict[str, Any] = app.openapi() | {"servers": [{"url": str(request.base_url).rstrip("/")}]}
        if token or service.has_callers:
            schemes = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
            described |= {"components": described["components"] | schemes, "security": [{"token": []}]}
        return described

    return app


def _routes(service: Service) -> APIRouter:
    routes = APIRouter()

    def gateway_of(http: Request, request: bodies.RequestBody | None) -> Gateway:
        gateway = service.gateway_of(http.scope)
        return gateway.restricted(**request.model_dump(include=_LIMITS, exclude_defaults=True)) if request else gateway

    async def ask(http: Request, request: bodies.RequestBody | None, question: Callable[[Gateway], T]) -> T:
        gateway = gateway_of(http, request)
        return await service.ask(gateway, lambda: question(gateway))

    @routes.get("/tools", summary="List the catalog's tools")
    async def list_tools(http: Request) -> list[bodies.ToolName]:
        return await ask(http, None, lambda gateway: [*map(bodies.ToolName.model_validate, gateway.catalog.tools())])

    @routes.get("/tools/{name:path}", summary="Get a tool's whole definition")
    async def get_tool(http: Request, name: _ToolName) -> ToolSchema:
        return await ask(http, None, lambda gateway: gateway.tool(name))

    @routes.post("/search", summary="Search for the tools that fit a prompt")
    async def search(http: Request, request: bodies.SearchRequest) -> list[bodies.Hit]:
        def found(gateway: Gateway) -> list[bodies.Hit]:
            hits = gateway.catalog.search(request.prompt, request.top_k, max_tokens=request.max_tokens)
            return [bodies.Hit.model_validate(dict(hit) | {"tool": gateway.offered(hit.tool)}) for hit in hits]

        return await ask(http, request, found)

    @routes.post("/select", summary="Find the tool that finishes a job, or guard a model's choice")
    async def select(http: Request, request: bodies.SelectRequest) -> Selection:
        return await ask(http, request, lambda gateway: gateway.planner().select(request.prompt, request.proposed))

    @routes.post("/plan", summary="Get the calls that reach a goal")
    async def plan(http: Request, request: bodies.PlanRequest) -> Plan:
        def planned(gateway: Gateway) -> Plan:
            catalog, known = gateway.planner(request.target), {"memory": request.memory, "context": request.context}
            return gateway.settled(catalog.plan(request.prompt, request.target, request.entities, **known))

        return await ask(http, request, planned)

    @routes.post("/resolve", summary="Get the plan for calls with finds, lookups included")
    async def resolve(http: Request, request: bodies.ResolveRequest) -> Plan:
        def resolved(gateway: Gateway) -> Plan:
            catalog = gateway.planner(*(call.name for call in request.calls))
            return gateway.settled(catalog.resolve(gateway.ruled(request.calls), memory=request.memory))

        return await ask(http, request, resolved)

    @routes.post("/query", summary="Get the rows that a find matches, or those of SQL over finds")
    async def query_rows(http: Request, request: bodies.QueryRequest) -> list[Any]:
        if not service.makes_calls:
            raise InputError("This service makes no calls. Start it with --gateway to ask questions.")
        gateway, options = gateway_of(http, request), RunOptions(max_requests=request.max_requests)
        return await service.call(gateway, "query", lambda: asking.ask(gateway, request.find, request.sql, options)[1])

    @routes.post("/refract", summary="Get the verdict on tool calls, and their repair")
    async def refract(http: Request, request: bodies.RefractRequest) -> Refraction:
        def refracted(gateway: Gateway) -> Refraction:
            calls = gateway.ruled(request.calls)
            task = Task.of(calls, request.memory, request.query, None, request.use_given_operators_only)
            # Not `catalog.refract`, which gives no verdict in an outage. Here that is a 503.
            return gateway.repaired(lambda catalog: catalog.sessions.read(lambda now: refract_in(now, task)))

        return await ask(http, request, refracted)

    @routes.post("/plans", summary="Save calls as a tool")
    async def save_plan(http: Request, request: bodies.SavePlanRequest) -> ToolSchema:
        return await ask(http, None, lambda gateway: gateway.save_plan(**dict(request)))

    stream: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}

    @routes.post(
        "/run", summary="Run calls, and stream the runner's events", response_class=StreamingResponse, responses=stream
    )
    async def run(http: Request, request: bodies.RunRequest) -> StreamingResponse:
        return await stream_run(service, gateway_of(http, request), request)

    @routes.get("/runs", summary="List the records of your latest runs")
    async def list_runs(http: Request) -> list[bodies.RunRecord]:
        return await ask(http, None, lambda gateway: gateway.caller.cache.newest("run", _RUNS_LISTED))

    @routes.get("/runs/{run_id}", summary="Get the record of what a run did")
    async def get_run(http: Request, run_id: _RunId) -> bodies.RunRecord:
        return bodies.RunRecord(**await ask(http, None, lambda gateway: gateway.caller.cache.get("run", run_id)))

    @routes.get("/sign-ins", summary="List the upstreams that you can sign in to")
    async def list_sign_ins(http: Request) -> list[bodies.SignIn]:
        def listed(gateway: Gateway) -> list[bodies.SignIn]:
            logins = gateway.caller.logins.items()
            return [bodies.SignIn(source=source, is_signed_in=login.is_signed_in()) for source, login in logins]

        return await ask(http, None, listed)

    @routes.post("/sign-ins/{source}", summary="Start a sign-in to an upstream, or finish it with its code")
    async def sign_in(http: Request, source: _Source, request: bodies.SignInRequest) -> bodies.Status:
        status = await ask(http, None, lambda gateway: gateway.caller.login(source).sign_in(request.code))
        return bodies.Status(status=status)

    @routes.delete("/sign-ins/{source}", summary="Sign out of an upstream, and revoke the tokens")
    async def sign_out(http: Request, source: _Source) -> bodies.Status:
        return bodies.Status(status=await ask(http, None, lambda gateway: gateway.caller.login(source).sign_out()))

    return routes
