"""A small code forge with a job runner, in the shapes of real ones: its document, and a stand-in that serves it."""

import random
import re

from helpers import array, operation, parameter, record, spec

PAGE = 3


def _choice(*values):
    return {"type": "string", "enum": list(values)}


def _any_of(items):
    return record(any_=array(items))


USER = record("User", id="integer", login="string", full_name="string", email="string")
LABEL = record("Label", id="integer", name="string")
TEAM = record("Team", id="integer", name="string")
REPO = record("Repository", id="integer", name="string", owner=USER, stars="integer")
ISSUE = record(
    "Issue",
    id="integer",
    number="integer",
    title="string",
    state=_choice("open", "closed"),
    votes="integer",
    created_at="string",
    milestone_id="integer",
    user=USER,
    assignee=USER,
    labels=array(LABEL),
)
COMMENT = record("Comment", id="integer", body="string", created_at="string", original_author="string", user=USER)
PULL = record(
    "PullRequest", id="integer", number="integer", title="string", head=record(ref="string", repo_id="integer")
)
MILESTONE = record("Milestone", id="integer", title="string")
STATE_TYPE = _choice("COMPLETED", "FAILED")
FLOW = record("Flow", id="string", name="string", tags=array("string"))
RUN = record(
    "FlowRun",
    id="string",
    name="string",
    flow_id="string",
    tags=array("string"),
    state=record("State", id="string", name="string", type=STATE_TYPE),
)
POOL = record("Pool", id="string", name="string")
QUEUE = record("Queue", id="string", name="string", pool_id="string")
UUID = {"type": "string", "format": "uuid"}
FLOWS = record(id=_any_of(UUID), name=_any_of("string"))
RUNS = record(id=_any_of(UUID), name=_any_of("string"), state=record(name=_any_of("string"), type=_any_of(STATE_TYPE)))
FILTER = record(flows=FLOWS, flow_runs=RUNS, offset="integer")

_PAGED = parameter("page", kind="integer", default=1)
_REPO = "/repos/{owner}/{repo}"
_ISSUE_FILTERS = [parameter("state", enum=["open", "closed", "all"]), parameter("assigned_by"), _PAGED]
_EDIT = record(state="string", title="string", labels=array("integer"), assignees=array("string"))
_OPERATIONS = {
    "GET /user": ("me", "Get the authenticated user", USER),
    "GET /users/search": ("searchUsers", "Search for users", array(USER), [parameter("q"), _PAGED]),
    "GET /users/{username}": ("getUser", "Get a user", USER),
    "PUT /user/following/{username}": ("follow", "Follow a user"),
    "GET /user/following": ("myFollowing", "List the users that the authenticated user is following", array(USER)),
    "GET /user/followers": ("myFollowers", "List the authenticated user's followers", array(USER)),
    "GET /user/starred": ("myStars", "List the repos that the authenticated user has starred", array(REPO)),
    "GET /user/repos": ("myRepos", "List the repos of the authenticated user", array(REPO), [_PAGED]),
    "GET /users/{username}/repos": ("userRepos", "List the repos of a user", array(REPO), [_PAGED]),
    "GET /repos/search": (
        "searchRepos",
        "Search for repositories",
        array(REPO),
        [parameter("q"), parameter("priority_owner_id", kind="integer"), _PAGED],
    ),
    f"GET {_REPO}": ("getRepo", "Get a repository", REPO),
    f"DELETE {_REPO}": ("deleteRepo", "Delete a repository"),
    f"GET {_REPO}/collaborators": ("listCollaborators", "List a repository's collaborators", array(USER)),
    f"DELETE {_REPO}/collaborators/{{username}}": ("removeCollaborator", "Remove a collaborator"),
    f"GET {_REPO}/commits": ("listCommits", "List commits", array(record("Commit", sha="string", author=USER))),
    f"GET {_REPO}/issues": ("listIssues", "List a repository's issues", array(ISSUE), _ISSUE_FILTERS),
    f"POST {_REPO}/issues": ("createIssue", "Create an issue", ISSUE, [], _EDIT),
    f"GET {_REPO}/issues/{{index}}": ("getIssue", "Get an issue", ISSUE),
    f"PATCH {_REPO}/issues/{{index}}": ("editIssue", "Edit an issue", ISSUE, [], _EDIT),
    f"GET {_REPO}/issues/{{index}}/comments": ("listComments", "List an issue's comments", array(COMMENT), [_PAGED]),
    f"DELETE {_REPO}/comments/{{id}}": ("deleteComment", "Delete a comment"),
    f"GET {_REPO}/labels": ("listLabels", "List a repository's labels", array(LABEL), [_PAGED]),
    f"GET {_REPO}/labels/{{id}}": ("getLabel", "Get a label", LABEL),
    f"GET {_REPO}/milestones": ("listMilestones", "List milestones", array(MILESTONE), [_PAGED]),
    f"GET {_REPO}/milestones/{{id}}": ("getMilestone", "Get a milestone", MILESTONE),
    f"GET {_REPO}/pulls": ("listPulls", "List pull requests", array(PULL), [_PAGED]),
    f"GET {_REPO}/pulls/pinned": ("listPinnedPulls", "List pinned pull requests", array(PULL)),
    f"GET {_REPO}/pulls/{{base}}/{{head}}": ("getPullByBranches", "Get a pull request by base and head", PULL),
    f"GET {_REPO}/pulls/{{index}}": ("getPull", "Get a pull request", PULL),
    "GET /orgs": ("listOrgs", "List organizations", array(record("Organization", id="integer", name="string"))),
    "GET /orgs/{org}": ("getOrg", "Get an organization", record("Organization", id="integer", name="string")),
    "GET /orgs/{org}/labels": ("listOrgLabels", "List an organization's labels", array(LABEL)),
    "GET /orgs/{org}/labels/{id}": ("getOrgLabel", "Get a label", LABEL),
    "GET /orgs/{org}/teams": ("listTeams", "List an organization's teams", array(TEAM)),
    "GET /orgs/{org}/teams/search": ("searchTeams", "Search for teams", array(TEAM), [parameter("q")]),
    "GET /teams/{id}": ("getTeam", "Get a team", TEAM),
    "POST /flows/filter": ("readFlows", "Read flows", array(FLOW), [], FILTER),
    "DELETE /flows/{id}": ("deleteFlow", "Delete a flow"),
    "POST /flow_runs/filter": ("readRuns", "Read flow runs", array(RUN), [], FILTER),
    "DELETE /flow_runs/{id}": ("deleteRun", "Delete a flow run"),
    "POST /flow_runs/bulk_delete": ("deleteRuns", "Delete many flow runs", None, [], record(flow_runs=RUNS)),
    "GET /pools/{name}": ("getPool", "Get a pool", POOL),
    "GET /pools/{pool_name}/queues": ("listPoolQueues", "List a pool's queues", array(QUEUE)),
    "POST /pools/{pool_name}/queues": ("createQueue", "Create a queue", QUEUE, [], record(name="string")),
    "DELETE /pools/{pool_name}/queues/{name}": ("deletePoolQueue", "Delete a queue of a pool"),
    "GET /queues": ("listQueues", "List queues", array(QUEUE)),
    "GET /queues/{id}": ("getQueue", "Get a queue", QUEUE),
}


def forge_spec():
    paths = {}
    for address, (name, summary, *rest) in _OPERATIONS.items():
        method, path = address.split()
        described = operation(name, summary, *rest)
        for key in reversed(re.findall(r"{(\w+)}", path)):
            is_number = key == "index" or (key == "id" and path.startswith(("/repos", "/orgs", "/teams")))
            described["parameters"].insert(0, parameter(key, "path", "integer" if is_number else "string"))
        paths.setdefault(path, {})[method.lower()] = described
    return spec(paths, title="Forge")


def _user(number, login, full_name):
    return {"id": number, "login": login, "full_name": full_name, "email": f"{login}@example.com"}


ADA, BOB, BOBBY = _user(1, "ada", "Ada Lovelace"), _user(2, "bob", "Bob Stone"), _user(3, "bobby", "Bobby Stone")
BUG, DEBUG, DOCS = ({"id": number, "name": name} for number, name in enumerate(["bug", "debug", "docs"], 1))


def issue(number, title, **fields):
    usual = {"state": "open", "votes": number, "user": ADA, "assignee": None, "labels": [], "milestone_id": None}
    return {"id": 100 + number, "number": number, "title": title, "created_at": f"2024-01-{number:02}"} | usual | fields


class Forge:
    """An executor. Its lists come in pages and in an order of the seed's choosing, and case counts in its filters."""

    def __init__(self, seed=0):
        self.seed = seed
        self.calls = []
        self.writes = []
        self.users = [ADA, BOB, BOBBY]
        self.repos = [
            {"id": 1, "name": "site", "owner": ADA, "stars": 1},
            {"id": 2, "name": "site", "owner": BOB, "stars": 9},
            {"id": 3, "name": "dotfiles", "owner": BOB, "stars": 2},
            {"id": 4, "name": "notes", "owner": ADA, "stars": 3},
        ]
        self.issues = [
            issue(1, "Login fails", user=BOB, assignee=ADA, labels=[BUG]),
            issue(2, "Login fails again", assignee=BOB, labels=[DEBUG], milestone_id=7),
            issue(3, "Typo", state="closed", labels=[DOCS]),
            issue(4, "Flaky"),
            issue(5, "Flaky", user=BOBBY),
            issue(6, "Slow search", milestone_id=8),
            issue(7, "Dark mode", state="closed", votes=0),
        ]
        self.comments = [
            {"id": number, "body": "Hm", "created_at": f"2024-02-0{number}", "original_author": "", "user": user}
            for number, user in enumerate([BOBBY, ADA, ADA, BOB], 1)
        ]
        self.flows = [{"id": "f1", "name": "etl", "tags": []}, {"id": "f2", "name": "report", "tags": ["old"]}]
        self.runs = [
            {"id": f"r{number}", "name": name, "flow_id": flow, "tags": [], "state": {"type": state, "name": "X"}}
            for number, (name, flow, state) in enumerate(
                [("Otter", "f1", "FAILED"), ("etl", "f2", "FAILED"), ("lynx", "f1", "COMPLETED")] * 2
            )
        ]
        self.runs[3]["name"] = "heron"

    def __call__(self, tool, arguments):
        self.calls.append((tool.name, arguments))
        if tool.effect != "read":
            self.writes.append(arguments)
            return {"number": 99}
        answer = self._answer(tool.name, arguments)
        if not isinstance(answer, list):
            return answer
        rows = random.Random(self.seed).sample(answer, len(answer))
        if not {"page", "offset"} & tool.parameters["properties"].keys():
            return rows
        start = arguments.get("offset", PAGE * (arguments.get("page", 1) - 1))
        return rows[start : start + PAGE]

    @property
    def called(self):
        """The tools, each once."""
        return list(dict.fromkeys(name for name, _ in self.calls))

    def _answer(self, name, given):
        text = given.get("q", "")
        match name:
            case "me":
                return ADA
            case "getUser":
                return next(each for each in self.users if each["login"] == given["username"])
            case "searchUsers":
                return [each for each in self.users if text in each["login"] or text in each["full_name"]]
            case "myRepos":  # with those that she only works on
                return [each for each in self.repos if each["name"] != "dotfiles"]
            case "userRepos":
                return [each for each in self.repos if each["owner"]["login"] == given["username"]]
            case "searchRepos" | "myStars":
                return [each for each in self.repos if text in each["name"]]
            case "listIssues":
                rows = [each for each in self.issues if given.get("state", "open") in ("all", each["state"])]
                login = given.get("assigned_by")
                return [each for each in rows if login in (None, (each["assignee"] or {}).get("login", ""))]
            case "getIssue":
                return next(each for each in self.issues if each["number"] == given["index"])
            case "listComments":
                return self.comments
            case "listLabels":
                return [BUG, DEBUG, DOCS]
            case "listMilestones":
                return [{"id": 7, "title": "Beta"}, {"id": 8, "title": "Beta 2"}]
            case "listPulls":
                return [{"id": 1, "number": 8, "title": "Cache", "head": {"ref": "fast", "repo_id": 1}}]
            case "listOrgs":
                return [{"id": 1, "name": "acme"}]
            case "listTeams":
                return [{"id": 5, "name": "Design"}]
            case "listPoolQueues":
                return [{"id": "q1", "name": "urgent", "pool_id": "p1"}]
            case "readFlows":
                return [each for each in self.flows if _passes(each, given.get("flows", {}))]
            case "readRuns":
                flows = [each["id"] for each in self.flows if _passes(each, given.get("flows", {}))]
                return [
                    run for run in self.runs if run["flow_id"] in flows and _passes(run, given.get("flow_runs", {}))
                ]
        return given if name.startswith("get") else []


def _passes(value, test):
    return all(value in inner if key == "any_" else _passes(value[key], inner) for key, inner in test.items())
