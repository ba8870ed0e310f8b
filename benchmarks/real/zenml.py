"""ZenML 0.98 on SQLite: projects with pipelines, runs and models of the same names, and shared stacks and tags."""

import os
import subprocess
from pathlib import Path

import httpx

from benchmarks.real.server import SqliteServer

SETTINGS = {
    "ZENML_ANALYTICS_OPT_IN": "false",
    "ZENML_SERVER": "true",
    "ZENML_SERVER_AUTH_SCHEME": "NO_AUTH",
    "ZENML_SERVER_AUTO_ACTIVATE": "1",
    "ZENML_SERVER_DEPLOYMENT_TYPE": "local",
}
TAGS = {"prod": "red", "prod-eu": "red", "nightly": "blue", "legacy": "grey", "gpu": "green", "unused": "grey"}
TAGS |= {f"sprint-{number}": "yellow" if number % 6 else "purple" for number in range(1, 23)}
USERS = {"ada": "Ada Lovelace", "adam": "Adam Smith", "alex.k": "Alex Kim", "alex.kim": "Alex Kim", "bob": "Bob Ross"}
STACKS = {"cpu": "local-runner", "gpu": "docker-runner", "gpu-large": "docker-runner"}
# The number of runs of each pipeline.
PIPELINES = {
    "default": {"train": 3, "smoke-test": 2},
    "fraud": {"train": 26, "train-v2": 4, "score": 7, "backfill": 0},
    "fraud-eu": {"train": 5, "export": 3},
}
STATUSES = ("completed", "completed", "failed", "completed", "running", "completed", "completed")
# The license of each model, and its number of versions.
MODELS = {
    "default": {"demo": ("MIT", 1)},
    "fraud": {"scorer": ("Apache-2.0", 23), "scorer-lite": ("MIT", 3), "ranker": ("Proprietary", 2)},
    "fraud-eu": {"scorer": ("EUPL", 4), "embedder": ("MIT", 0)},
}
ARTIFACTS = {"fraud": {"transactions": 5, "transactions_raw": 2, "labels": 3}, "fraud-eu": {"transactions": 2}}


class Zenml(SqliteServer):
    document, database = "/openapi.json", "local_stores/default_zen_store/zenml.db"
    clocks, logs = ("updated", "last_user_activity"), ("api_transaction",)
    named_by = dict.fromkeys(("pipeline", "pipeline_run", "model", "artifact"), ("project_id", "name")) | {
        "model_version": ("model_id", "name"),
        "artifact_version": ("artifact_id", "version"),
        "pipeline_snapshot": ("pipeline_id", "stack_id"),
        "stack_component": ("type", "name"),
        "stack_composition": ("stack_id", "component_id"),
        "flavor": ("type", "name"),
        "api_key": ("service_account_id", "name"),
        "tag_resource": ("tag_id", "resource_id"),
    }

    @classmethod
    def launch(cls, venv: Path, folder: Path, port: int) -> tuple[subprocess.Popen, httpx.Client]:
        command = [venv / "bin/uvicorn", "zenml.zen_server.zen_server_api:app", "--host=127.0.0.1", f"--port={port}"]
        settings = os.environ | SETTINGS | {"ZENML_CONFIG_PATH": str(folder), "PYTHONPATH": ""}
        process = subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return process, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120)

    def label(self, row: dict) -> str:
        key = str(row["id"]).replace("-", "")
        return self._labels.get(key, key)

    def seed(self) -> None:
        for name, color in TAGS.items():
            self._add("tags", name=name, color=color)
        for name, full_name in USERS.items():
            self._add(
                "users", name=name, full_name=full_name, is_admin=name == "ada", password="Tea-pot-42", active=True
            )
        for name, keys in {"ci": ("deploy", "deploy-old"), "ci-eu": ("deploy",), "backup": ()}.items():
            account = self._add("service_accounts", name=name, active=name != "backup")
            for key in keys:
                self._add(f"service_accounts/{account}/api_keys", name=key)
        stacks = self._add_stacks()
        projects = {name: self._add("projects", name=name) for name in ("fraud", "fraud-eu", "sandbox")}
        projects["default"] = self.client.get("/api/v1/projects/default").json()["id"]
        for name in PIPELINES:
            self._add_runs(projects[name], PIPELINES[name], stacks)
            self._add_models(projects[name], MODELS[name])
            self._add_artifacts(projects[name], ARTIFACTS.get(name, {}))
        self.keep()
        self._labels = {row.get("id"): label for label, row in self.contents().items()}

    def _add(self, path: str, /, **body: object) -> str:
        reply = self.client.post(f"/api/v1/{path}", json=body)
        assert reply.is_success, reply.text
        return (reply.json()[0] if path == "runs" else reply.json())["id"]

    def _add_stacks(self) -> list[str]:
        def component(name: str, kind: str, flavor: str) -> str:
            return self._add("components", name=name, type=kind, flavor=flavor, configuration={})

        store = component("scratch", "artifact_store", "local")
        flavors = {"local-runner": "local", "docker-runner": "local_docker", "scratch": "local"}
        runners = {name: component(name, "orchestrator", flavor) for name, flavor in flavors.items()}
        return [
            self._add("stacks", name=name, components={"orchestrator": [runners[runner]], "artifact_store": [store]})
            for name, runner in STACKS.items()
        ]

    def _add_runs(self, project: str, pipelines: dict[str, int], stacks: list[str]) -> None:
        for name, count in pipelines.items():
            pipeline = self._add("pipelines", project=project, name=name, tags=["prod"] * (name in ("score", "export")))
            given = {"project": project, "pipeline": pipeline, "pipeline_configuration": {"name": name}}
            given |= {"run_name_template": name, "client_version": "0.98.0", "server_version": "0.98.0"}
            snapshots = [self._add("pipeline_snapshots", stack=stack, **given) for stack in stacks[: min(count, 2)]]
            for number in range(1, count + 1):
                run = {"name": f"{name}-{number:02}", "snapshot": snapshots[number % 3 == 0]}
                run |= {"status": "running", "start_time": f"2026-03-{number * 11 % 28 + 1:02}T09:00:00"}
                key = self._add("runs", project=project, tags=["nightly"] * (number % 5 == 0), **run)
                with self.connect() as live, live:  # only a run's steps can end it through the API
                    ending = (STATUSES[number % 7], key.replace("-", ""))
                    live.execute(
                        "UPDATE pipeline_run SET status = ?1, in_progress = ?1 = 'running' WHERE id = ?2", ending
                    )

    def _add_models(self, project: str, models: dict[str, tuple[str, int]]) -> None:
        for name, (terms, count) in models.items():
            model = self._add("models", project=project, name=name, license=terms, tags=["legacy"] * (name == "ranker"))
            for number in range(1, count + 1):
                version = self._add("model_versions", project=project, model=model, name=f"v{number}")
                if stage := {count - 1: "production", count - 2: "staging"}.get(number):
                    self.client.put(f"/api/v1/model_versions/{version}", json={"stage": stage}).raise_for_status()

    def _add_artifacts(self, project: str, artifacts: dict[str, int]) -> None:
        source = {"module": "builtins", "attribute": "str", "type": "builtin"}
        given = {"type": "DataArtifact", "materializer": source, "data_type": source, "save_type": "manual"}
        for name, count in artifacts.items():
            artifact = self._add("artifacts", project=project, name=name, has_custom_name=True)
            for number in range(1, count + 1):
                uri = f"memory://{name}/{number}"
                self._add("artifact_versions", project=project, artifact_id=artifact, version=number, uri=uri, **given)
