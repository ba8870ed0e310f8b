"""Goals in users' words, run against a real Gitea that is ingested from its own spec."""

import pytest

from gitea_server import LOGIN
from toolpath import AuthProfile, HttpExecutor

pytestmark = pytest.mark.e2e

# Each goal, with the facts that it must add (+) and remove (-). Nothing else may change.
GOALS = {
    'Close the issue titled "Login fails on Safari" in repository website': {
        "-website issue Login fails on Safari: open",
        "+website issue Login fails on Safari: closed",
    },
    'Create an issue titled "Add dark mode" in the repository website': {"+website issue Add dark mode: open"},
    'Add a comment "Fixed in 2.1" to the issue "Broken footer link" in repository website': {
        "+website comment on 2: Fixed in 2.1"
    },
    'Create a label named "urgent" with color #ff0000 in the repository backend': {"+backend label urgent ff0000"},
    'Delete the label "wontfix" from the repository backend': {"-backend label wontfix 00ff00"},
    'Create a milestone titled "Spring release" in repository backend': {"+backend milestone Spring release: open"},
    'Close the milestone "Beta" in repository website': {
        "-website milestone Beta: open",
        "+website milestone Beta: closed",
    },
    "Star the repository handbook": {"+starred handbook"},
    'Delete the branch "old-experiment" in repository backend': {"-backend branch old-experiment"},
    'Create a branch named "hotfix" in the repository website': {"+website branch hotfix"},
    'Reopen the issue "Crash on startup" in repository backend': {
        "-backend issue Crash on startup: closed",
        "+backend issue Crash on startup: open",
    },
    "Add the user bob as a collaborator to the repository handbook": {"+handbook collaborator bob"},
    "Delete the repository scratchpad": {"-repository scratchpad"},
    'Add the user carol to the team "Designers" of the organization acme': {"+team Designers has carol"},
    'Delete the release "Preview build" of repository backend': {"-backend release Preview build"},
}


def facts(client):
    def listed(path):
        pages = [client.get(path, params={"state": "all", "limit": 50, "page": 1}).json() or []]
        return pages[0] + (
            client.get(path, params={"state": "all", "limit": 50, "page": 2}).json() if len(pages[0]) == 50 else []
        )

    found = {f"starred {each['name']}" for each in listed("/user/starred")}
    for team in listed("/orgs/acme/teams"):
        found |= {f"team {team['name']} has {each['login']}" for each in listed(f"/teams/{team['id']}/members")}
    for name in [each["name"] for each in listed("/user/repos")]:
        path = f"/repos/alice/{name}"
        found.add(f"repository {name}")
        for kind in ("issue", "milestone"):
            found |= {f"{name} {kind} {each['title']}: {each['state']}" for each in listed(f"{path}/{kind}s")}
        found |= {
            f"{name} comment on {c['issue_url'].rpartition('/')[2]}: {c['body']}"
            for c in listed(f"{path}/issues/comments")
        }
        found |= {f"{name} label {each['name']} {each['color']}" for each in listed(f"{path}/labels")}
        found |= {f"{name} branch {each['name']}" for each in listed(f"{path}/branches")}
        found |= {f"{name} release {each['name']}" for each in listed(f"{path}/releases")}
        found |= {f"{name} collaborator {each['login']}" for each in listed(f"{path}/collaborators")}
    return found


def test_goals_reach_their_end_state_and_change_nothing_else(gitea, catalog):
    catalog.ingest(str(gitea.base_url.join("/swagger.v1.json")), name="gitea")
    executor = HttpExecutor(str(gitea.base_url), AuthProfile(username=LOGIN[0], password=LOGIN[1]))
    reached, wrong, before = 0, {}, facts(gitea)
    for goal, wanted in GOALS.items():
        plan = catalog.plan(goal)
        end = catalog.run(plan, executor, approve=True).finish() if plan.steps else plan.diagnostics[0]
        after = facts(gitea)
        changes = {f"+{fact}" for fact in after - before} | {f"-{fact}" for fact in before - after}
        reached, before = reached + (changes == wanted), after
        wrong |= {goal: changes - wanted} if changes - wanted else {}
        print(
            "reached" if changes == wanted else f"MISSED {[*map(str, plan.steps)]} {getattr(end, 'message', '')}",
            "|",
            goal,
        )
    print(f"{reached} of {len(GOALS)} goals reached")
    assert (reached >= 14, wrong) == (True, {})
