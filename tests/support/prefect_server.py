"""A real Prefect 3 server, from an environment of its own."""

import contextlib
import os
import subprocess
import sys

import httpx

from helpers import ROOT, free_port, is_listening, wait_for


def python_with(name, requirement):
    """The Python of an environment under .tools/, which is made on first use."""
    folder = ROOT / ".tools" / name
    python = folder / "bin" / "python"
    if not (folder / "complete").exists():
        uv = [sys.executable, "-m", "uv"]
        environment = os.environ | {"UV_SYSTEM_CERTS": "1"}
        subprocess.run([*uv, "venv", "--quiet", "--clear", "-p", sys.executable, folder], check=True)
        install = [*uv, "pip", "install", "--quiet", "--compile-bytecode", "-p", python, requirement]
        subprocess.run(install, check=True, env=environment)
        (folder / "complete").touch()
    return python


@contextlib.contextmanager
def running_prefect(home):
    """Yields a client of its API. No background service runs, so only a call changes its state."""
    port = free_port()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "PYTHONPATH"))}
    environment |= {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
    serve = (
        "import uvicorn; from prefect.server.api.server import create_app; "
        f"uvicorn.run(create_app(webserver_only=True), host='127.0.0.1', port={port}, log_level='error')"
    )
    with subprocess.Popen(
        [python_with("prefect", "prefect==3.9.*"), "-c", serve], env=environment, cwd=home
    ) as process:
        try:
            wait_for(lambda: is_listening(port), seconds=300)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60) as client:
                yield client
        finally:
            process.kill()
