"""The servers behind the gateway, and the executors that reach them with each caller's credentials."""

import dataclasses
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from toolpath.gateway.team.config import Config, CredentialsConfig
from toolpath.running.executor import Executor, Executors
from toolpath.running.http.auth import AuthProfile
from toolpath.running.http.executor import HttpExecutor
from toolpath.running.mcp.executor import McpExecutor
from toolpath.running.python import PythonExecutor
from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import parse, read_file
from toolpath_ingest.readers.mcp.config import McpServer, servers_in

if TYPE_CHECKING:
    from toolpath.gateway.team.sign_in import SignIns, StoredLogin


def servers_in_file(path: Path) -> dict[str, McpServer]:
    """The servers of an MCP client's configuration."""
    return servers_in(parse(read_file(path), str(path)), path.resolve().parent)


def mcp_servers(config: Config, folder: Path) -> dict[str, McpServer]:
    own = servers_in({"mcpServers": config.mcp_servers}, folder) if config.mcp_servers else {}
    copied = servers_in_file(Path(config.mcp_config)) if config.mcp_config else {}
    if twice := sorted(own.keys() & copied.keys() | config.sources.keys() & {*own, *copied}):
        raise SourceError(f"The source {twice[0]!r} is defined twice.")
    return own | copied


def sign_ins_of(config: Config, servers: Mapping[str, McpServer]) -> "SignIns | None":
    if config.sign_in is None:
        return None
    from toolpath.gateway.team.sign_in import SignIns  # which imports the slow SDK

    return SignIns(config, servers)


class Upstream:
    """Connections are shared where credentials are. No caller's own token ever comes here."""

    def __init__(self, config: Config, servers: Mapping[str, McpServer]) -> None:
        self._config = config
        self._servers = servers
        self.sign_ins = sign_ins_of(config, servers)
        self._http = HttpExecutor({name: each.base_url for name, each in config.sources.items() if each.base_url})
        self._python = {
            name: PythonExecutor(each.location)
            for name, each in config.sources.items()
            if each.location and each.location.endswith(".py")
        }
        self._sessions: dict[tuple[str, str | None], McpExecutor] = {}
        self._lock = threading.Lock()

    def executors(self, caller: str) -> Executors:
        listed = self._config.callers.get(caller)
        own = listed.credentials if listed else {}
        by_source: dict[str, Executors] = {"*": self._http.with_auth(self._profiles(own)), **self._python}
        for name in self._servers:
            by_source[name] = self._session(name, caller if name in own else None, own.get(name))
        for name, login in self.logins(caller).items():
            if name in self._servers:
                executor: Executor = self._session(name, caller, None, login)
            else:
                executor = self._http.with_auth(AuthProfile(token_source=login.token, ca_bundle=login.ca_bundle))
            by_source[name] = login.around(executor)
        return by_source

    def logins(self, caller: str) -> "dict[str, StoredLogin]":
        return self.sign_ins.of(caller) if self.sign_ins else {}

    def close(self) -> None:
        self._http.close()
        while self._sessions:
            self._sessions.popitem()[1].close()

    def _profiles(self, own: Mapping[str, CredentialsConfig]) -> dict[str, AuthProfile]:
        """A caller's own credentials replace the shared ones whole, so the two are never mixed."""
        profiles = {}
        for name, source in self._config.sources.items():
            credentials = own.get(name) or source.credentials or CredentialsConfig()
            profiles[name] = AuthProfile(
                **revealed(credentials.model_dump(exclude={"env"})), ca_bundle=source.ca_bundle
            )
        return profiles

    def _session(
        self, source: str, owner: str | None, credentials: CredentialsConfig | None, login: "StoredLogin | None" = None
    ) -> McpExecutor:
        with self._lock:
            if (source, owner) not in self._sessions:
                server = dataclasses.replace(_shown(self._servers[source], credentials), auth=login and login.auth())
                self._sessions[source, owner] = McpExecutor(server)
            return self._sessions[source, owner]


def _shown(server: McpServer, credentials: CredentialsConfig | None) -> McpServer:
    if credentials is None:
        return server
    own = dict(credentials.headers)
    if credentials.token:
        own["Authorization"] = f"Bearer {credentials.token.get_secret_value()}"
    shared = {name: value for name, value in server.headers.items() if name.lower() not in map(str.lower, own)}
    return dataclasses.replace(server, env={**server.env, **credentials.env}, headers=shared | own)


def revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: revealed(member) for key, member in value.items()}
    return value.get_secret_value() if isinstance(value, SecretStr) else value
