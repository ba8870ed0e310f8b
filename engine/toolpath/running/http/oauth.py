"""Access tokens from OAuth's client credentials grant (RFC 6749, section 4.4), through the MCP SDK's OAuth client."""

import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from toolpath.running.http.sending import Tls
from toolpath_cypher.errors import RunError
from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.documents.logs import private_urls

if TYPE_CHECKING:
    from mcp.client import oauth

_USUAL_LIFETIME = 300.0  # seconds, where the server names none


@dataclass(frozen=True, repr=False)
class Grant:
    """The cache key of a token. It includes the secret, so that a wrong secret does not get a cached token."""

    url: str
    scopes: tuple[str, ...]
    client_id: str
    client_secret: str
    tls: Tls


class Tokens:
    """Keeps each token until it expires. Threads that need the same one wait for a single request."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._tokens: dict[Grant, oauth.Tokens] = {}
        self._locks: dict[Grant, threading.Lock] = {}

    def get(self, grant: Grant, refused: str | None) -> str:
        """Returns an access token. `refused` is one that the API has just rejected."""
        from toolpath.defining.functions import awaited

        with self._locks.setdefault(grant, threading.Lock()):
            if not (tokens := self._tokens.get(grant)) or tokens.access_token == refused or tokens.expires_soon:
                tokens = awaited(self._fetch(grant))
                expires_at = tokens.expires_at or time.time() + _USUAL_LIFETIME
                self._tokens[grant] = tokens.model_copy(update={"expires_at": expires_at})
            return self._tokens[grant].access_token

    async def _fetch(self, grant: Grant, method: str = "client_secret_basic") -> "oauth.Tokens":
        from mcp.client import oauth

        server = oauth.AuthorizationServerMetadata(issuer=public_url(grant.url), token_endpoint=grant.url)
        client = oauth.RegisteredClient(
            issuer=server.issuer,
            client_id=grant.client_id,
            client_secret=grant.client_secret,
            token_endpoint_auth_method=method,
        )
        settings = oauth.ServerSettings(token_params={"resource": None}, token_timeout=self._timeout)
        context = oauth.StepContext(server_url=grant.url, settings=settings, http_client_factory=grant.tls.async_client)
        discovery = oauth.Discovery(authorization_server=server, resource="")
        try:
            with private_urls():
                return await oauth.OAuthSteps().request_tokens(
                    context, discovery, client, grant.scopes, grant_type="client_credentials"
                )
        except oauth.OAuthError as error:
            if error.response is None and isinstance(error, oauth.OAuthUnavailableError):
                code = "timeout" if error.reason == "timeout" else "connection"
                raise RunError("request", code, f"{error}.") from None
            status = error.response.status_code if error.response is not None else None
            if status in (400, 401) and method == "client_secret_basic":  # section 2.3.1 lets it want them in the body
                return await self._fetch(grant, "client_secret_post")
            reason = " ".join(str(part) for part in (status, error.error_code, error.description) if part) or error
            raise RunError("auth", "token_refused", f"{server.issuer} gave no token ({reason}).", status) from None
