"""Start, find and stop the local server. It outlives the process that started it."""

import contextlib
import json
import logging
import os
import secrets
import socket
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from toolpath_cypher.errors import DatabaseError, FormatError
from toolpath_cypher.folders import home_folder
from toolpath_cypher.local.pages import BrowserFiles
from toolpath_cypher.local.settings import PINNED_VERSION, java_options, server_conf, server_environment
from toolpath_cypher.progress import Progress, silent

log = logging.getLogger(__name__)

_STATE_FORMAT = 1
_START_SECONDS = 300
_STOP_SECONDS = 120
# The magic number, then an offer of Bolt 5.0 to 5.4.
_BOLT_HANDSHAKE = bytes.fromhex("6060b017" + "00040405" + "00" * 12)


@dataclass
class ServerState:
    """What `server.json` holds."""

    password: str = field(repr=False)
    version: str = PINNED_VERSION
    bolt_port: int = 7687
    http_port: int = 7474
    pid: int | None = None
    ready: bool = False
    format: int = _STATE_FORMAT

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.bolt_port}"

    @property
    def browser(self) -> str:
        return f"http://127.0.0.1:{self.http_port}"


class LocalServer:
    def __init__(self, home: Path | None = None) -> None:
        self.home = Path(home or home_folder()).expanduser().resolve()
        self.state_file = self.home / "server.json"
        self._neo4j = self.home / "neo4j"
        self.pages = BrowserFiles(self._neo4j / "pages")
        self._log = self._neo4j / "console.log"
        self._home_argument = f"--home-dir={self._neo4j}"

    def running(self) -> ServerState | None:
        state = self.saved_state()
        return state if state and state.ready and self._process(state) and _accepts_bolt(state) else None

    def start(self, progress: Progress = silent) -> ServerState:
        """Return the running server, installing and starting it first if need be."""
        if state := self.running():
            log.debug("The local Neo4j %s runs at %s", state.version, state.uri)
            return state
        try:
            self.home.mkdir(parents=True, exist_ok=True)
            self._neo4j.mkdir(mode=0o700, exist_ok=True)
            with self._lock():
                return self._start_locked(progress)
        except OSError as error:
            raise DatabaseError(f"Cannot set up the local Neo4j in {self.home}: {error}") from error

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        if not self.state_file.exists():
            return False
        with self._lock():
            state = self.saved_state()
            process = state and self._process(state)
            if not state or not process:
                return False
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
                deadline = time.monotonic() + _STOP_SECONDS
                while process.status() != psutil.STATUS_ZOMBIE:
                    if time.monotonic() > deadline:
                        process.kill()
                    time.sleep(0.1)
            return True

    def _lock(self) -> contextlib.AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self.home / "server.lock")

    def _start_locked(self, progress: Progress) -> ServerState:
        state = self.saved_state() or ServerState(password=secrets.token_hex(16))
        for retries_left in (2, 1, 0):
            if not self._process(state):
                self._launch(state, progress)
            progress("Starting Neo4j", 0, 0)
            if self._wait_until_ready(state):
                state.ready = True
                self._write_state(state)
                return state
            output = self._log.read_text(encoding="utf-8", errors="replace")
            # Another server took the port after we chose it, or ours was still shutting down.
            if not retries_left or not ("already in use" in output or "Started." in output):
                break
        causes = [line.strip() for line in output.splitlines() if "ERROR" in line or "Caused by" in line]
        cause = (causes or output.splitlines() or ["no output"])[-1][:300]
        raise DatabaseError(f"The local Neo4j did not start: {cause} (see {self._log})")

    def _launch(self, state: ServerState, progress: Progress) -> None:
        from toolpath_cypher.local.release import Release

        release = Release(os.environ.get("TOOLPATH_NEO4J_VERSION") or state.version)
        java, jars = release.install(progress)
        progress("Starting Neo4j", 0, 0)
        state.version, state.ready = release.version, False
        state.bolt_port, state.http_port = _free_port(state.bolt_port), _free_port(state.http_port)
        self._write_state(state)
        conf = self._neo4j / "conf"
        for folder in (conf, self._neo4j / "web"):
            folder.mkdir(exist_ok=True)
        (conf / "neo4j.conf").write_text(server_conf(release.version, state.bolt_port, state.http_port), "utf-8")
        self.pages.unpack(jars)
        class_path = os.pathsep.join([str(self.pages.root), str(jars / "*")])
        java_command = [str(java.executable), *java_options(), "-cp", class_path]
        if not (self._neo4j / "data" / "databases" / "system").exists():
            self._set_password(java_command, state.password)
        detached = 0
        if sys.platform == "win32":
            detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with self._log.open("wb") as output:
            state.pid = psutil.Popen(
                [*java_command, release.main_class, self._home_argument, f"--config-dir={conf}", "--console-mode"],
                cwd=self._neo4j,
                env=server_environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=detached,
            ).pid
        self._write_state(state)

    def _set_password(self, java_command: list[str], password: str) -> None:
        # An argument file keeps the password out of the process list.
        arguments = self._neo4j / "admin.args"
        _write_private(arguments, f"org.neo4j.cli.AdminTool dbms set-initial-password {password}")
        environment = {**os.environ, "NEO4J_HOME": str(self._neo4j), "NEO4J_CONF": str(self._neo4j / "conf")}
        try:
            command = [*java_command, "-XX:TieredStopAtLevel=1", f"@{arguments}"]
            done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        finally:
            arguments.unlink()
        if done.returncode:
            cause = (done.stderr or done.stdout).strip().replace(password, "***")[:300]
            raise DatabaseError(f"Cannot set the local Neo4j's password: {cause}")

    def _wait_until_ready(self, state: ServerState) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while self._process(state):
            if b"Started." in self._log.read_bytes() and _accepts_bolt(state):
                return True
            if time.monotonic() > deadline:
                raise DatabaseError(f"The local Neo4j did not answer in {_START_SECONDS} s (see {self._log})")
            time.sleep(0.1)
        return False

    def _process(self, state: ServerState) -> psutil.Process | None:
        """Returns the server's process. Its command line is checked, since a reboot may give its id to another."""
        with contextlib.suppress(psutil.Error):
            if state.pid and self._home_argument in (process := psutil.Process(state.pid)).cmdline():
                return process
        return None

    def saved_state(self) -> ServerState | None:
        try:
            saved = json.loads(self.state_file.read_bytes())
            if saved["format"] > _STATE_FORMAT:
                raise FormatError(f"{self.state_file} was written by a newer Toolpath. Upgrade Toolpath.")
            return ServerState(**saved)
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise DatabaseError(f"Cannot read {self.state_file}: {error}") from error

    def _write_state(self, state: ServerState) -> None:
        draft = self.state_file.with_suffix(".draft")
        _write_private(draft, json.dumps(asdict(state), indent=2))
        draft.replace(self.state_file)


def _write_private(path: Path, text: str) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _free_port(wanted: int) -> int:
    with socket.socket() as probe:
        if sys.platform != "win32":  # there, this option would let us bind a port in use
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", wanted))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _accepts_bolt(state: ServerState) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", state.bolt_port), timeout=5) as connection:
            connection.sendall(_BOLT_HANDSHAKE)
            return len(connection.recv(4)) == 4
    except OSError:
        return False
