"""Runs the commands of the guide to a team's gateway, as processes, and checks what it says they print."""

import os
import re
import shlex
import shutil
import subprocess

from helpers import ROOT, TOOLPATH, free_port

GUIDE = (ROOT / "docs" / "gateway.md").read_text(encoding="utf-8")
END = "--end of command--"


def commands_and_output():
    text = "".join(re.findall(r"^```console\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)).replace("\\\n", "")
    return [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def test_the_guide_shows_the_example_file():
    assert (ROOT / "examples" / "toolpath.yaml").read_text(encoding="utf-8") in GUIDE


def test_the_commands_do_what_the_guide_says(catalog, shop_url, api, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("audit.jsonl"))
    (program := tmp_path / "toolpath").write_text(f'#!/bin/sh\nexec {shlex.join(TOOLPATH)} "$@"\n')
    program.chmod(0o755)
    steps = commands_and_output()
    script = "".join(f"{command}\necho {END}\n" for command, _ in steps)
    ports = {"8000": str(free_port()), "8001": str(free_port())}
    script = "set -e\ntrap 'kill $(jobs -p); wait' EXIT\n" + re.sub("800[01]", lambda port: ports[port[0]], script)
    settings = {"TOOLPATH_CATALOG": catalog.name, "SHOP_URL": shop_url, "OTEL_EXPORTER_OTLP_ENDPOINT": api.url}
    env = os.environ | settings | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    for (command, shown), printed in zip(steps, done.stdout.split(END), strict=False):
        for line in shown.splitlines():
            pattern = ".*".join(re.escape("".join(part.split())) for part in line.split("..."))
            assert re.search(pattern, "".join(printed.split())), (command, printed)

    spans = b"".join(request.body for request in api.received if request.target == "/v1/traces")
    assert all(part in spans for part in (b"tools/call getOrder", b"mcp.method.name", b"execute_tool getOrder"))
    assert b"shop-login" not in spans + (tmp_path / "examples" / "audit.jsonl").read_bytes()
