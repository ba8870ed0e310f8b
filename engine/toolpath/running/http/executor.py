"""Calls OpenAPI operations and GraphQL fields over HTTP."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any, Self
from urllib.parse import urljoin

from toolpath.running import graphql
from toolpath.running.executor import NEXT_PAGE, Executor, PageUrl
from toolpath.running.http.auth import AuthProfile, Credentials, credentials_for, read_variables, secrets_of
from toolpath.running.http.bodies import json_body
from toolpath.running.http.oauth import Grant, Tokens
from toolpath.running.http.replies import at_address, result_of
from toolpath.running.http.request import HttpRequest, build_request, with_idempotency_key
from toolpath.running.http.sending import HttpReply, HttpSender, Tls
from toolpath_cypher.errors import RunError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.jsonschema.numbers import with_integers
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.secrets import masked

Auth = AuthProfile | Mapping[str, AuthProfile]

_LONGEST_MESSAGE = 4000  # room for a list of validation errors, and not for a whole error page
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY")


class HttpExecutor(Executor):
    """Calls OpenAPI, Postman and GraphQL tools. `base_url` and `auth` are one value each, or one per source name.

    What is not given comes from `TOOLPATH_<SOURCE>_*` variables, and the base URL last from the document. A Swagger 2.0
    document with no host or scheme takes them from its own URL, and `https` if it is a file.

    - Parameters follow their `style`, `explode` or `content`. Bodies may be JSON, JSON Lines, forms, multipart or XML.
    - `null` is sent in JSON, as `xsi:nil` in XML, and as an empty value in a nullable form field. Elsewhere it is
      omitted.
    - A file argument is content and never a path: text, bytes, a base64 `data:` URL, or an earlier step's file. In a
      multipart body, `<field>_filename` names it.
    - JSON replies become data, JSON Lines a list, text a string, and any other file an MCP content block in base64. A
      read with pagination headers is returned as a `Page`.
    - `{"ok": false, "error": ...}` and GraphQL `errors` are failures, even with status 200.
    - A write follows a 303, and a 307 or 308 to the same host. After a 302 its outcome is unknown.
    - Cookies that a server sets last for one run, and are lost if another process resumes it. Your own take precedence.
    """

    def __init__(
        self,
        base_url: str | Mapping[str, str] | None = None,
        auth: AuthProfile | Mapping[str, AuthProfile] | None = None,
        *,
        server_variables: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        max_bytes: int = 10 * 1024 * 1024,
        retries: int = 2,
        concurrency: int = 10,
    ) -> None:
        self._concurrency = max(1, concurrency)
        self._base_url = base_url
        self._auth = auth
        self._variables = dict(server_variables or {})
        self._sender = HttpSender(timeout, max_bytes, retries)
        self._tokens = Tokens(timeout)
        self._is_borrowed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._is_borrowed:
            self._sender.close()

    def with_auth(self, auth: Auth) -> Self:
        """An executor for one caller, on this one's connections. It takes no credentials from the environment."""
        borrowed: Self = copy.copy(self)
        borrowed._auth, borrowed._is_borrowed = auth, True
        return borrowed

    def concurrency(self, tool: ToolSchema) -> int:
        return self._concurrency

    def preflight(self, tools: list[ToolSchema]) -> None:
        sources = sorted({tool.source for tool in tools if tool.metadata.openapi or tool.metadata.graphql})
        if len(sources) > 1 and (isinstance(self._base_url, str) or isinstance(self._auth, AuthProfile)):
            what = "base URL" if isinstance(self._base_url, str) else "auth profile"
            message = f"The plan spans {', '.join(sources)}: give each source its own {what}."
            raise RunError("request", "several_sources", message)
        missing = []
        for tool in tools:
            self._base(tool)
            profile = self._profile(tool)
            try:
                credentials_for(tool, profile)
            except RunError as error:
                missing.append(str(error))
        if missing:
            raise RunError("auth", "missing_credentials", " ".join(dict.fromkeys(missing)))

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        request = self._request(tool, arguments, Credentials())
        content, parts = request.body.content, request.body.parts or ()
        return {
            "method": request.method,
            "url": request.full_url(Credentials()),
            "headers": request.own_headers(),
            "body": content.decode(errors="replace") if content else [name for name, _ in parts] or None,
        }

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        profile = self._profile(tool)
        credentials = credentials_for(tool, profile)
        request = self._request(tool, with_idempotency_key(tool, arguments), credentials)
        try:
            reply = self._send(tool, request, credentials, profile)
            return result_of(reply, tool, secrets_of(profile, credentials))
        except RunError as error:
            message = masked(str(error), secrets_of(profile, credentials))
            if len(message) > _LONGEST_MESSAGE:
                message = f"{message[:_LONGEST_MESSAGE]}... ({len(message) - _LONGEST_MESSAGE:,} more characters)"
            raise RunError(error.stage, error.code, message, error.status) from None

    def _request(self, tool: ToolSchema, arguments: Json, credentials: Credentials) -> HttpRequest:
        if isinstance(address := arguments.get(NEXT_PAGE), PageUrl):
            others = {name: value for name, value in arguments.items() if name != NEXT_PAGE}
            return at_address(self._request(tool, others, credentials), address, credentials)
        base, arguments = self._base(tool), with_integers(arguments, tool.parameters)
        if tool.metadata.openapi:
            return build_request(tool, tool.metadata.openapi, base, arguments, credentials)
        body = json_body(graphql.body_of(tool, arguments))
        return HttpRequest("POST", base, headers={"Accept": graphql.ACCEPT}, body=body)

    def _send(self, tool: ToolSchema, request: HttpRequest, login: Credentials, profile: AuthProfile) -> HttpReply:
        # A POST that only looks like a read is not sent twice on a guess.
        is_sure = request.method in _SAFE_METHODS or tool.effect_basis != "guessed" or bool(tool.metadata.graphql)
        tls = Tls.of(profile)
        send = partial(self._sender.send, request, login, tls, is_read=tool.effect == "read" and is_sure)
        if login.oauth is None:
            return send()
        url = urljoin(self._base(tool) + "/", profile.token_url or login.oauth.token_url)
        grant = Grant(url, tuple(login.oauth.scopes), profile.client_id or "", profile.client_secret or "", tls)
        token_for = profile.token_source or partial(self._tokens.get, grant)
        login.headers["Authorization"] = f"Bearer {(token := token_for(None))}"
        if (reply := send()).status != 401 or reply.follows_write or (fresh := token_for(token)) == token:
            return reply
        login.headers["Authorization"] = f"Bearer {fresh}"  # the first was revoked, so nothing has been done
        return send()

    def _profile(self, tool: ToolSchema) -> AuthProfile:
        given = self._auth.get(tool.source) if isinstance(self._auth, Mapping) else self._auth
        return given or (AuthProfile() if self._is_borrowed else AuthProfile.from_environment(tool.source))

    def _base(self, tool: ToolSchema) -> str:
        if not tool.metadata.openapi and not tool.metadata.graphql:
            message = f"{tool.name} is not an HTTP operation. Give its source {tool.source!r} an executor."
            raise RunError("request", "no_executor", message)
        url = self._base_url.get(tool.source) if isinstance(self._base_url, Mapping) else self._base_url
        url = url or read_variables(tool.source, ["base_url"]).get("base_url")
        if tool.metadata.graphql:
            url = graphql.endpoint_of(tool, url)
        elif not url and tool.metadata.openapi and (servers := tool.metadata.openapi.servers):
            url = servers[0].url
            for name, default in servers[0].variables.items():
                url = url.replace(f"{{{name}}}", self._variables.get(name, default))
        if not url or not is_url(url) or "{" in url or url != public_url(url):
            message = f"Give the source {tool.source!r} a base URL, with no login or query in it."
            raise RunError("request", "no_base_url", message)
        return url
