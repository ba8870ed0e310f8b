"""Who sent a request: a static token, or a JWT as the MCP authorization specification lays out."""

import hashlib
import logging
from dataclasses import dataclass
from typing import Any

import jwt
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.concurrency import run_in_threadpool
from starlette.types import Scope

from toolpath.gateway.team.config import Config, JwtConfig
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
        self.provider = config.jwt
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
            return _access(identity, self.provider.scopes if self.provider else [])
        if self.provider is None:
            return None
        try:
            claims = await run_in_threadpool(self._claims, token, self.provider)
        except jwt.PyJWKClientConnectionError:
            logger.warning("Cannot fetch the provider's keys from %s, so a JWT was refused.", self.provider.jwks_url)
            return None
        except (jwt.PyJWTError, ValueError) as error:
            logger.info("A token was refused: %s", type(error).__name__)
            return None
        scopes = _texts(claims.get("scope") or claims.get("scp"))
        return _access(self._identity(claims, self.provider), " ".join(scopes).split())

    @staticmethod
    def identity_of(request: Scope) -> Identity | None:
        user = request.get("user")
        if not isinstance(user, AuthenticatedUser):
            return None
        return Identity(user.access_token.client_id, (user.access_token.claims or {}).get("view"))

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


def _access(identity: Identity, scopes: list[str]) -> AccessToken:
    return AccessToken(token="", client_id=identity.name, scopes=scopes, claims={"view": identity.view})


def _digest(token: str) -> bytes:
    """Tokens are looked up by digest, so the time that a miss takes tells nothing of them."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _texts(claim: Any) -> list[str]:
    return [each for each in (claim if isinstance(claim, list) else [claim]) if isinstance(each, str)]
