"""Each real server, started afresh and made ready for its goals."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from gitea_server import LOGIN, running_gitea
from goals import Goal, gitea, prefect
from prefect_server import running_prefect
from toolpath import AuthProfile, HttpExecutor


@dataclass
class Server:
    url: str
    spec: str
    goals: list[Goal]
    state: Callable[[], dict]
    login: tuple[str, str] | None = None

    @property
    def executor(self):
        return HttpExecutor(self.url, self.login and AuthProfile(username=self.login[0], password=self.login[1]))


@contextlib.contextmanager
def ready_gitea(home):
    with running_gitea(home) as client:
        gitea.prepare(client)
        spec = client.base_url.join("/swagger.v1.json")
        yield Server(
            str(client.base_url), str(spec), gitea.GOALS + gitea.LATER_GOALS, lambda: gitea.state(client), LOGIN
        )


@contextlib.contextmanager
def ready_prefect(home):
    with running_prefect(home) as client:
        prefect.prepare(client, home / "prefect.db")
        spec = client.base_url.join("openapi.json")
        yield Server(
            str(client.base_url), str(spec), prefect.GOALS + prefect.LATER_GOALS, lambda: prefect.state(client)
        )


SERVERS = {"gitea": ready_gitea, "prefect": ready_prefect}
