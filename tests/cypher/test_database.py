import contextlib
import select
import socket
import socketserver
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
import yaml

from helpers import ROOT
from toolpath_cypher.database import Database
from toolpath_cypher.errors import UnavailableError

COMMIT = b"\x00\x02\xb0\x12"  # Bolt's message, as one chunk


@contextlib.contextmanager
def cut_at_commit(uri):
    """A way to the server that passes a commit on, and hangs up before its answer."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(uri).port)) as server:
                other = {self.request: server, server: self.request}
                while data := (source := select.select([*other], [], [])[0][0]).recv(65536):
                    other[source].sendall(data)
                    if source is self.request and COMMIT in data:
                        return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"bolt://127.0.0.1:{relay.server_address[1]}"
        finally:
            relay.shutdown()


def test_a_write_whose_commit_got_no_answer_is_not_repeated(own_server):
    state, attempts = own_server.start(), []
    with (
        cut_at_commit(state.uri) as uri,
        contextlib.closing(Database(uri, ("neo4j", state.password))) as database,
        pytest.raises(UnavailableError, match="may have happened"),
    ):
        database.write(lambda transaction: attempts.append(transaction.run("RETURN 1").consume()))
    assert len(attempts) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="the image's script is for bash")
def test_docker_hands_neo4j_any_password_whole():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["neo4j"]
    mounts = {inside: outside for outside, inside, *_ in (volume.split(":") for volume in service["volumes"])}
    script = ROOT / mounts[service["environment"]["EXTENSION_SCRIPT"]]
    env = {"INITIAL_PASSWORD": "-a/b *$c/true", "neo4j_admin_cmd": r"printf %s\n"}
    passed = subprocess.run(["/bin/bash", "-eu", script], env=env, capture_output=True, text=True, check=True).stdout
    assert passed.splitlines() == ["dbms", "set-initial-password", "--", "-a/b *$c/true"]
    assert "NEO4J_AUTH" not in service["environment"]
