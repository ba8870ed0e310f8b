"""Goals for a Prefect 3 server, what they need in it, and how its state is read."""

import contextlib
import itertools
import sqlite3

from goals import GONE, Goal, call, find, only

ETL = find("flow", "etl")
REPORT = find("flow", "report")
NIGHTLY_ETL = find("deployment", "nightly", of=ETL)

GOALS = [
    Goal(
        "Tag the flow etl as core",
        [call("update_flow", id=ETL, tags=["core"])],
        {"flow etl": {"tags": ["core"]}},
    ),
    Goal("Delete the flow scratch", [call("delete_flow", id=find("flow", "scratch"))], {"flow scratch": GONE}),
    Goal(
        "Cancel the flow run brave-otter",
        [call("set_flow_run_state", id=find("flow run", "brave-otter"), state={"type": "CANCELLED"}, force=True)],
        {"run brave-otter": {"state_type": "CANCELLED"}},
    ),
    Goal(
        "Delete the flow run sync-21",
        [call("delete_flow_run", id=find("flow run", "sync-21"))],
        {"run sync-21": GONE},
    ),
    Goal(
        "Tag the latest failed run of the flow etl for triage",
        [
            call(
                "update_flow_run",
                id=find("flow run", of=ETL, where={"state": "failed"}, sort="-start time", take=1),
                tags=["triage"],
            )
        ],
        {"run etl-march": {"tags": ["triage"]}},
    ),
    Goal(
        "Delete all crashed runs of the flow sync",
        [call("delete_flow_run", id=find("flow run", of=find("flow", "sync"), where={"state": "crashed"}, take="all"))],
        {"run sync-7": GONE, "run sync-107": GONE, "run sync-207": GONE},
    ),
    Goal(
        "Delete the runs tagged obsolete, in one call",
        [
            call(
                "bulk_delete_flow_runs",
                flow_runs={"id": {"any_": find("flow run", where={"tag": "obsolete"}, take="all")}},
            )
        ],
        {"run old-heron": GONE, "run old-stork": GONE},
    ),
    Goal(
        "Pause the nightly deployment of the flow etl",
        [call("pause_deployment", id=NIGHTLY_ETL)],
        {"deployment etl/nightly": {"paused": True}},
    ),
    Goal(
        "Resume the paused deployments of the flow report",
        [call("resume_deployment", id=find("deployment", of=REPORT, where={"paused": True}, take="all"))],
        {"deployment report/weekly": {"paused": False}, "deployment report/monthly": {"paused": False}},
    ),
    Goal(
        "Run the deployment hourly now, under the name manual-1",
        [call("create_flow_run_from_deployment", id=find("deployment", "hourly"), name="manual-1")],
        {"run manual-1": {"flow": "sync", "deployment": "sync/hourly", "state_type": "SCHEDULED"}},
    ),
    Goal(
        "Create a run of the flow etl-legacy named backfill",
        [call("create_flow_run", flow_id=find("flow", "etl-legacy"), name="backfill")],
        {"run backfill": {"flow": "etl-legacy", "state_type": "PENDING"}},
    ),
    Goal(
        "Describe the deployment that started the run calm-lynx as 'Under review'",
        [
            call(
                "update_deployment", id=find("deployment", of=find("flow run", "calm-lynx")), description="Under review"
            )
        ],
        {"deployment report/nightly": {"description": "Under review"}},
    ),
    Goal(
        "Switch off the schedule named weekend of the deployment hourly",
        [
            call(
                "update_deployment_schedule",
                id=find("deployment", "hourly"),
                schedule_id=find("schedule", "weekend", of=find("deployment", "hourly")),
                active=False,
            )
        ],
        {"schedule sync/hourly weekend": {"active": False}},
    ),
    Goal(
        "Set the variable batch_size to 1000",
        [call("update_variable", id=find("variable", "batch_size"), value=1000)],
        {"variable batch_size": {"value": 1000}},
    ),
    Goal(
        "Delete the variables whose names start with tmp_",
        [call("delete_variable", id=find("variable", where={"name": {"starts": "tmp_"}}, take="all"))],
        {"variable tmp_a": GONE, "variable tmp_b": GONE},
    ),
    Goal(
        "Pause the work pool of type kubernetes",
        [call("update_work_pool", name=find("work pool", where={"type": "kubernetes"}), is_paused=True)],
        {"pool cluster": {"is_paused": True}},
    ),
    Goal(
        "Delete the queue urgent of the work pool local",
        [call("delete_work_queue", id=find("work queue", "urgent", of=find("work pool", "local")))],
        {"queue local/urgent": GONE},
    ),
    Goal(
        "Raise the lowest global concurrency limit to 5",
        [call("update_concurrency_limit_v2", id_or_name=find("concurrency limit", sort="limit", take=1), limit=5)],
        {"limit database": {"limit": 5}},
    ),
    Goal(
        "What state is the run sync-230 in?",
        [call("read_flow_run", id=find("flow run", "sync-230"))],
        shows="state_type",
        answer="COMPLETED",
    ),
    Goal(
        "How many runs does the flow etl have?",
        [call("count_flow_runs", flows={"id": {"any_": [ETL]}})],
        answer=5,
    ),
    Goal(
        "List the runs of the nightly deployment of etl",
        [call("read_flow_runs", flow_runs={"deployment_id": {"any_": [NIGHTLY_ETL]}})],
        shows="name",
        answer=["etl-april", "etl-february", "etl-january", "etl-march"],
    ),
    Goal(
        "Which run of the flow sync started second?",
        [call("read_flow_run", id=find("flow run", of=find("flow", "sync"), sort="start time", skip=1, take=1))],
        shows="name",
        answer="sync-1",
    ),
    Goal(
        "Which flow does the run calm-lynx belong to?",
        [call("read_flow", id=find("flow", of=find("flow run", "calm-lynx")))],
        shows="name",
        answer="report",
    ),
    Goal(
        "Show the logs of the run etl-march",
        [call("read_logs", logs={"flow_run_id": {"any_": [find("flow run", "etl-march")]}})],
        shows="message",
        answer=["Disk full in etl-march"],
    ),
    Goal(
        "Which task failed in the run etl-march?",
        [
            call(
                "read_task_run",
                id=find("task run", of=find("flow run", "etl-march"), as_="flow_run", where={"state": "failed"}),
            )
        ],
        shows="name",
        answer="load",
    ),
    Goal(
        "Which runs of etl started after the first of March 2024?",
        [
            call(
                "read_flow_run",
                id=find("flow run", of=ETL, where={"start time": {"gt": "2024-03-01T00:00:00Z"}}, take="all"),
            )
        ],
        shows="name",
        answer=["etl-april", "etl-march", "etl-may"],
    ),
    Goal(
        "Delete the deployment nightly (two flows have one)",
        [call("delete_deployment", id=find("deployment", "nightly"))],
        stops="choice",
    ),
    Goal(
        "Delete the variable batch (there is none)",
        [call("delete_variable", id=find("variable", "batch"))],
        stops="no_match",
    ),
]

# Written after the faults that the goals above showed were mended, to see how far the mending carries.
LATER_GOALS = [
    Goal(
        "Tag the run Legacy-June as reviewed",
        [call("update_flow_run", id=find("flow run", "Legacy-June"), tags=["reviewed"])],
        {"run legacy-june": {"tags": ["reviewed"]}},
    ),
    Goal(
        "Tag the oldest run of the flow etl as first",
        [
            call(
                "update_flow_run", id=find("flow run", where={"flow": "etl"}, sort="start_time", take=1), tags=["first"]
            )
        ],
        {"run etl-january": {"tags": ["first"]}},
    ),
    Goal(
        "Cancel whatever is running under a name that ends in -2",
        [
            call(
                "set_flow_run_state",
                id=find("flow run", where={"state_type": "running", "name": {"contains": "-2"}}, take="all"),
                state={"type": "CANCELLED"},
                force=True,
            )
        ],
        {"run brave-otter-2": {"state_type": "CANCELLED"}},
    ),
    Goal(
        "Delete the runs of the deployment nightly-eu",
        [call("delete_flow_run", id=find("flow run", of=find("deployment", "nightly-eu"), take="all"))],
        {"run etl-may": GONE},
    ),
    Goal(
        "Switch off all schedules of the deployment nightly-eu",
        [
            call(
                "update_deployment_schedule",
                id=find("deployment", "nightly-eu"),
                schedule_id=find("schedule", take="all"),
                active=False,
            )
        ],
        {"schedule etl/nightly-eu weekday": {"active": False}, "schedule etl/nightly-eu weekend": {"active": False}},
    ),
    Goal(
        "Tag the flow that the deployment hourly deploys as frequent",
        [call("update_flow", id=find("flow", of=find("deployment", "hourly")), tags=["frequent"])],
        {"flow sync": {"tags": ["frequent"]}},
    ),
    Goal(
        "Pause the queue urgent-2 in the kubernetes pool",
        [
            call(
                "update_work_pool_queue",
                work_pool_name=find("work pool", where={"type": "kubernetes"}),
                name=find("queue", "urgent-2"),
                is_paused=True,
            )
        ],
        {"queue cluster/urgent-2": {"is_paused": True}},
    ),
    Goal(
        "Switch off the global concurrency limits of 10 or more",
        [
            call(
                "update_concurrency_limit_v2",
                id_or_name=find("global concurrency limit", where={"limit": {"gte": 10}}, take="all"),
                active=False,
            )
        ],
        {"limit api": {"active": False}, "limit database-replica": {"active": False}},
    ),
    Goal(
        "Which runs of etl neither completed nor failed?",
        [
            call(
                "read_flow_run",
                id=find(
                    "flow run", of=ETL, where={"state": {"ne": "completed"}, "state_type": {"ne": "failed"}}, take="all"
                ),
            )
        ],
        shows="name",
        answer=["etl-february"],
    ),
    Goal(
        "Which three runs of sync started last before 4 o'clock on 1 July 2024?",
        [
            call(
                "read_flow_run",
                id=find(
                    "flow run",
                    of=find("flow", "sync"),
                    where={"start_time": {"lt": "2024-07-01T04:00:00Z"}},
                    sort="-start_time",
                    take=3,
                ),
            )
        ],
        shows="name",
        answer=["sync-237", "sync-238", "sync-239"],
    ),
    Goal(
        "How many task runs do the failed runs of etl have?",
        [
            call(
                "count_task_runs",
                flow_runs={"id": {"any_": find("flow run", of=ETL, where={"state": "Failed"}, take="all")}},
            )
        ],
        answer=4,
    ),
    Goal(
        "In which run did the task extract fail?",
        [call("read_flow_run", id=find("flow run", of=find("task run", "extract", where={"state": "failed"})))],
        shows="name",
        answer="etl-january",
    ),
    Goal(
        "Which flow has a run tagged obsolete-soon?",
        [call("read_flow", id=find("flow", of=find("flow run", where={"tags": {"contains": "obsolete-soon"}})))],
        shows="name",
        answer="report",
    ),
    Goal(
        "Delete the flow run archive (that is only a tag)",
        [call("delete_flow_run", id=find("flow run", "archive"))],
        stops="no_match",
    ),
]


def prepare(client, database):
    def post(path, **body):
        return client.post(path, json=body).raise_for_status().json()

    names = ("etl-legacy", "etl", "report", "sync", "scratch-2", "scratch")
    flows = {name: post("/flows/", name=name)["id"] for name in names}
    for pool, kind in (("local", "process"), ("local-2", "process"), ("cluster", "kubernetes")):
        post("/work_pools/", name=pool, type=kind)
        for queue in ("urgent-2", "urgent"):
            post(f"/work_pools/{pool}/queues", name=queue)

    deployments = {}
    paused = ("report/weekly", "report/monthly", "etl/adhoc")
    for path in ("etl/nightly-eu", "etl/nightly", "report/nightly", "sync/hourly", *paused):
        flow, name = path.split("/")
        deployments[path] = post("/deployments/", name=name, flow_id=flows[flow], paused=path in paused)["id"]
    schedules = [{"slug": slug, "schedule": {"cron": "0 * * * *"}} for slug in ("weekday", "weekend")]
    for path in ("sync/hourly", "etl/nightly-eu"):
        client.post(f"/deployments/{deployments[path]}/schedules", json=schedules).raise_for_status()

    starts = []

    def run(name, flow, ending, started, deployment=None, tags=()):
        parents = {"flow_id": flows[flow], "deployment_id": deployments.get(deployment)}
        starts.append((f"2024-{started.replace('T', ' ')}:00.000000", name))
        return post("/flow_runs/", name=name, tags=[*tags], state={"type": ending}, **parents)["id"]

    runs = {
        "etl-march": run("etl-march", "etl", "FAILED", "03-15T02:00", "etl/nightly"),
        "etl-january": run("etl-january", "etl", "FAILED", "01-15T02:00", "etl/nightly"),
    }
    run("etl-april", "etl", "COMPLETED", "04-15T02:00", "etl/nightly")
    run("etl-february", "etl", "CRASHED", "02-15T02:00", "etl/nightly")
    run("etl-may", "etl", "COMPLETED", "05-15T02:00", "etl/nightly-eu")
    run("legacy-june", "etl-legacy", "FAILED", "06-15T02:00")
    run("calm-lynx", "report", "COMPLETED", "06-01T02:00", "report/nightly")
    for name in ("brave-otter-2", "brave-otter"):
        run(name, "report", "RUNNING", "06-02T02:00")
    for name, tag in (("old-heron", "obsolete"), ("old-stork", "obsolete"), ("old-crane", "obsolete-soon")):
        run(name, "report", "COMPLETED", "01-02T02:00", tags=[tag, "archive"])
    for number in range(240):  # a page holds 200
        ending = "CRASHED" if number % 100 == 7 else "COMPLETED"
        run(f"sync-{number}", "sync", ending, f"07-01T{number // 60:02}:{number % 60:02}")
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as store, store:  # no call sets a time in the past
        store.executemany("UPDATE flow_run SET start_time = ? WHERE name = ?", starts)

    for name, failed in (("etl-march", "load"), ("etl-january", "extract")):
        for task in ("extract", "load"):
            state = {"type": "FAILED" if task == failed else "COMPLETED"}
            post("/task_runs/", name=task, flow_run_id=runs[name], task_key=task, dynamic_key="0", state=state)
        line = {"name": "flow", "level": 40, "message": f"Disk full in {name}", "timestamp": "2024-03-15T02:00:00Z"}
        client.post("/logs/", json=[line | {"flow_run_id": runs[name]}]).raise_for_status()
    for name in ("batch_size_max", "batch_size", "tmp_a", "tmp_b", "not_tmp_c"):
        post("/variables/", name=name, value=10)
    for name, limit in (("api", 20), ("database", 2), ("database-replica", 10)):
        post("/v2/concurrency_limits/", name=name, limit=limit)


def state(client):
    def listed(kind):
        for offset in itertools.count(0, 200):
            rows = client.post(f"/{kind}/filter", json={"offset": offset, "limit": 200}).raise_for_status().json()
            yield from rows
            if len(rows) < 200:
                return

    things, names = {}, {None: None}
    for flow in listed("flows"):
        names[flow["id"]] = flow["name"]
        things[f"flow {flow['name']}"] = only(flow, "tags")
    for deployment in listed("deployments"):
        name = names[deployment["id"]] = f"{names[deployment['flow_id']]}/{deployment['name']}"
        things[f"deployment {name}"] = only(deployment, "paused", "description", "tags")
        things |= {f"schedule {name} {each['slug']}": only(each, "active") for each in deployment["schedules"]}
    for run in listed("flow_runs"):
        parents = {"flow": names[run["flow_id"]], "deployment": names.get(run["deployment_id"])}
        things[f"run {run['name']}"] = only(run, "state_type", "tags") | parents
    for pool in listed("work_pools"):
        things[f"pool {pool['name']}"] = only(pool, "is_paused", "concurrency_limit")
        for queue in listed(f"work_pools/{pool['name']}/queues"):
            things[f"queue {pool['name']}/{queue['name']}"] = only(queue, "is_paused", "concurrency_limit")
    things |= {f"variable {each['name']}": only(each, "value", "tags") for each in listed("variables")}
    return things | {f"limit {each['name']}": only(each, "limit", "active") for each in listed("v2/concurrency_limits")}
