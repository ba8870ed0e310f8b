"""Who sent a request: a static token, or a JWT as the MCP authorization specification lays out.

The gateway is an OAuth resource server. It publishes its metadata (RFC 9728), and takes only tokens made for it.
"""

import hashlib
import logging
from dataclasses import dataclass
from typing import Any

import jwt
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser, BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import build_resource_metadata_url, create_protected_resource_routes
from pydantic import AnyHttpUrl, ConfigDict, TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from toolpath.servers.guard import is_open
from toolpath.servers.team.config import Config, JwtConfig
from toolpath_ingest.model import Json

logger = logging.getLogger(__name__)

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_LEEWAY_SECONDS = 30  # for the provider's clock
_FETCH_SECONDS = 5


@dataclass(frozen=True)
class Identity:
    """With no `view`, the provider knows this person and the gateway does not."""

    name: str
    view: str | None


class Authority:
    """The SDK's TokenVerifier. What it hands on holds no token, so nothing behind it can pass one upstream."""

    def __init__(self, config: Config) -> None:
        self._jwt = config.jwt
        self._keys = jwt.PyJWKClient(config.jwt.jwks_url, timeout=_FETCH_SECONDS) if config.jwt else None
        self._by_digest: dict[bytes, Identity] = {}
        self._by_subject: dict[str, Identity] = {}
        for name, caller in config.callers.items():
            if caller.token:
                self._by_digest[_digest(caller.token.get_secret_value())] = Identity(name, caller.view)
            if caller.subject:
                self._by_subject[caller.subject] = Identity(name, caller.view)

    async def verify_token(self, token: str) -> AccessToken | None:
        if identity := self._by_digest.get(_digest(token)):
            return _access(identity, self._jwt.scopes if self._jwt else [])
        if self._jwt is None:
            return None
        try:
            claims = await run_in_threadpool(self._claims, token, self._jwt)
        except jwt.PyJWKClientConnectionError:
            logger.warning("Cannot fetch the provider's keys from %s, so a JWT was refused.", self._jwt.jwks_url)
            return None
        except (jwt.PyJWTError, ValueError) as error:
            logger.info("A token was refused: %s", type(error).__name__)
            return None
        scopes = _texts(claims.get("scope") or claims.get("scp"))
        return _access(self._identity(claims, self._jwt), " ".join(scopes).split())

    @staticmethod
    def identity_of(request: Scope) -> Identity | None:
        user = request.get("user")
        if not isinstance(user, AuthenticatedUser):
            return None
        return Identity(user.access_token.client_id, (user.access_token.claims or {}).get("view"))

    def around(self, app: ASGIApp) -> ASGIApp:
        """The app behind the check of each request's token."""
        metadata = self._metadata()
        url = build_resource_metadata_url(_as_url(self._jwt.audience)) if self._jwt else None
        scopes = self._jwt.scopes if self._jwt else []
        required = RequireAuthMiddleware(_for_members(app), scopes, url, scopes_supported=scopes or None)
        protected = AuthenticationMiddleware(required, BearerAuthBackend(self))

        async def routed(scope: Scope, receive: Receive, send: Send) -> None:
            if is_open(scope):
                return await app(scope, receive, send)
            if metadata and scope["path"] == metadata.path:
                return await metadata(scope, receive, send)
            return await protected(scope, receive, send)

        return routed

    def _metadata(self) -> Route | None:
        if self._jwt is None:
            return None
        resource, issuer = _as_url(self._jwt.audience), _as_url(self._jwt.issuer)
        return create_protected_resource_routes(resource, [issuer], self._jwt.scopes or None, "Toolpath")[0]

    def _claims(self, token: str, provider: JwtConfig) -> Json:
        assert self._keys is not None
        return jwt.decode(
            token,
            self._keys.get_signing_key_from_jwt(token).key,
            _ALGORITHMS,
            {"require": ["exp", provider.subject_claim]},
            audience=provider.audience,
            issuer=provider.issuer,
            leeway=_LEEWAY_SECONDS,
        )

    def _identity(self, claims: Json, provider: JwtConfig) -> Identity:
        subject, groups = str(claims[provider.subject_claim]), _texts(claims.get(provider.groups_claim))
        view = next((view for group, view in provider.groups.items() if group in groups), provider.view)
        return self._by_subject.get(subject) or Identity(f"jwt:{subject}", view)


def _for_members(app: ASGIApp) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        identity = Authority.identity_of(scope)
        refusal = JSONResponse({"error": "Refused", "message": "This caller has no view on the gateway."}, 403)
        await (app if identity and identity.view else refusal)(scope, receive, send)

    return checked


def _access(identity: Identity, scopes: list[str]) -> AccessToken:
    return AccessToken(token="", client_id=identity.name, scopes=scopes, claims={"view": identity.view})


def _digest(token: str) -> bytes:
    """Tokens are looked up by digest, so the time that a miss takes tells nothing of them."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _texts(claim: Any) -> list[str]:
    return [each for each in (claim if isinstance(claim, list) else [claim]) if isinstance(each, str)]


def _as_url(text: str) -> AnyHttpUrl:
    """With no slash added, since clients compare an issuer letter by letter."""
    return TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True)).validate_python(text)
