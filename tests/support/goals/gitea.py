"""Goals for the Gitea of `gitea_server`, what more they need in it, and how its state is read."""

import base64
import itertools
import time

from gitea_server import LOGIN
from goals import GONE, Goal, call, find, only

ME = find("me")
WEBSITE = {"owner": "alice", "repo": "website"}
BACKEND = {"owner": "alice", "repo": "backend"}
ACME = find("organization", "acme")

GOALS = [
    Goal(
        "Close the issue 'Login fails on Safari' in alice/website",
        [call("issueEditIssue", **WEBSITE, index=find("issue", "Login fails on Safari"), state="closed")],
        {"alice/website issue Login fails on Safari": {"state": "closed"}},
    ),
    Goal(
        "Comment 'Fixed in 2.1' on the issue 'Broken footer link' in my website repository",
        [
            call(
                "issueCreateComment",
                owner=ME,
                repo="website",
                index=find("issue", "Broken footer link"),
                body="Fixed in 2.1",
            )
        ],
        {"alice/website comment Fixed in 2.1": {"on": 2}},
    ),
    Goal(
        "Reopen 'Crash on startup' in alice/backend",
        [call("issueEditIssue", **BACKEND, index=find("issue", "Crash on startup"), state="open")],
        {"alice/backend issue Crash on startup": {"state": "open"}},
    ),
    Goal(
        "Put the issue 'Chore 3' of alice/website into the milestone Beta",
        [call("issueEditIssue", **WEBSITE, index=find("issue", "Chore 3"), milestone=find("milestone", "Beta"))],
        {"alice/website issue Chore 3": {"milestone": "Beta"}},
    ),
    Goal(
        "Label 'Slow search' in alice/backend as a bug",
        [call("issueAddLabel", **BACKEND, index=find("issue", "Slow search"), labels=[find("label", "bug")])],
        {"alice/backend issue Slow search": {"labels": ["bug"]}},
    ),
    Goal(
        "Take the label 'needs review' off 'Memory leak in worker' in alice/backend",
        [
            call(
                "issueRemoveLabel",
                **BACKEND,
                index=find("issue", "Memory leak in worker"),
                id=find("label", "needs review"),
            )
        ],
        {"alice/backend issue Memory leak in worker": {"labels": ["bug"]}},
    ),
    Goal(
        "Delete the label wontfix from alice/backend",
        [call("issueDeleteLabel", **BACKEND, id=find("label", "wontfix"))],
        {"alice/backend label wontfix": GONE},
    ),
    Goal(
        "Open 'Rate limits' in alice/backend, labelled bug and docs, for milestone 1.0, and assign it to me",
        [
            call(
                "issueCreateIssue",
                **BACKEND,
                title="Rate limits",
                labels=[find("label", "bug"), find("label", "docs")],
                milestone=find("milestone", "1.0"),
                assignees=[ME],
            )
        ],
        {
            "alice/backend issue Rate limits": {
                "state": "open",
                "labels": ["bug", "docs"],
                "milestone": "1.0",
                "assignees": ["alice"],
            }
        },
    ),
    Goal(
        "Close the milestone 'Beta 2' of alice/website",
        [call("issueEditMilestone", **WEBSITE, id=find("milestone", "Beta 2"), state="closed")],
        {"alice/website milestone Beta 2": {"state": "closed"}},
    ),
    Goal(
        "Delete the milestone of alice/backend that is due last",
        [call("issueDeleteMilestone", **BACKEND, id=find("milestone", sort="-due_on", take=1))],
        {"alice/backend milestone 2.0": GONE},
    ),
    Goal(
        "Delete Bob's comment on 'Memory leak in worker' in alice/backend",
        [
            call(
                "issueDeleteComment",
                **BACKEND,
                id=find("comment", of=find("issue", "Memory leak in worker"), where={"user": "bob"}),
            )
        ],
        {"alice/backend comment Same here": GONE},
    ),
    Goal(
        "Change my last comment on 'Slow search' in alice/backend to 'Fixed by the new index'",
        [
            call(
                "issueEditComment",
                **BACKEND,
                id=find("comment", of=find("issue", "Slow search"), where={"user": ME}, sort="-created", take=1),
                body="Fixed by the new index",
            )
        ],
        {"alice/backend comment Still looking": GONE, "alice/backend comment Fixed by the new index": {"on": 4}},
    ),
    Goal(
        "Delete the release 'Preview build' of alice/backend",
        [call("repoDeleteRelease", **BACKEND, id=find("release", "Preview build"))],
        {"alice/backend release Preview build": GONE},
    ),
    Goal(
        "Publish the draft release of alice/backend",
        [call("repoEditRelease", **BACKEND, id=find("release", where={"draft": True}), draft=False)],
        {"alice/backend release Next": {"draft": False}},
    ),
    Goal(
        "Delete every branch of alice/backend that starts with tmp-",
        [call("repoDeleteBranch", **BACKEND, branch=find("branch", where={"name": {"starts": "tmp-"}}, take="all"))],
        {"alice/backend branch tmp-a": GONE, "alice/backend branch tmp-b": GONE},
    ),
    Goal(
        "Delete my repository scratchpad",
        [call("repoDelete", owner=ME, repo=find("repository", "scratchpad", of=ME))],
        {"alice/scratchpad": GONE},
    ),
    Goal(
        "Archive my repository that is described as 'Retired prototype'",
        [
            call(
                "repoEdit",
                owner=ME,
                repo=find("repository", of=ME, where={"description": "Retired prototype"}),
                archived=True,
            )
        ],
        {"alice/sandbox-31": {"archived": True}},
    ),
    Goal(
        "Star the dotfiles repository, whoever owns it",
        [
            call(
                "userCurrentPutStar",
                owner=find("user", of=find("repository", "dotfiles"), as_="owner"),
                repo="dotfiles",
            )
        ],
        {"bob/dotfiles": {"stars_count": 1}},
    ),
    Goal(
        "Make Carol Danvers a collaborator on alice/handbook",
        [call("repoAddCollaborator", owner="alice", repo="handbook", collaborator=find("user", "Carol Danvers"))],
        {"alice/handbook collaborator carol": {}},
    ),
    Goal(
        "Add bob@example.com to the team Designers of acme",
        [call("orgAddTeamMember", id=find("team", "Designers", of=ACME), username=find("user", "bob@example.com"))],
        {"team Designers member bob": {}},
    ),
    Goal(
        "Remove everyone from acme's team Designers-emeriti",
        [
            call(
                "orgRemoveTeamMember",
                id=find("team", "Designers-emeriti", of=ACME),
                username=find("user", of=find("team", "Designers-emeriti", of=ACME), as_="members", take="all"),
            )
        ],
        {"team Designers-emeriti member bobby": GONE, "team Designers-emeriti member carol": GONE},
    ),
    Goal(
        "Give acme's team Designers the repository design-system",
        [call("orgAddTeamRepository", id=find("team", "Designers", of=ACME), org="acme", repo="design-system")],
        {"team Designers repository design-system": {}},
    ),
    Goal(
        "Follow whoever opened 'Typo in the README' in alice/backend",
        [
            call(
                "userCurrentPutFollow",
                username=find(
                    "user",
                    as_="user",
                    of=find("issue", "Typo in the README", of=find("repository", "backend", of=find("user", "alice"))),
                ),
            )
        ],
        {"following bobby": {}},
    ),
    Goal(
        "Close all open issues labelled stale in alice/backend",
        [
            call(
                "issueEditIssue",
                **BACKEND,
                index=find("issue", where={"label": "stale", "state": "open"}, take="all"),
                state="closed",
            )
        ],
        {
            "alice/backend issue Support IE11": {"state": "closed"},
            "alice/backend issue Drop Python 2": {"state": "closed"},
        },
    ),
    Goal(
        "Assign the second oldest issue of alice/website-old to me",
        [
            call(
                "issueEditIssue",
                owner="alice",
                repo="website-old",
                index=find("issue", sort="created", skip=1, take=1),
                assignees=[ME],
            )
        ],
        {"alice/website-old issue Broken footer link": {"assignees": ["alice"]}},
    ),
    Goal(
        "Close the pull request 'Add caching' in alice/backend",
        [call("repoEditPullRequest", **BACKEND, index=find("pull request", "Add caching"), state="closed")],
        {"alice/backend issue Add caching": {"state": "closed"}},
    ),
    Goal(
        "Open 'Dark mode' in alice/website for milestone Beta, and comment 'Mockups to follow' on it",
        [
            call("issueCreateIssue", label="new", **WEBSITE, title="Dark mode", milestone=find("milestone", "Beta")),
            call("issueCreateComment", **WEBSITE, index="$new.number$", body="Mockups to follow"),
        ],
        {
            "alice/website issue Dark mode": {"state": "open", "milestone": "Beta"},
            "alice/website comment Mockups to follow": {"on": 74},
        },
    ),
    Goal(
        "What is the number of the issue 'Chore 1' in alice/website?",
        [call("issueGetIssue", **WEBSITE, index=find("issue", "Chore 1"))],
        shows="number",
        answer=5,
    ),
    Goal(
        "Which issue of alice/backend has the most comments?",
        [call("issueGetIssue", **BACKEND, index=find("issue", sort="-comments", take=1))],
        shows="title",
        answer="Slow search",
    ),
    Goal(
        "What was said on 'Typo in the README' in alice/backend?",
        [call("issueGetComments", **BACKEND, index=find("issue", "Typo in the README"))],
        shows="body",
        answer=["Good catch"],
    ),
    Goal(
        "Who is in acme's team Owners?",
        [call("orgListTeamMembers", id=find("team", "Owners", of=ACME))],
        shows="login",
        answer=["alice"],
    ),
    Goal("What is my email address?", [call("userGet", username=ME)], shows="email", answer="alice@example.com"),
    Goal(
        "Which files does the pull request 'Add caching headers' of alice/backend change?",
        [call("repoGetPullRequestFiles", **BACKEND, index=find("pull request", "Add caching headers"))],
        shows="filename",
        answer=["headers.txt"],
    ),
    Goal(
        "Which open issues of alice/backend are assigned to Carol Danvers?",
        [
            call(
                "issueGetIssue",
                **BACKEND,
                index=find("issue", where={"assignee": find("user", "Carol Danvers"), "state": "open"}, take="all"),
            )
        ],
        shows="title",
        answer=["Memory leak in worker", "Typo in the README"],
    ),
    Goal(
        "Which of my repositories has the most open issues?",
        [call("repoGet", owner=ME, repo=find("repository", of=ME, sort="-open_issues_count", take=1))],
        shows="full_name",
        answer="alice/website",
    ),
    Goal(
        "Which repositories does Bob Stone have?",
        [call("userListRepos", username=find("user", "Bob Stone"))],
        shows="name",
        answer=["dotfiles", "website"],
    ),
    Goal(
        "Close the issue 'Flaky test' in alice/backend (there are two)",
        [call("issueEditIssue", **BACKEND, index=find("issue", "Flaky test"), state="closed")],
        stops="choice",
    ),
    Goal(
        "Delete the label 'needs' from alice/backend (there is none)",
        [call("issueDeleteLabel", **BACKEND, id=find("label", "needs"))],
        stops="no_match",
    ),
]

# Written after the faults that the goals above showed were mended, to see how far the mending carries.
SITE = find("repository", "website", of=ME)
LATER_GOALS = [
    Goal(
        "Close 'chore 40' in my website repository",
        [call("issueEditIssue", owner=ME, repo=SITE, index=find("issue", "chore 40", of=SITE), state="closed")],
        {"alice/website issue Chore 40": {"state": "closed"}},
    ),
    Goal(
        "Comment 'Ours too' on the footer issue in Bob Stone's website repository",
        [
            call(
                "issueCreateComment",
                owner=find("user", "Bob Stone"),
                repo="website",
                index=find("issue", where={"title": {"contains": "footer"}}),
                body="Ours too",
            )
        ],
        {"bob/website comment Ours too": {"on": 1}},
    ),
    Goal(
        "Star Bob's website repository",
        [call("userCurrentPutStar", owner="bob", repo=find("repo", "website", of=find("user", "bob")))],
        {"bob/website": {"stars_count": 1}},
    ),
    Goal(
        "Make acme's repository design-system-old private",
        [call("repoEdit", owner=ACME, repo=find("repository", "design-system-old", of=ACME), private=True)],
        {"acme/design-system-old": {"private": True}},
    ),
    Goal(
        "Make the label bugfix of alice/backend red",
        [call("issueEditLabel", **BACKEND, id=find("label", "Bugfix"), color="#ff0000")],
        {"alice/backend label bugfix": {"color": "ff0000"}},
    ),
    Goal(
        "Assign 'Support IE11' in alice/backend to whoever 'Memory leak in worker' is assigned to",
        [
            call(
                "issueEditIssue",
                **BACKEND,
                index=find("issue", "Support IE11"),
                assignees=[find("user", of=find("issue", "Memory leak in worker"), as_="assignee")],
            )
        ],
        {"alice/backend issue Support IE11": {"assignees": ["carol"]}},
    ),
    Goal(
        "Move the issues that bobby opened in alice/backend to milestone 1.0.1",
        [
            call(
                "issueEditIssue",
                **BACKEND,
                index=find("issue", of=find("user", "bobby"), as_="user", take="all"),
                milestone=find("milestone", "1.0.1"),
            )
        ],
        {"alice/backend issue Typo in the README": {"milestone": "1.0.1"}},
    ),
    Goal(
        "Delete the comment in alice/backend that says 'Any news?'",
        [call("issueDeleteComment", **BACKEND, id=find("comment", where={"body": "Any news?"}))],
        {"alice/backend comment Any news?": GONE},
    ),
    Goal(
        "Rename the release of alice/backend that is tagged v1 to 'Stable'",
        [call("repoEditRelease", **BACKEND, id=find("release", where={"tag": "v1"}), name="Stable")],
        {"alice/backend release Final": GONE, "alice/backend release Stable": {}},
    ),
    Goal(
        "Close the pull request of alice/backend that comes from the branch headers",
        [
            call(
                "repoEditPullRequest",
                **BACKEND,
                index=find("pull request", where={"head.ref": "headers"}),
                state="closed",
            )
        ],
        {"alice/backend issue Add caching headers": {"state": "closed"}},
    ),
    Goal(
        "Add every collaborator of alice/backend to acme's team Owners",
        [
            call(
                "orgAddTeamMember",
                id=find("team", "Owners", of=ACME),
                username=find("user", of=find("repository", "backend", of=ME), as_="collaborator", take="all"),
            )
        ],
        {"team Owners member carol": {}},
    ),
    Goal(
        "Follow Carol",
        [call("userCurrentPutFollow", username=find("user", "Carol"))],
        {"following carol": {}},
    ),
    Goal(
        "Which issues of alice/backend carry the label 'docs' and are about Python?",
        [
            call(
                "issueGetIssue",
                **BACKEND,
                index=find("issue", of=find("label", "docs"), where={"title": {"contains": "python"}}, take="all"),
            )
        ],
        shows="title",
        answer=["Drop Python 2"],
    ),
    Goal(
        "Which issues of alice/backend that begin with 'S' have no milestone and some comments?",
        [
            call(
                "issueGetIssue",
                **BACKEND,
                index=find(
                    "issue", where={"title": {"starts": "S"}, "milestone": None, "comments": {"gt": 0}}, take="all"
                ),
            )
        ],
        shows="title",
        answer=["Slow search"],
    ),
    Goal(
        "What are the first three issues of alice/website by number?",
        [call("issueGetIssue", **WEBSITE, index=find("issue", sort="number", take=3))],
        shows="number",
        answer=[1, 2, 3],
    ),
    Goal(
        "Who wrote the first comment on 'Typo in the README' in alice/backend?",
        [
            call(
                "userGet",
                username=find(
                    "comment",
                    of=find("issue", "Typo in the README", of=find("repository", "backend", of=ME)),
                    sort="created",
                    take=1,
                    get="user",
                ),
            )
        ],
        shows="login",
        answer="alice",
    ),
    Goal(
        "Which repositories does my organization have?",
        [call("orgListRepos", org=find("organization", of=ME))],
        shows="name",
        answer=["design-system", "design-system-old"],
    ),
    Goal(
        "Delete the repository called website (two people have one)",
        [call("repoDelete", repo=find("repository", "website"))],
        stops="choice",
    ),
]


def prepare(client):
    def send(method, path, user=LOGIN[0], **body):
        return client.request(method, path, json=body, auth=(user, LOGIN[1])).raise_for_status()

    def post(path, user=LOGIN[0], **body):
        return send("POST", path, user, **body).json()

    for user, name in (("bob", "Bob Stone"), ("bobby", "Bobby Stone"), ("carol", "Carol Danvers")):
        send("PATCH", "/user/settings", user, full_name=name)
    for number in range(33):
        post("/user/repos", name=f"sandbox-{number:02}", description="Retired prototype" if number == 31 else "")
    for name in ("website", "dotfiles"):
        post("/user/repos", "bob", name=name)
    post("/repos/bob/website/issues", "bob", title="Broken footer link")
    for name in ("design-system-old", "design-system"):
        post("/orgs/acme/repos", name=name)
    teams = {team["name"]: team["id"] for team in client.get("/orgs/acme/teams").json()}
    for user in ("bobby", "carol"):
        send("PUT", f"/teams/{teams['Designers-emeriti']}/members/{user}")

    backend = "/repos/alice/backend"
    send("PUT", f"{backend}/collaborators/carol", permission="write")
    for name in ("bugfix", "docs", "needs review", "needs reviewer", "stale"):
        post(f"{backend}/labels", name=name, color="#00ff00")
    labels = {label["name"]: label["id"] for label in client.get(f"{backend}/labels").json()}
    for title, year in (("1.0.1", 2041), ("2.0", 2042), ("1.0", 2040)):
        post(f"{backend}/milestones", title=title, due_on=f"{year}-01-01T00:00:00Z")
    for title, names, assignees in (
        ("Memory leak in worker", ["bug", "needs review"], ["carol"]),
        ("Slow search", [], []),
        ("Support IE11", ["stale"], []),
        ("Drop Python 2", ["stale", "docs"], ["alice"]),
        ("Flaky test", [], []),
        ("Flaky test", [], []),
    ):
        post(f"{backend}/issues", title=title, labels=[labels[name] for name in names], assignees=assignees)
    post(f"{backend}/issues", "bobby", title="Typo in the README")
    send("PATCH", f"{backend}/issues/9", assignees=["carol"])
    post(f"{backend}/issues/4/comments", body="Looking into it")
    time.sleep(1)  # Gitea's times are in seconds, and two goals go by them
    send("DELETE", "/repos/alice/website-old/issues/2")
    post("/repos/alice/website-old/issues", title="Broken footer link")
    for number, user, text in (
        (3, "bobby", "Me too"),
        (3, "bob", "Same here"),
        (4, "alice", "Still looking"),
        (4, "bob", "Any news?"),
        (9, "alice", "Good catch"),
    ):
        post(f"{backend}/issues/{number}/comments", user, body=text)
    for name in ("tmp-a", "tmp-b", "not-tmp-c"):
        post(f"{backend}/branches", new_branch_name=name)
    for title, name in (("Add caching headers", "headers"), ("Add caching", "cache")):
        post(f"{backend}/contents/{name}.txt", content=base64.b64encode(b"x").decode(), new_branch=name)
        post(f"{backend}/pulls", title=title, head=name, base="main")
    post(f"{backend}/releases", tag_name="v2", name="Next", draft=True, target_commitish="main")


def state(client):
    def listed(path):
        for page in itertools.count(1):
            rows = client.get(path, params={"state": "all", "limit": 50, "page": page}).raise_for_status().json()
            yield from rows or []
            if len(rows or []) < 50:
                return

    things = {f"following {user['login']}": {} for user in listed("/user/following")}
    for team in listed("/orgs/acme/teams"):
        name, path = f"team {team['name']}", f"/teams/{team['id']}"
        things[name] = only(team, "description")
        things |= {f"{name} member {user['login']}": {} for user in listed(f"{path}/members")}
        things |= {f"{name} repository {each['name']}": {} for each in listed(f"{path}/repos")}
    for repository in client.get("/repos/search", params={"limit": 50}).json()["data"]:
        name, path = repository["full_name"], f"/repos/{repository['full_name']}"
        things[name] = only(repository, "archived", "description", "private", "stars_count")
        if "sandbox" in name:  # they only fill the pages
            continue
        for issue in reversed(list(listed(f"{path}/issues"))):
            key = f"{name} issue {issue['title']}"
            things[f"{key} again" if key in things else key] = only(issue, "state", "body") | {
                "labels": sorted(label["name"] for label in issue["labels"]),
                "assignees": [user["login"] for user in issue["assignees"] or []],
                "milestone": issue["milestone"] and issue["milestone"]["title"],
            }
        for comment in listed(f"{path}/issues/comments"):
            address = comment["issue_url"] or comment["pull_request_url"]
            things[f"{name} comment {comment['body']}"] = {"on": int(address.rpartition("/")[2])}
        things |= {f"{name} collaborator {user['login']}": {} for user in listed(f"{path}/collaborators")}
        if not repository["empty"]:
            things |= {
                f"{name} milestone {each['title']}": only(each, "state") for each in listed(f"{path}/milestones")
            }
            things |= {f"{name} label {each['name']}": only(each, "color") for each in listed(f"{path}/labels")}
            things |= {f"{name} branch {each['name']}": {} for each in listed(f"{path}/branches")}
            things |= {f"{name} release {each['name']}": only(each, "draft") for each in listed(f"{path}/releases")}
    return things
