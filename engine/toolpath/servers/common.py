"""What both servers share: error statuses, the approval routes, the sign-in pages and monitoring."""

from collections.abc import Callable, Collection
from html import escape
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, FastAPI, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import PydanticSerializationError
from starlette.types import ASGIApp

from toolpath.gateway.approvers import Approver
from toolpath.gateway.audit import REGISTRY
from toolpath.gateway.policy import Refused
from toolpath.gateway.service import Overloaded, OverQuota, Service
from toolpath.gateway.team.team import Team
from toolpath.gateway.text import as_json
from toolpath.gateway.waiting import WaitingWrite
from toolpath.servers import bodies
from toolpath.servers.guard import Guard
from toolpath_cypher import errors

_Id = Annotated[str, Path(description="The write's id.")]
_Reason = Annotated[str, Body(embed=True, max_length=1000, description="The reason, which the caller sees.")]

_STATUSES = (
    (errors.EmptyCatalogError, 409),
    (errors.NotFoundError, 404),
    (Refused, 403),
    (errors.InputError, 400),
    (errors.FormatError, 409),
    (OverQuota, 429),
    (errors.ToolpathError, 503),
)
_PROBLEMS: dict[int | str, str] = {
    400: "The input is invalid.",
    403: "The caller may not do this.",
    404: "There is no such tool.",
    409: "The catalog is empty, or its data has a newer format.",
    422: "The request does not fit its schema.",
    429: "The caller is over its quota.",
    502: "An upstream request of a query failed.",
    503: "The server is overloaded, or Neo4j or the embedding model cannot be reached.",
}
# Each page takes the caller, the source, and a link or a code.
_START_PAGE = """<p>The gateway's caller <b>{0}</b> will act as you in <b>{1}</b>. If that is not you, close this page.
<p><a href="{2}">Sign in</a>"""
_LAST_PAGE = """<p>To finish, give this code to your own agent: <code>{2}</code>
<p>Do not share it with anyone else. It lets <b>{0}</b> act as you in <b>{1}</b>."""
_PAGE_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


def guarded(app: ASGIApp, service: Service, token: str | None, allowed_hosts: Collection[str]) -> ASGIApp:
    """Returns the app behind the checks of token, host, origin and size."""
    app = Guard(app, token, allowed_hosts)
    if isinstance(service, Team) and service.has_callers:
        from toolpath.servers.auth import authenticated  # which imports the slow SDK

        return authenticated(app, service)
    return app


def base_app(service: Service, *routes: APIRouter, **options: Any) -> FastAPI:
    """Returns an app with these routes and the common ones. It answers each error with a status and a Problem."""
    app = FastAPI(openapi_url=None, generate_unique_id_function=lambda route: route.name, **options)
    problems = {code: {"model": bodies.Problem, "description": text} for code, text in _PROBLEMS.items()}
    for each in (*routes, _common_routes(service)):
        app.include_router(each, responses=problems)
    if isinstance(service, Team):
        _add_sign_in_pages(app, service)

    @app.exception_handler(errors.ToolpathError)
    async def refused(_: Request, error: errors.ToolpathError) -> Response:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        if isinstance(error, errors.RunError):  # from a query. A run reports its failure as an event
            status = {"binding": 400, "request": 403}.get(error.stage, 502)
        more = {"nearest": error.nearest, "suggestion": error.suggestion} if isinstance(error, errors.FindError) else {}
        response = _problem(status, type(error).__name__, str(error), **more)
        if isinstance(error, Overloaded):
            response.headers["Retry-After"] = str(error.retry_after)
        return response

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _problem(422, "InvalidRequest", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(PydanticSerializationError)
    @app.exception_handler(UnicodeEncodeError)
    async def unprintable(_: Request, error: Exception) -> Response:
        return _problem(400, "InputError", "The request holds text that is not valid Unicode, or is nested too deeply.")

    return app


def _problem(status: int, error: str, message: str, **more: Any) -> Response:
    return Response(as_json({"error": error, "message": message, **more}), status, media_type="application/json")


def _common_routes(service: Service) -> APIRouter:
    routes = APIRouter()

    async def approver(http: Request) -> Approver:
        return Approver(service, service.gateway_of(http.scope))

    who = Depends(approver)

    @routes.get("/approvals", summary="List the writes that wait for your approval")
    async def list_approvals(me: Approver = who) -> list[WaitingWrite]:
        return await service.ask(me.gateway, me.waiting)

    @routes.get("/approvals/{approval_id}", summary="Get a waiting write, or its outcome")
    async def get_approval(approval_id: _Id, me: Approver = who) -> WaitingWrite:
        return await service.ask(me.gateway, lambda: me.get(approval_id))

    @routes.post("/approvals/{approval_id}/approve", summary="Approve a write and send it")
    async def approve_write(approval_id: _Id, me: Approver = who) -> WaitingWrite:
        return await me.decide(approval_id, True)

    @routes.post("/approvals/{approval_id}/reject", summary="Reject a write")
    async def reject_write(approval_id: _Id, reason: _Reason = "", me: Approver = who) -> WaitingWrite:
        return await me.decide(approval_id, False, reason)

    @routes.get("/health", summary="Check that the service is alive")
    async def health() -> bodies.Status:
        return bodies.Status(status="alive")

    @routes.get("/ready", summary="Check that the service can answer")
    def ready() -> bodies.Status:
        service.check_ready()
        return bodies.Status(status="ready")

    @routes.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        return Response(generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)

    return routes


def _add_sign_in_pages(app: FastAPI, team: Team) -> None:
    """Adds the two pages of a sign-in to a source. They are public, since a browser has no token."""

    @app.get("/sign-in/{link}", include_in_schema=False)
    def start(link: str) -> Response:
        return _page(_START_PAGE, lambda: team.sign_ins.start(link))

    @app.get("/sign-in/callback/{source}", include_in_schema=False)
    def finish(request: Request, source: str, state: str = "") -> Response:
        query = request.scope["query_string"].decode(errors="replace")
        return _page(_LAST_PAGE, lambda: team.sign_ins.finish(source, state, query))


def _page(template: str, step: Callable[[], tuple[Any, str]]) -> Response:
    try:
        login, value = step()
        status, body = 200, template.format(*map(escape, (login.caller, login.source, value)))
    except errors.InputError as error:
        status, body = 400, f"<p>{escape(str(error))}"
    return HTMLResponse(f'<!doctype html><html lang="en"><title>Sign in</title>{body}', status, _PAGE_HEADERS)
