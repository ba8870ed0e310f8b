"""Each goal's shortest right script without finds, for the token benchmark.

A script uses every shortcut that the API has: a name that serves as a key, a filter, an answer that a list already
shows. A reference stands for the model reading a result, which is free. A last reference is the answer to a question.
"""

from goals import call
from goals.gitea import BACKEND, WEBSITE

ME = call("userGetCurrent", label="me")
MINE = call("userCurrentListRepos", label="repos", limit=50)


def issues(repository, label="issue", **filters):
    return call("issueListIssues", label=label, **repository, **filters)


def titled(repository, title, **filters):
    return issues(repository, q=title, **filters)


def number(title):
    return f'$issue[?title=="{title}"].number$'


def key(label, name):
    return f'${label}[?name=="{name}"].id$'


def user(text):
    return call("userSearch", label="user", q=text)


LABELS = call("issueListLabels", label="labels", **BACKEND)
RELEASES = call("repoListReleases", label="releases", **BACKEND)
TEAMS = call("orgListTeams", label="teams", org="acme")
LEAK, SLOW, TYPO = "Memory leak in worker", "Slow search", "Typo in the README"

# In the order of the goals.
GITEA = [
    [
        titled(WEBSITE, "Login fails on Safari"),
        call("issueEditIssue", **WEBSITE, index=number("Login fails on Safari"), state="closed"),
    ],
    [
        call("issueSearchIssues", label="issue", q="Broken footer link", created=True),
        call(
            "issueCreateComment",
            **WEBSITE,
            index='$issue[?where repository.name=="website"].number$',
            body="Fixed in 2.1",
        ),
    ],
    [
        titled(BACKEND, "Crash on startup", state="closed"),
        call("issueEditIssue", **BACKEND, index=number("Crash on startup"), state="open"),
    ],
    [
        titled(WEBSITE, '"Chore 3"'),
        call("issueGetMilestone", label="beta", **WEBSITE, id="Beta"),
        call("issueEditIssue", **WEBSITE, index=number("Chore 3"), milestone="$beta.id$"),
    ],
    [titled(BACKEND, SLOW), call("issueAddLabel", **BACKEND, index=number(SLOW), labels=["bug"])],
    [
        titled(BACKEND, LEAK),
        call("issueRemoveLabel", **BACKEND, index=number(LEAK), id='$issue[0].labels[?name=="needs review"].id$'),
    ],
    [LABELS, call("issueDeleteLabel", **BACKEND, id=key("labels", "wontfix"))],
    [
        ME,
        LABELS,
        call("issueGetMilestone", label="first", **BACKEND, id="1.0"),
        call(
            "issueCreateIssue",
            **BACKEND,
            title="Rate limits",
            labels=[key("labels", "bug"), key("labels", "docs")],
            milestone="$first.id$",
            assignees=["$me.login$"],
        ),
    ],
    [call("issueEditMilestone", **WEBSITE, id="Beta 2", state="closed")],
    [
        call("issueGetMilestonesList", label="all", **BACKEND),
        call("issueDeleteMilestone", **BACKEND, id="$all[?sort -due_on | take 1].id$"),
    ],
    [
        titled(BACKEND, LEAK),
        call("issueGetComments", label="said", **BACKEND, index=number(LEAK)),
        call("issueDeleteComment", **BACKEND, id='$said[?where user.login=="bob"].id$'),
    ],
    [
        ME,
        titled(BACKEND, SLOW),
        call("issueGetComments", label="said", **BACKEND, index=number(SLOW)),
        call(
            "issueEditComment",
            **BACKEND,
            id='$said[?where user.login=="alice" | sort -created_at | take 1].id$',
            body="Fixed by the new index",
        ),
    ],
    [RELEASES, call("repoDeleteRelease", **BACKEND, id=key("releases", "Preview build"))],
    [
        call("repoListReleases", label="drafts", **BACKEND, draft=True),
        call("repoEditRelease", **BACKEND, id="$drafts[0].id$", draft=False),
    ],
    [
        call("repoListBranches", label="all", **BACKEND),
        call("repoDeleteBranch", **BACKEND, branch='$all[?where name starts "tmp-" | take all].name$'),
    ],
    [ME, call("repoDelete", owner="$me.login$", repo="scratchpad")],
    [
        call("repoSearch", label="found", q="Retired prototype", includeDesc=True),
        call("repoEdit", owner="$found.data[0].owner.login$", repo="$found.data[0].name$", archived=True),
    ],
    [
        call("repoSearch", label="found", q="dotfiles"),
        call("userCurrentPutStar", owner="$found.data[0].owner.login$", repo="dotfiles"),
    ],
    [
        user("Carol Danvers"),
        call("repoAddCollaborator", owner="alice", repo="handbook", collaborator="$user.data[0].login$"),
    ],
    [
        TEAMS,
        user("bob@example.com"),
        call("orgAddTeamMember", id=key("teams", "Designers"), username="$user.data[0].login$"),
    ],
    [
        TEAMS,
        call("orgListTeamMembers", label="members", id=key("teams", "Designers-emeriti")),
        call("orgRemoveTeamMember", id=key("teams", "Designers-emeriti"), username="$members[*].login$"),
    ],
    [TEAMS, call("orgAddTeamRepository", id=key("teams", "Designers"), org="acme", repo="design-system")],
    [titled(BACKEND, TYPO), call("userCurrentPutFollow", username="$issue[0].user.login$")],
    [issues(BACKEND, labels="stale"), call("issueEditIssue", **BACKEND, index="$issue[*].number$", state="closed")],
    [
        ME,
        issues({"owner": "alice", "repo": "website-old"}, state="all"),
        call(
            "issueEditIssue",
            owner="alice",
            repo="website-old",
            index="$issue[?sort created_at | skip 1 | take 1].number$",
            assignees=["$me.login$"],
        ),
    ],
    [
        titled(BACKEND, "Add caching", type="pulls"),
        call("issueEditIssue", **BACKEND, index=number("Add caching"), state="closed"),
    ],
    [
        call("issueGetMilestone", label="beta", **WEBSITE, id="Beta"),
        call("issueCreateIssue", label="new", **WEBSITE, title="Dark mode", milestone="$beta.id$"),
        call("issueCreateComment", **WEBSITE, index="$new.number$", body="Mockups to follow"),
    ],
    [titled(WEBSITE, '"Chore 1"'), number("Chore 1")],
    [issues(BACKEND, state="all", type="issues"), "$issue[?sort -comments | take 1].title$"],
    [titled(BACKEND, TYPO), call("issueGetComments", label="said", **BACKEND, index=number(TYPO)), "$said[*].body$"],
    [TEAMS, call("orgListTeamMembers", label="members", id=key("teams", "Owners")), "$members[*].login$"],
    [ME, "$me.email$"],
    [
        titled(BACKEND, "Add caching headers", type="pulls"),
        call("repoGetPullRequestFiles", label="files", **BACKEND, index=number("Add caching headers")),
        "$files[*].filename$",
    ],
    [user("Carol Danvers"), issues(BACKEND, assigned_by="$user.data[0].login$"), "$issue[*].title$"],
    [MINE, "$repos[?sort -open_issues_count | take 1].full_name$"],
    [user("Bob Stone"), call("userListRepos", label="repos", username="$user.data[0].login$"), "$repos[*].name$"],
    [titled(BACKEND, "Flaky test")],
    [LABELS],
]


def named(name):
    return {"name": {"any_": [name]}}


def in_state(kind):
    return {"state": {"type": {"any_": [kind]}}}


def flow(name):
    return call("read_flow_by_name", label="flow", name=name)


def runs(**filters):
    return call("read_flow_runs", label="runs", **filters)


def run(name):
    return runs(flow_runs=named(name))


def deployments(**filters):
    return call("read_deployments", label="found", **filters)


RUN = "$runs[0].id$"
ETL = named("etl")

PREFECT = [
    [flow("etl"), call("update_flow", id="$flow.id$", tags=["core"])],
    [flow("scratch"), call("delete_flow", id="$flow.id$")],
    [run("brave-otter"), call("set_flow_run_state", id=RUN, state={"type": "CANCELLED"}, force=True)],
    [call("bulk_delete_flow_runs", flow_runs=named("sync-21"))],
    [
        runs(flows=ETL, flow_runs=in_state("FAILED"), sort="START_TIME_DESC", limit=1),
        call("update_flow_run", id=RUN, tags=["triage"]),
    ],
    [
        runs(flows=named("sync"), flow_runs=in_state("CRASHED")),
        call("delete_flow_run", id="$runs[*].id$"),
    ],
    [call("bulk_delete_flow_runs", flow_runs={"tags": {"any_": ["obsolete"]}})],
    [deployments(flows=ETL, deployments=named("nightly")), call("pause_deployment", id="$found[0].id$")],
    [
        deployments(flows=named("report"), deployments={"paused": {"eq_": True}}),
        call("resume_deployment", id="$found[*].id$"),
    ],
    [
        deployments(deployments=named("hourly")),
        call("create_flow_run_from_deployment", id="$found[0].id$", name="manual-1"),
    ],
    [flow("etl-legacy"), call("create_flow_run", flow_id="$flow.id$", name="backfill")],
    [run("calm-lynx"), call("update_deployment", id="$runs[0].deployment_id$", description="Under review")],
    [
        deployments(deployments=named("hourly")),
        call(
            "update_deployment_schedule",
            id="$found[0].id$",
            schedule_id='$found[0].schedules[?slug=="weekend"].id$',
            active=False,
        ),
    ],
    [call("update_variable_by_name", name="batch_size", value=1000)],
    [
        call("read_variables", label="all"),
        call("delete_variable", id='$all[?where name starts "tmp_" | take all].id$'),
    ],
    [
        call("read_work_pools", label="pools", work_pools={"type": {"any_": ["kubernetes"]}}),
        call("update_work_pool", name="$pools[0].name$", is_paused=True),
    ],
    [call("delete_work_pool_queue", work_pool_name="local", name="urgent")],
    [
        call("read_all_concurrency_limits_v2", label="all"),
        call("update_concurrency_limit_v2", id_or_name="$all[?sort limit | take 1].name$", limit=5),
    ],
    [run("sync-230"), "$runs[0].state_type$"],
    [call("count_flow_runs", label="count", flows=ETL), "$count$"],
    [runs(flows=ETL, deployments=named("nightly")), "$runs[*].name$"],
    [runs(flows=named("sync"), sort="START_TIME_ASC", offset=1, limit=1), "$runs[0].name$"],
    [call("read_flows", label="flows", flow_runs=named("calm-lynx")), "$flows[0].name$"],
    [run("etl-march"), call("read_logs", label="logs", logs={"flow_run_id": {"any_": [RUN]}}), "$logs[*].message$"],
    [
        call("read_task_runs", label="tasks", flow_runs=named("etl-march"), task_runs=in_state("FAILED")),
        "$tasks[0].name$",
    ],
    [runs(flows=ETL, flow_runs={"start_time": {"after_": "2024-03-01T00:00:00Z"}}), "$runs[*].name$"],
    [deployments(deployments=named("nightly"))],
    [call("delete_variable_by_name", name="batch")],
]

SCRIPTS = {"gitea": GITEA, "prefect": PREFECT}
