"""Per-user OAuth to an upstream server. The MCP SDK's OAuth client gets, stores and refreshes the tokens.

Anyone can open a link, so signing in ends with a code that only the link's own caller can redeem. Without it, a caller
could send their link to a colleague and get the colleague's tokens.
"""

import json
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, urljoin

from mcp.client import oauth

from toolpath.defining.functions import awaited
from toolpath.gateway.audit import RunAudit
from toolpath.gateway.team.config import Config, SignInConfig, SignInSource
from toolpath.running.executor import IN_DOUBT, Executor
from toolpath.running.http.sending import Tls
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.text.secrets import MASK, masked

T = TypeVar("T")

_MINUTES = 15  # for each step of a sign-in


@dataclass(frozen=True)
class StoredLogin:
    """One caller's sign-in to one source. All of its state is in the store, so threads and replicas can share it."""

    caller: str
    source: str
    url: str = field(repr=False)
    ca_bundle: str | None
    config: SignInConfig = field(repr=False)

    @property
    def redirect_uri(self) -> str:
        """Each source has its own, so that one server's code is not accepted for another (RFC 9700, section 4.4.2)."""
        return f"{self.config.url.rstrip('/')}/sign-in/callback/{quote(self.source, safe='')}"

    def app(self) -> oauth.OAuthApp:
        source = self.config.sources[self.source]
        # An HTTP API's provider may refuse MCP's `resource` parameter.
        unsent: dict[str, str | None] = {"resource": None} if source.token_url else {}
        issuer = source.issuer or urljoin(source.token_url or "", "/")
        secret = source.client_secret and source.client_secret.get_secret_value()
        client = oauth.RegisteredClient(issuer=issuer, client_id=source.client_id or "", client_secret=secret or None)
        settings = oauth.ServerSettings(
            client=client if source.client_id else None,
            issuer=source.issuer,
            scopes=source.scopes and " ".join(source.scopes).split(),
            redirect_uri=self.redirect_uri,
            allow_fixed_redirect_uri=True,
            authorization_params=unsent | source.parameters,
            token_params=unsent,
        )
        return oauth.OAuthApp(
            "Toolpath",
            store=_store(self.config),
            server_settings={self.url: settings},
            steps=_ConfiguredEndpoints(issuer, source) if source.token_url else None,
            http_client_factory=Tls(self.ca_bundle).async_client,
        )

    def auth(self, account: str | None = None) -> oauth.UserAuth:
        return self.app().auth(self.url, user_id=self.caller, account=account or self.source)

    def wrap(self, executor: Executor) -> Executor:
        return _SignedInExecutor(self, executor)

    def token(self, refused: str | None = None) -> str:
        """Returns the access token, refreshed if it expired or was `refused`. Raises RunError, with a sign-in link."""
        try:
            return str(awaited(self.auth().get_access_token(rejected_token=refused)))
        except oauth.OAuthError as error:
            raise self.failure(error) from None

    def failure(self, error: oauth.OAuthError) -> RunError:
        if not isinstance(error, oauth.AuthorizationRequiredError):
            return RunError("auth", "token_refused", f"The sign-in to {self.source} failed: {error}.")
        scopes = error.challenge.scopes if error.challenge else ()
        return RunError("auth", "sign_in_required", self.invitation(scopes), 401)

    def invitation(self, scopes: Sequence[str] = ()) -> str:
        link = secrets.token_urlsafe(16)
        _save(self.config, ["link", link], [self.caller, self.source, scopes])
        return (
            f"The user must sign in to {self.source}. Ask them to open {self.config.url.rstrip('/')}/sign-in/{link} "
            "and give the code that they get to the tool sign_in_to (or POST /sign-ins/SOURCE)."
        )

    def sign_in(self, code: str | None = None) -> str:
        """Redeems the code that the user's browser showed. Without one, returns a new link."""
        if not code:
            return self.invitation()
        key = ["code", self.caller, self.source, code.strip().lower()]
        tokens = oauth.Tokens.model_validate_json(_load(self.config, key, once=True))
        _oauth(partial(self.auth().set_tokens, tokens))
        RunAudit(self.caller).line("sign_in", "signed_in", source=self.source)
        return f"Signed in to {self.source}."

    def is_signed_in(self) -> bool:
        return _oauth(self.auth().status).state == "authorized"

    def sign_out(self) -> str:
        if _oauth(self.auth().get_tokens) is None:
            return f"{self.caller} was not signed in to {self.source}."
        is_revoked = _oauth(self.auth().delete_tokens)
        RunAudit(self.caller).line("sign_in", "signed_out", source=self.source)
        return f"Signed out of {self.source}. Its server {'revoked' if is_revoked else 'did not revoke'} the tokens."


@dataclass(frozen=True, repr=False)
class SignIns:
    """The logins in a team's config, and the two steps of a sign-in that happen in the browser."""

    _team: Config
    _config: SignInConfig
    _servers: Mapping[str, McpServer]

    def every(self, caller: str) -> list[StoredLogin]:
        return [self.login(caller, source) for source in self._config.sources]

    def login(self, caller: str, source: str) -> StoredLogin:
        if source not in self._config.sources:
            raise InputError(f"The config has no `sign_in` for {source!r}.")
        if api := self._team.sources.get(source):
            return StoredLogin(caller, source, api.base_url or "", api.ca_bundle, self._config)
        return StoredLogin(caller, source, self._servers[source].url or "", None, self._config)

    def start(self, link: str) -> tuple[StoredLogin, str]:
        """Returns the link's login and authorization URL. The tokens go to a temporary account that no call uses."""
        caller, source, scopes = _load(self._config, ["link", link])
        login, account = self.login(caller, source), secrets.token_urlsafe()
        request = _oauth(partial(login.auth(account).start_authorization, session_id=account, additional_scopes=scopes))
        _save(self._config, ["state", source, request.state], [caller, account])
        return login, request.url

    def finish(self, source: str, state: str, query: str) -> tuple[StoredLogin, str]:
        """Handles the provider's callback. Returns the login, and the code that redeems its tokens."""
        caller, account = _load(self._config, ["state", source, state], once=True)
        login, code = self.login(caller, source), secrets.token_hex(6)
        callback = f"{login.redirect_uri}?{query}"
        _oauth(partial(login.app().finish_authorization, callback, user_id=caller, session_id=account))
        tokens = _oauth(login.auth(account).get_tokens)
        _oauth(partial(login.auth(account).delete_tokens, revoke=False))
        _save(self._config, ["code", caller, source, code], tokens and tokens.model_dump_json())
        return login, code


@dataclass(frozen=True)
class _SignedInExecutor(Executor):
    """Requires the sign-in before a run's first call, so that no run stops for it halfway."""

    login: StoredLogin
    executor: Executor

    def preflight(self, tools: list[ToolSchema]) -> None:
        self.executor.preflight(tools)
        self.login.token()

    def concurrency(self, tool: ToolSchema) -> int:
        return self.executor.concurrency(tool)

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        return self.executor.describe(tool, arguments)

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        token = self.login.token()
        try:
            return self.executor.execute(tool, arguments)
        except oauth.OAuthError as error:
            raise self.login.failure(error) from None
        except RunError as error:
            if error.code == "unauthorized" and IN_DOUBT not in str(error):
                self.login.token(refused=token)  # it raises if the user must sign in again
            raise RunError(error.stage, error.code, masked(str(error), {token: MASK}), error.status) from None


class _ConfiguredEndpoints(oauth.OAuthSteps):
    """An HTTP API publishes no metadata, so the config gives its endpoints."""

    def __init__(self, issuer: str, source: SignInSource) -> None:
        self._server = oauth.AuthorizationServerMetadata(
            issuer=issuer,
            authorization_endpoint=source.authorization_url,
            token_endpoint=source.token_url or "",
            revocation_endpoint=source.revocation_url,
            code_challenge_methods_supported=("S256",),
        )

    async def discover(self, ctx: oauth.StepContext, /) -> oauth.Discovery:
        return oauth.Discovery(authorization_server=self._server, resource=ctx.server_url)


def _oauth(work: Callable[[], Awaitable[T]]) -> T:
    try:
        result: T = awaited(work())
        return result
    except oauth.OAuthError as error:
        raise InputError(f"The sign-in failed: {error}.") from None


def _store(config: SignInConfig) -> oauth.FileOAuthStore:
    return oauth.FileOAuthStore(config.folder, encryption_key=config.key.get_secret_value())


def _save(config: SignInConfig, key: list[str], value: object) -> None:
    stored = oauth.StoreKey(kind="toolpath", id=json.dumps(key))
    awaited(_store(config).compare_and_set(stored, None, json.dumps(value), _MINUTES * 60))


def _load(config: SignInConfig, key: list[str], *, once: bool = False) -> Any:
    store, stored = _store(config), oauth.StoreKey(kind="toolpath", id=json.dumps(key))
    value = awaited(store.get(stored))
    if value is None or (once and not awaited(store.compare_and_set(stored, value, None, None))):
        raise InputError(f"This {key[0]} is wrong, already used, or older than {_MINUTES} minutes. Sign in again.")
    return json.loads(value)
