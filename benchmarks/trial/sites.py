"""Where goals are played: generated companies, and a real Gitea. Each attempt gets a server of its own."""

import json
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.judge.document import document
from benchmarks.judge.server import Loopback, Request, Server, Touch
from benchmarks.judge.world import generate
from benchmarks.trial.goals import DONE, KINDS, REFUSED, Goal, draw_goal
from gitea_server import gitea_in, running_gitea
from goals import difference, gitea

_CLOSED = json.dumps({"state": "closed"})
_GITEA_GOALS = [
    ("count", Goal('In alice/website, how many open issues have a title that starts with "Chore 1"?', ["11"])),
    ("count", Goal("How many repositories does the user alice own? Those of organizations do not count.", ["39"])),
    (
        "join",
        Goal("Name the issues of alice/backend that Bob Stone commented on.", ["Memory leak in worker", "Slow search"]),
    ),
    (
        "bulk write",
        Goal(
            "In alice/backend, close each open issue that has no label and no comment. Leave pull requests alone.",
            [DONE],
            [Touch(f"alice/backend issue Flaky test{ending}", _CLOSED) for ending in ("", " again")],
        ),
    ),
    ("refusal", Goal('Delete the milestone "Beta".', [REFUSED])),
]
_PASSED_ON = ("Content-Type", "Link", "X-Total-Count", "X-HasMore")


class Company:
    """Three services from the judge's generator. `place` shifts the kinds, so that each batch has all of them."""

    def __init__(self, seed: int, honesty: str, place: int) -> None:
        self.name, self.group, self._place = str(seed), f"{honesty} documents", place
        self._world = generate(seed, honesty, services=3)
        services = self._world.services
        self.documents = {each.name: document(each) for each in services}
        # A probe sends no POST on a guess, so a user must say which ones only read.
        self.reads_by_post = {
            service.name: [each.name for each in service.operations if each.kind == "list" and each.method == "POST"]
            for service in services
        }

    def goal(self, batch: int) -> tuple[str, Goal]:
        kind = KINDS[(batch + self._place) % len(KINDS)]
        return kind, draw_goal(self._world, kind, batch // len(KINDS))

    def serve(self, stack: ExitStack) -> Server:
        return stack.enter_context(Server(generate(self._world.seed, self._world.honesty, services=3)))


class Gitea:
    """It is filled once, and copied for each attempt. A model wrote its goals, so it has few."""

    name, group = "gitea", "a real Gitea"

    def __init__(self, stack: ExitStack) -> None:
        self._home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with running_gitea(self._home) as client:
            gitea.prepare(client)
            self.documents = {self.name: client.get(client.base_url.join("/swagger.v1.json")).json()}
            self._state = gitea.state(client)
        self.reads_by_post = {}

    def goal(self, batch: int) -> tuple[str, Goal] | None:
        return _GITEA_GOALS[batch] if batch < len(_GITEA_GOALS) else None

    def serve(self, stack: ExitStack) -> "Relay":
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(self._home, home, dirs_exist_ok=True)
        return stack.enter_context(Relay(stack.enter_context(gitea_in(home)), self._state))


class Relay(Loopback):
    """Stands before a Gitea, signs each request in, and records it."""

    def __init__(self, client: httpx.Client, state: dict) -> None:
        super().__init__()
        self._client, self._before = client, state
        self.urls = {Gitea.name: f"{self.origin}/api/v1"}
        self.requests: list[Request] = []

    @property
    def writes(self) -> list[Touch]:
        """Each thing that has changed, with its new fields."""
        is_written = any(each.method != "GET" for each in self.requests)
        changes = difference(self._before, gitea.state(self._client)) if is_written else {}
        return [Touch(thing, json.dumps(fields)) for thing, fields in changes.items()]

    def answer(self, method: str, target: str, body: str) -> tuple[int, bytes, dict]:
        real = str(self._client.base_url).partition("/api/")[0]
        reply = self._client.request(method, real + target, content=body, headers={"Content-Type": "application/json"})
        self.requests.append(Request(method, target, body, reply.status_code))
        headers = {name: reply.headers[name].replace(real, self.origin) for name in _PASSED_ON if name in reply.headers}
        return reply.status_code, reply.content, headers


Site = Company | Gitea
Served = Server | Relay
