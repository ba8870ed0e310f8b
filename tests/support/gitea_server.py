"""A real Gitea, with a few people, repositories and issues."""

import asyncio
import contextlib
import os
import shutil
import subprocess

import httpx

from helpers import ROOT, free_port, is_listening, wait_for

LOGIN = ("alice", "correct-horse-1")
REPOSITORIES = ("website-old", "website", "backend", "handbook", "scratchpad", "scratchpad-2")


def gitea_program():
    prefix = ROOT / ".tools" / "gitea"
    if not (found := shutil.which("gitea", path=os.pathsep.join([os.environ["PATH"], str(prefix / "bin")]))):
        import rattler

        async def install():
            records = await rattler.solve(["conda-forge"], ["gitea"], virtual_packages=rattler.VirtualPackage.detect())
            await rattler.install(records, prefix, show_progress=False)

        asyncio.run(install())
    return found or str(prefix / "bin" / "gitea")


def _configured(home, port):
    """The command that runs Gitea in this folder, and its environment."""
    (home / "app.ini").write_text(
        f"I_AM_BEING_UNSAFE_RUNNING_AS_ROOT=true\n[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\n"
        f"ROOT_URL=http://127.0.0.1:{port}/\nOFFLINE_MODE=true\nDISABLE_SSH=true\n[database]\nDB_TYPE=sqlite3\n"
        f"PATH={home}/gitea.db\n[security]\nINSTALL_LOCK=true\nPASSWORD_HASH_ALGO=pbkdf2_v1\n"
        "[cron.update_checker]\nENABLED=false\n[picture]\nDISABLE_GRAVATAR=true\n"
    )
    command = [gitea_program(), "--work-path", home, "--config", home / "app.ini"]
    environment = os.environ | {"HOME": str(home), "GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT": "true"}
    return command, environment


@contextlib.contextmanager
def running_gitea(home):
    """Yields a client of its API."""
    command, environment = _configured(home, 0)
    subprocess.run([*command, "migrate"], check=True, env=environment, stdout=subprocess.DEVNULL)
    for name in (LOGIN[0], "bobby", "bob", "carol"):
        user = [
            "--username",
            name,
            "--password",
            LOGIN[1],
            "--email",
            f"{name}@example.com",
            "--must-change-password=false",
        ]
        subprocess.run(
            [*command, "admin", "user", "create", *user], check=True, env=environment, stdout=subprocess.DEVNULL
        )
    with gitea_in(home) as client:
        fill(client)
        yield client


@contextlib.contextmanager
def gitea_in(home):
    """Serves a folder that a Gitea has filled, or a copy of one. Yields a client of its API."""
    command, environment = _configured(home, port := free_port())
    with subprocess.Popen([*command, "web"], env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port))
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api/v1", auth=LOGIN, timeout=60) as client:
                yield client
        finally:
            process.kill()


def fill(client):
    def post(path, **body):
        client.post(path, json=body).raise_for_status()

    for name in REPOSITORIES:
        post("/user/repos", name=name, auto_init=not name.startswith("scratchpad"))
    titles = [
        "Login fails on Safari",
        "Broken footer link",
        "Login fails on Safari 17",
        *(f"Chore {n}" for n in range(70)),
    ]
    for repository, issues in (("website", titles), ("website-old", titles[:2])):
        for title in issues:
            post(f"/repos/alice/{repository}/issues", title=title)
        for title in ("Beta 2", "Beta"):
            post(f"/repos/alice/{repository}/milestones", title=title)
    for title in ("Crash on startup", "Crash on startup again"):
        post("/repos/alice/backend/issues", title=title, closed=True)
    for name in ("bug", "wontfix"):
        post("/repos/alice/backend/labels", name=name, color="#00ff00")
    post("/repos/alice/backend/branches", new_branch_name="old-experiment")
    for tag, name in (("v0", "Preview build"), ("v1", "Final")):
        post("/repos/alice/backend/releases", tag_name=tag, name=name)
    post("/orgs", username="acme")
    for name in ("Designers-emeriti", "Designers"):
        post("/orgs/acme/teams", name=name, permission="read", units=["repo.code"])
