"""Captures an MCP server's standard error, and masks the secrets that the server was given."""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from itertools import pairwise

from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.text.secrets import MASK, hints_at_secret, masked

_KEPT_BYTES = 64 * 1024
_SHOWN_CHARACTERS = 3000
_KEY_LIKE = re.compile(r"(?=.*\d)\w[\w+=-]{7,}")
_IN_URL = re.compile(r"://[^/:@\s]*:([^/\s]+)@|://([^/:@\s]+)@|[?&][^=&\s]+=([^&\s]{6,})")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PLAIN_VARIABLES = ("HOME", "LOGNAME", "PATH", "PWD", "SHELL", "TERM", "USER")


class ErrorLog:
    """The end of a child's standard error. A thread drains the pipe, so a talkative server never blocks."""

    def __init__(self) -> None:
        source, sink = os.pipe()
        self.sink = os.fdopen(sink, "w")
        self._tail = b""
        self._reader = threading.Thread(target=self._drain, args=(source,), daemon=True)
        self._reader.start()

    def tail(self, secrets: Mapping[str, str]) -> str:
        self.sink.close()
        self._reader.join(1)  # a grandchild may hold the pipe open
        text = _TERMINAL_CODES.sub("", self._tail.decode(errors="replace"))
        return masked(text, secrets).strip()[-_SHOWN_CHARACTERS:]

    def _drain(self, source: int) -> None:
        while chunk := os.read(source, _KEPT_BYTES):
            self._tail = (self._tail + chunk)[-_KEPT_BYTES:]
        os.close(source)


def secrets_of(server: McpServer) -> dict[str, str]:
    """Returns a mask for each possible secret. A variable is masked by its name, which may explain a failure."""
    arguments, env = [*server.args, server.url or ""], server.env
    hidden = [*_secret_arguments(arguments)]
    for value in server.headers.values():
        hidden += [value, value.rpartition(" ")[2]]
    for text in [*arguments, *env.values()]:
        hidden += ["".join(groups) for groups in _IN_URL.findall(text)]
    secrets = {value: MASK for value in hidden if len(value) >= 4}
    for name, value in env.items():
        shortest = 4 if hints_at_secret(name) else 7
        if len(value) >= shortest and name not in _PLAIN_VARIABLES:
            secrets[value] = f"${name}"
    return secrets


def _secret_arguments(arguments: list[str]) -> Iterator[str]:
    for before, argument in pairwise(["", *arguments]):
        named = re.fullmatch(r"([\w-]+)[=:]\s*(?:\w+ )?(.+)", argument)  # --token=x, or Authorization: Bearer x
        if named and hints_at_secret(named[1]):
            yield named[2]
        elif _KEY_LIKE.fullmatch(argument) or (before.startswith("-") and hints_at_secret(before)):
            yield argument
