"""The servers behind the gateway: how each is ingested, and the executors that reach it as each caller."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from toolpath.gateway.team.config import Config, CredentialsConfig, SourceConfig
from toolpath.running.executor import Executor, Executors
from toolpath.running.http.auth import AuthProfile
from toolpath.running.http.executor import HttpExecutor
from toolpath.running.mcp.executor import McpExecutor
from toolpath.running.python import PythonExecutor
from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import parse_file
from toolpath_ingest.graph.naming import check_source_name
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.mcp.config import McpServer, servers_in
from toolpath_ingest.readers.sources import ReadOptions, read_sources

if TYPE_CHECKING:
    from toolpath.gateway.team.sign_in import SignIns, StoredLogin


def servers_in_file(path: Path) -> dict[str, McpServer]:
    """Returns the servers of an MCP client's configuration."""
    return servers_in(parse_file(path), path.resolve().parent)


def mcp_servers(config: Config, folder: Path) -> dict[str, McpServer]:
    own = servers_in({"mcpServers": config.mcp_servers}, folder) if config.mcp_servers else {}
    imported = servers_in_file(Path(config.mcp_config)) if config.mcp_config else {}
    if twice := sorted(own.keys() & imported.keys() | config.sources.keys() & {*own, *imported}):
        raise SourceError(f"The source {twice[0]!r} is defined twice.")
    return own | imported


@dataclass(frozen=True, repr=False)
class SyncedSource:
    """A source that the gateway ingests."""

    name: str
    origin: str | McpServer
    config: SourceConfig

    def tools(self) -> list[ToolSchema]:
        """Returns its tools as an ingest would read them now."""
        check_source_name(self.name)
        options = ReadOptions(self.config.headers, as_one=True, environment=self.config.environment)
        (source,) = read_sources(self.origin, options)
        infer(source.tools)
        return [tool.model_copy(update={"source": self.name}) for tool in source.tools]


class Upstream:
    """Connects on first use, and shares a connection among callers with the same credentials."""

    def __init__(self, config: Config, servers: Mapping[str, McpServer]) -> None:
        self._config, self._servers, self._own_credentials = config, servers, config.own_credentials
        self._http = HttpExecutor({name: each.base_url for name, each in config.sources.items() if each.base_url})
        self._sessions: dict[tuple[str, str | None], McpExecutor] = {}
        self._lock = threading.Lock()
        self.sources = [
            SyncedSource(name, each.location, each) for name, each in config.sources.items() if each.location
        ]
        locations = {each.name: str(each.origin) for each in self.sources}
        self._python = {name: PythonExecutor(path) for name, path in locations.items() if path.endswith(".py")}
        self.sign_ins: SignIns | None = None
        to_sync = dict(servers)
        if config.sign_in:
            from toolpath.gateway.team import sign_in  # which imports the slow SDK

            self.sign_ins = sign_in.SignIns(config, config.sign_in, servers)
            for name, source in config.sign_in.sources.items():
                if source.sync_as:
                    to_sync[name] = replace(servers[name], auth=self.sign_ins.login(source.sync_as, name).auth())
        self.sources += [SyncedSource(name, server, SourceConfig()) for name, server in to_sync.items()]

    def logins(self, caller: str) -> "dict[str, StoredLogin]":
        """Returns the caller's logins by source. A source for which it has its own `credentials` needs none."""
        every = self.sign_ins.every(caller) if self.sign_ins else []
        return {login.source: login for login in every if login.source not in self._own_credentials.get(caller, {})}

    def executors(self, caller: str) -> Executors:
        own, profiles = self._own_credentials.get(caller, {}), {}
        for name, source in self._config.sources.items():
            credentials = (own.get(name) or source.credentials or CredentialsConfig()).revealed()  # never merged
            del credentials["env"]
            profiles[name] = AuthProfile(**credentials, ca_bundle=source.ca_bundle)
        by_source: dict[str, Executors] = {"*": self._http.with_auth(profiles), **self._python}
        for name, server in self._servers.items():
            shown = _with_credentials(server, own[name]) if name in own else server
            by_source[name] = self._session(name, caller if name in own else None, shown)
        for name, login in self.logins(caller).items():
            executor: Executor = self._http.with_auth(AuthProfile(token_source=login.token, ca_bundle=login.ca_bundle))
            if name in self._servers:
                executor = self._session(name, caller, replace(self._servers[name], auth=login.auth()))
            by_source[name] = login.wrap(executor)
        return by_source

    def close(self) -> None:
        self._http.close()
        for session in list(self._sessions.values()):
            session.close()

    def _session(self, source: str, owner: str | None, server: McpServer) -> McpExecutor:
        with self._lock:
            return self._sessions.setdefault((source, owner), McpExecutor(server))


def _with_credentials(server: McpServer, credentials: CredentialsConfig) -> McpServer:
    own = dict(credentials.headers)
    if credentials.token:
        own["Authorization"] = f"Bearer {credentials.token.get_secret_value()}"
    shared = {name: value for name, value in server.headers.items() if name.lower() not in map(str.lower, own)}
    return replace(server, env={**server.env, **credentials.env}, headers=shared | own)
