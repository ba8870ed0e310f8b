"""`McpServer`, and the `mcpServers` configuration files of MCP clients."""

import io
import json
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolpath_cypher.errors import InputError, SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.parsing import read_text
from toolpath_ingest.documents.values import is_true, mapping_of
from toolpath_ingest.documents.variables import expanded
from toolpath_ingest.model import Json

_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


@dataclass(frozen=True)
class McpServer:
    """An MCP server to start by `command` and `args` in `cwd`, or to reach at `url`. None of it is stored.

    A started server gets its `env` and a few basic variables such as `PATH`. `auth` takes one from `mcp.client.oauth`.
    """

    command: str | None = None
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | Path | None = None
    auth: Any = field(default=None, repr=False)  # an `httpx2.Auth`, such as one from `mcp.client.oauth`

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise InputError("An MCP server has either a command or a URL.")

    @classmethod
    def parse(cls, text: str) -> "McpServer":
        """Returns the server for a URL or a command line."""
        if is_url(text):
            return cls(url=text)
        try:
            command, *args = shlex.split(text, posix=os.name != "nt")
        except ValueError:
            raise InputError("The MCP server's command line is empty or has an unclosed quote.") from None
        return cls(command, args)

    def __str__(self) -> str:
        return public_url(self.url) if self.url else Path(self.command or "").name


def servers_in(config: Any, folder: Path | None = None) -> dict[str, McpServer]:
    """Returns the enabled servers of an `mcpServers` client configuration. `folder` holds its file."""
    holder = mapping_of(config, "mcp") or mapping_of(config)  # VS Code's settings nest it
    entries = mapping_of(mapping_of(config).get("mcpServers") or holder.get("servers"))
    if not entries:
        raise SourceError("The configuration has no `mcpServers`.")
    servers = {}
    for name, entry in entries.items():
        if isinstance(entry, dict) and not is_true(entry.get("disabled")) and entry.get("enabled") is not False:
            try:
                servers[name] = server_from(entry, folder)
            except InputError as error:
                raise SourceError(f"The MCP server {name!r} is misconfigured. {error}") from None
    return servers


def server_from(entry: Json, folder: Path | None = None) -> McpServer:
    """Returns the server of one entry, with its variables expanded. A relative `cwd` starts at `folder`."""
    project = folder or Path.cwd()
    if project.name in (".vscode", ".cursor"):
        project = project.parent
    known = {
        "workspaceFolder": str(project),
        "workspaceFolderBasename": project.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def text(value: Any, *, bare: bool = False) -> str:
        return expanded(value, known, bare=bare) if isinstance(value, str) else json.dumps(value)

    def texts(key: str) -> dict[str, str]:
        return {name: text(value, bare=True) for name, value in _member(entry, key, dict).items() if value is not None}

    def path(key: str) -> Path | None:
        given = text(_member(entry, key, str))
        return project / Path(given).expanduser() if given else None

    command, *args = _command_line(text(_member(entry, "command", str)), [*map(text, _member(entry, "args", list))])
    return McpServer(
        command=command or None,
        args=args,
        env=_variables_in(path("envFile")) | texts("env"),
        url=text(entry.get("url") or entry.get("serverUrl") or entry.get("httpUrl") or "") or None,
        headers=texts("headers"),
        cwd=path("cwd"),
    )


def _command_line(command: str, args: list[str]) -> list[str]:
    """Returns the command and its arguments. Some clients put the whole line into `command`."""
    command = os.path.expanduser(command.strip())  # noqa: PTH111 (Path would drop a leading ./)
    if args or " " not in command or shutil.which(command):
        return [command, *args]
    parsed = McpServer.parse(command)
    return [parsed.command or "", *parsed.args]


def _variables_in(file: Path | None) -> dict[str, str]:
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(read_text(file))) if file else {}
    return {name: value for name, value in values.items() if value is not None}


def _member(entry: Json, key: str, kind: type) -> Any:
    value = entry.get(key) or kind()
    if not isinstance(value, kind):
        raise InputError(f"Its `{key}` must be {_KINDS[kind]}.")
    return value
