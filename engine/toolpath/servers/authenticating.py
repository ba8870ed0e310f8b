"""The check of each request's token, for a gateway that tells its callers apart.

The gateway is an OAuth resource server. It publishes its metadata (RFC 9728), and takes only tokens made for it.
"""

from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.routes import build_resource_metadata_url, create_protected_resource_routes
from pydantic import AnyHttpUrl, ConfigDict, TypeAdapter
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from toolpath.gateway.team.identity import Authority
from toolpath.servers.guard import is_open


def authenticated(app: ASGIApp, authority: Authority) -> ASGIApp:
    """The app behind the check of each request's token."""
    metadata, url, scopes = None, None, []
    if provider := authority.provider:
        resource, scopes = _as_url(provider.audience), provider.scopes
        metadata = create_protected_resource_routes(resource, [_as_url(provider.issuer)], scopes or None, "Toolpath")[0]
        url = build_resource_metadata_url(resource)
    required = RequireAuthMiddleware(_for_members(app), scopes, url, scopes_supported=scopes or None)
    protected = AuthenticationMiddleware(required, BearerAuthBackend(authority))

    async def routed(scope: Scope, receive: Receive, send: Send) -> None:
        if is_open(scope):
            return await app(scope, receive, send)
        if metadata and scope["path"] == metadata.path:
            return await metadata(scope, receive, send)
        return await protected(scope, receive, send)

    return routed


def _for_members(app: ASGIApp) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        identity = Authority.identity_of(scope)
        refusal = JSONResponse({"error": "Refused", "message": "This caller has no view on the gateway."}, 403)
        await (app if identity and identity.view else refusal)(scope, receive, send)

    return checked


def _as_url(text: str) -> AnyHttpUrl:
    """With no slash added, since clients compare an issuer letter by letter."""
    return TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True)).validate_python(text)
