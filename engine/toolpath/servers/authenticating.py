"""The check of each request's token, for a gateway that tells its callers apart.

The gateway is an OAuth resource server. It publishes its metadata (RFC 9728), and takes only tokens made for it.
"""

import functools

from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.routes import build_resource_metadata_url, create_protected_resource_routes
from pydantic import AnyHttpUrl, ConfigDict, TypeAdapter
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from toolpath.gateway.team.identity import Authority
from toolpath.gateway.team.team import Team
from toolpath.servers.guard import audit_refusal, is_open

_LET_IN = "toolpath.let_in"


def authenticated(app: ASGIApp, team: Team) -> ASGIApp:
    """The app behind the check of each request's token, by the config that is in force then."""
    behind = functools.lru_cache(1)(lambda authority: _behind(app, authority))

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        await behind(team.authority)(scope, receive, send)

    return checked


def _behind(app: ASGIApp, authority: Authority) -> ASGIApp:
    metadata, url, scopes = None, None, []
    if provider := authority.provider:
        resource, scopes = _as_url(provider.audience), provider.scopes
        metadata = create_protected_resource_routes(resource, [_as_url(provider.issuer)], scopes or None, "Toolpath")[0]
        url = build_resource_metadata_url(resource)
    required = RequireAuthMiddleware(_for_members(app), scopes, url, scopes_supported=scopes or None)
    protected = AuthenticationMiddleware(required, BearerAuthBackend(authority))

    async def routed(scope: Scope, receive: Receive, send: Send) -> None:
        if is_open(scope):
            await app(scope, receive, send)
        elif metadata and scope["path"] == metadata.path:
            await metadata(scope, receive, send)
        else:
            await protected(scope, receive, send)
            if not scope.get(_LET_IN):
                identity = Authority.identity_of(scope)
                audit_refusal(scope, identity.name if identity else None)

    return routed


def _for_members(app: ASGIApp) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        identity = Authority.identity_of(scope)
        refusal = JSONResponse({"error": "Refused", "message": "This caller has no view on the gateway."}, 403)
        scope[_LET_IN] = bool(identity and identity.view)
        await (app if scope[_LET_IN] else refusal)(scope, receive, send)

    return checked


def _as_url(text: str) -> AnyHttpUrl:
    """With no slash added, since clients compare an issuer letter by letter."""
    return TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True)).validate_python(text)
