"""The HTTP service. A pause carries the run's whole state, so any replica can resume it."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Path, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from toolpath.catalog import Catalog
from toolpath.gateway.calling import Gateway
from toolpath.gateway.queries import run_query
from toolpath.gateway.runs import RunOptions
from toolpath.gateway.service import Service, service_of
from toolpath.planning.plan import Plan
from toolpath.repair.pipeline import Task, refract_in
from toolpath.repair.result import Refraction
from toolpath.running.executor import Executors
from toolpath.search.selection import Selection
from toolpath.servers import bodies
from toolpath.servers.common import base_app, guarded
from toolpath.servers.streaming import stream_run
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import ToolSchema

_RUNS_LISTED = 100
_LIMITS = set(bodies.RequestBody.model_fields)  # a request may narrow its caller's view with these
_ToolName = Annotated[str, Path(description="The tool's name or operation.")]
_RunId = Annotated[str, Path(description="The run's id, from its first event.")]
_STREAM: dict[int | str, Any] = {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}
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

    Without `allow_writes`, it approves no write. A Team, in place of the catalog, has its own executors, views and
    tokens.
    """
    service = service_of(catalog, executor, allow_writes, token=token)
    app = base_app(service, _routes(service), title="Toolpath", version=version("toolpath"))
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

    def gateway_of(http: Request, request: object) -> Gateway:
        """Returns the caller's gateway, restricted further if the request's body says so."""
        limits = request.model_dump(include=_LIMITS, exclude_defaults=True) if isinstance(request, BaseModel) else {}
        return service.gateway_of(http.scope).restricted(**limits)

    def route(method: str, path: str, summary: str) -> Callable[[Callable[..., Any]], None]:
        """Returns a decorator for a handler that takes the caller's gateway, and runs in a worker thread."""

        def add(handler: Callable[..., Any]) -> None:
            async def endpoint(http: Request, **given: Any) -> Any:
                gateway = gateway_of(http, given.get("request"))
                return await service.ask(gateway, partial(handler, gateway, **given))

            signature = inspect.signature(handler)
            first, *others = signature.parameters.values()
            parameters = [first.replace(name="http", annotation=Request), *others]
            endpoint.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
            routes.add_api_route(path, endpoint, methods=[method], summary=summary, name=handler.__name__)

        return add

    @route("GET", "/tools", "List the catalog's tools")
    def list_tools(gateway: Gateway) -> list[bodies.ToolName]:
        return [bodies.ToolName.model_validate(tool) for tool in gateway.catalog.tools()]

    @route("GET", "/tools/{name:path}", "Get a tool's whole definition")
    def get_tool(gateway: Gateway, name: _ToolName) -> ToolSchema:
        return gateway.tool(name)

    @route("POST", "/search", "Search for the tools that fit a prompt")
    def search(gateway: Gateway, request: bodies.SearchRequest) -> list[bodies.HitBody]:
        hits = gateway.catalog.search(request.prompt, request.top_k, max_tokens=request.max_tokens)
        return [bodies.HitBody.model_validate(dict(hit) | {"tool": gateway.offered(hit.tool)}) for hit in hits]

    @route("POST", "/select", "Select the target tool for a prompt, or check a model's choice")
    def select(gateway: Gateway, request: bodies.SelectRequest) -> Selection:
        return gateway.planner().select(request.prompt, request.proposed)

    @route("POST", "/plan", "Get the calls that reach a goal")
    def plan(gateway: Gateway, request: bodies.PromptPlanRequest) -> Plan:
        catalog, known = gateway.planner(request.target), {"memory": request.memory, "context": request.context}
        return gateway.plan_with_pins(catalog.plan(request.prompt, request.target, request.entities, **known))

    @route("POST", "/resolve", "Get the plan for calls with finds, lookups included")
    def resolve(gateway: Gateway, request: bodies.ResolveRequest) -> Plan:
        catalog = gateway.planner(*(call.name for call in request.calls))
        return gateway.plan_with_pins(catalog.resolve(gateway.with_pins(request.calls), memory=request.memory))

    @routes.post("/query", summary="Get the rows that a find matches, or the result of SQL over finds")
    async def query_rows(http: Request, request: bodies.QueryRequest) -> list[Any]:
        if not service.makes_calls:
            raise InputError("This service makes no calls. Start it with --gateway to run queries.")
        gateway, options = gateway_of(http, request), RunOptions(max_requests=request.max_requests)
        _, rows = await service.call(gateway, "query", lambda: run_query(gateway, request.find, request.sql, options))
        return rows

    @route("POST", "/refract", "Check tool calls, and repair them")
    def refract(gateway: Gateway, request: bodies.RefractRequest) -> Refraction:
        calls = gateway.with_pins(request.calls)
        task = Task.of(calls, request.memory, request.query, None, request.use_given_operators_only)
        # `catalog.refract` would answer an outage with an empty verdict. Here that must be a 503.
        return gateway.repaired(lambda catalog: catalog.sessions.read(lambda session: refract_in(session, task)))

    @route("POST", "/plans", "Save calls as a tool")
    def save_plan(gateway: Gateway, request: bodies.SavePlanRequest) -> ToolSchema:
        return gateway.save_plan(**dict(request))

    @routes.post("/run", summary="Run calls, streaming events", response_class=StreamingResponse, responses=_STREAM)
    async def run(http: Request, request: bodies.RunRequest) -> StreamingResponse:
        return await stream_run(service, gateway_of(http, request), request)

    @route("GET", "/runs", "List the records of your latest runs")
    def list_runs(gateway: Gateway) -> list[bodies.RunRecord]:
        return gateway.caller.cache.newest("run", _RUNS_LISTED)

    @route("GET", "/runs/{run_id}", "Get the record of what a run did")
    def get_run(gateway: Gateway, run_id: _RunId) -> bodies.RunRecord:
        return bodies.RunRecord(**gateway.caller.cache.get("run", run_id))

    @route("GET", "/sign-ins", "List the sources that you can sign in to")
    def list_sign_ins(gateway: Gateway) -> list[bodies.SignIn]:
        logins = gateway.caller.logins.items()
        return [bodies.SignIn(source=source, is_signed_in=login.is_signed_in()) for source, login in logins]

    @route("POST", "/sign-ins/{source}", "Start a sign-in to a source, or finish it with its code")
    def sign_in(gateway: Gateway, source: _Source, request: bodies.SignInRequest) -> bodies.Status:
        return bodies.Status(status=gateway.caller.login(source).sign_in(request.code))

    @route("DELETE", "/sign-ins/{source}", "Sign out of a source, and revoke the tokens")
    def sign_out(gateway: Gateway, source: _Source) -> bodies.Status:
        return bodies.Status(status=gateway.caller.login(source).sign_out())

    return routes
