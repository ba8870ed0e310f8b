import json
import os
import re
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

from helpers import SHOP, TOOLPATH, cypher, toolpath, wait_for
from toolpath import Catalog, DatabaseError
from toolpath_cypher.local.release import Release
from toolpath_cypher.local.server import LocalServer
from toolpath_cypher.local.toolchain import find_java
from toolpath_cypher.progress import silent


def test_one_server_that_comes_back_after_a_kill(tmp_path, monkeypatch, own_server):
    taken = own_server.start()
    monkeypatch.setenv("TOOLPATH_HOME", str(tmp_path / "a home"))
    server = LocalServer()
    try:
        starts = [subprocess.Popen([*TOOLPATH, "db", "start", "--json"], stdout=subprocess.PIPE) for _ in range(2)]
        first, second = (json.loads(start.communicate()[0]) for start in starts)
        assert first == second
        assert first["uri"] != taken.uri
        process = psutil.Process(first["pid"])
        sockets = process.net_connections("inet")
        assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        assert not [each for each in sockets if each.type == socket.SOCK_DGRAM]
        assert sys.platform == "win32" or server.state_file.stat().st_mode & 0o077 == 0
        with Catalog() as catalog:
            catalog.ingest(SHOP)
            process.kill()
            wait_for(lambda: server.running() is None)
            assert catalog.search("refund an order")[0].tool.name == "refundOrder"
        check_browser_is_dressed(server.running())
        assert toolpath("db", "stop").returncode == 0
        assert toolpath("db", "status").returncode == 1
    finally:
        server.stop()


def check_browser_is_dressed(state):
    assert ":style" not in toolpath("browse", "--no-open").stdout
    (at_login,) = cypher("SHOW SETTINGS 'browser.post_connect_cmd' YIELD value")
    style, guide = (httpx.get(url).text for url in re.findall(r"http://[^;]+", at_login["value"]))
    assert "node.Writes" in style
    assert "The services and the keys" in guide
    assert "Neo4j Browser" in httpx.get(f"{state.browser}/browser/").text


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Java is a shell script")
@pytest.mark.parametrize("folder", ["java-21", "toolchain"])  # the second is release 1's
def test_a_java_in_the_cache_is_not_downloaded_again(tmp_path, monkeypatch, folder):
    java = tmp_path / folder / "lib" / "jvm" / "bin" / "java"
    java.parent.mkdir(parents=True)
    java.write_text(f"#!/bin/sh\necho 'java.home = {tmp_path}' >&2; echo 'java.specification.version = 21' >&2\n")
    java.chmod(0o755)
    (tmp_path / folder / "complete").touch()
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert find_java((21,), tmp_path, silent).executable == java


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Maven is a shell script")
def test_an_interrupted_download_is_not_taken_for_a_whole_one(tmp_path, monkeypatch):
    java, _ = Release("5.26.30").install(silent)
    (maven := tmp_path / "mvn").write_text(
        "#!/bin/sh\nmkdir lib; echo half > lib/a.jar; echo '[ERROR] cut off'; exit 1\n"
    )
    maven.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("JAVA_HOME", str(java.home))
    monkeypatch.setenv("TOOLPATH_CACHE", str(tmp_path / "cache"))
    for _ in range(2):
        with pytest.raises(DatabaseError, match="cut off"):
            Release("5.26.30").install(silent)
