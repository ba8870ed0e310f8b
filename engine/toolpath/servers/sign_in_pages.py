"""The two pages that a person sees while signing in to an upstream. They are open: a browser has no gateway token."""

from collections.abc import Callable
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route

from toolpath.gateway.service import Service
from toolpath.gateway.team.team import Team
from toolpath_cypher.errors import InputError

_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


def sign_in_routes(service: Service) -> list[Route]:
    if not isinstance(service, Team):
        return []

    def start(request: Request) -> str:
        login, url = service.sign_ins.start(request.path_params["link"])
        return (
            f"<p>The gateway's caller <b>{escape(login.caller)}</b> will act as you in <b>{escape(login.source)}</b>. "
            f'If that is not you, close this page.<p><a href="{escape(url)}">Sign in</a>'
        )

    def finish(request: Request) -> str:
        state, query = request.query_params.get("state", ""), request.scope["query_string"].decode(errors="replace")
        login, code = service.sign_ins.finish(request.path_params["source"], state, query)
        return (
            f"<p>To finish, give this code to your own agent: <code>{code}</code><p>Send it to nobody else. "
            f"It lets <b>{escape(login.caller)}</b> act as you in <b>{escape(login.source)}</b>."
        )

    return [_page("/sign-in/{link}", start), _page("/sign-in/callback/{source}", finish)]


def _page(path: str, body_of: Callable[[Request], str]) -> Route:
    def page(request: Request) -> HTMLResponse:
        try:
            status, body = 200, body_of(request)
        except InputError as error:
            status, body = 400, f"<p>{escape(str(error))}"
        return HTMLResponse(f'<!doctype html><html lang="en"><title>Sign in</title>{body}', status, _HEADERS)

    return Route(path, page)
