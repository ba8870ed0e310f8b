"""Authenticates a request by a static token, or by a JWT as the MCP authorization specification describes.

The gateway is an OAuth resource server. It publishes its metadata (RFC 9728), and accepts only tokens issued for it.
"""

import hashlib
import logging
from typing import Any

import jwt
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser, BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import build_resource_metadata_url, create_protected_resource_routes
from pydantic import AnyHttpUrl, ConfigDict, TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from toolpath.gateway.team.config import Config, JwtConfig
from toolpath.gateway.team.team import IDENTITY, Team
from toolpath.servers.guard import audit_refusal, is_public, refusal

logger = logging.getLogger(__name__)

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_LEEWAY_SECONDS = 30  # for the provider's clock
_FETCH_SECONDS = 5
# With no slash added, since clients compare an issuer letter by letter.
_as_url = TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True)).validate_python


def authenticated(app: ASGIApp, team: Team) -> ASGIApp:
    """Returns the app behind a token check, which always uses the current config."""
    check = _TokenCheck(app, team.config)

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal check
        if check.config is not team.config:
            check = _TokenCheck(app, team.config)
        await (app if is_public(scope) else check)(scope, receive, send)

    return checked


class _TokenCheck:
    """The token check for one config, and the SDK's TokenVerifier. It passes no token on, so none can go upstream."""

    def __init__(self, app: ASGIApp, config: Config) -> None:
        self.config, self._app = config, app
        callers = config.callers.items()
        self._by_digest = {_digest(each.token.get_secret_value()): name for name, each in callers if each.token}
        self._by_subject = {each.subject: name for name, each in callers if each.subject}
        self._metadata, url, self._scopes = None, None, []
        if provider := config.jwt:
            resource, issuer, self._scopes = _as_url(provider.audience), _as_url(provider.issuer), provider.scopes
            self._keys = jwt.PyJWKClient(provider.jwks_url, timeout=_FETCH_SECONDS)
            self._metadata = create_protected_resource_routes(resource, [issuer], self._scopes or None, "Toolpath")[0]
            url = build_resource_metadata_url(resource)
        required = RequireAuthMiddleware(self._admit, self._scopes, url, scopes_supported=self._scopes or None)
        self._protected = AuthenticationMiddleware(required, BearerAuthBackend(self))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._metadata and scope["path"] == self._metadata.path:
            return await self._metadata(scope, receive, send)
        await self._protected(scope, receive, send)
        if IDENTITY not in scope:
            user = scope.get("user")
            audit_refusal(scope, user.access_token.client_id if isinstance(user, AuthenticatedUser) else None)
        return None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuses a valid token that maps to no view: the provider knows that user, and the gateway does not."""
        access = scope["user"].access_token
        if view := access.claims["view"]:
            scope[IDENTITY] = access.client_id, view
        await (self._app if view else refusal(403, "This caller has no view on the gateway."))(scope, receive, send)

    async def verify_token(self, token: str) -> AccessToken | None:
        if name := self._by_digest.get(_digest(token)):
            return self._access(name, self._scopes)
        if (provider := self.config.jwt) is None:
            return None
        try:
            return await run_in_threadpool(self._verify_jwt, token, provider)
        except jwt.PyJWKClientConnectionError:
            logger.warning("Cannot fetch the provider's keys from %s, so a JWT was refused.", provider.jwks_url)
        except (jwt.PyJWTError, ValueError) as error:
            logger.info("A token was refused: %s", type(error).__name__)
        return None

    def _verify_jwt(self, token: str, provider: JwtConfig) -> AccessToken:
        claims = jwt.decode(
            token,
            self._keys.get_signing_key_from_jwt(token).key,
            _ALGORITHMS,
            {"require": ["exp", provider.subject_claim]},
            audience=provider.audience,
            issuer=provider.issuer,
            leeway=_LEEWAY_SECONDS,
        )
        subject, groups = str(claims[provider.subject_claim]), _texts(claims.get(provider.groups_claim))
        view = next((view for group, view in provider.groups.items() if group in groups), provider.view)
        scopes = " ".join(_texts(claims.get("scope") or claims.get("scp"))).split()
        return self._access(self._by_subject.get(subject, f"jwt:{subject}"), scopes, view)

    def _access(self, name: str, scopes: list[str], view: str | None = None) -> AccessToken:
        view = listed.view if (listed := self.config.callers.get(name)) else view
        return AccessToken(token="", client_id=name, scopes=scopes, claims={"view": view})


def _digest(token: str) -> bytes:
    """Returns the key under which a token is looked up, so that the lookup's timing reveals nothing about it."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _texts(claim: Any) -> list[str]:
    return [each for each in (claim if isinstance(claim, list) else [claim]) if isinstance(each, str)]
