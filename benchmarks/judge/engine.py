"""Toolpath, as the judge drives it: through its public API alone."""

from typing import Any, Self

from benchmarks.judge.cases import Case
from benchmarks.judge.document import document
from benchmarks.judge.server import Server
from benchmarks.judge.true_map import true_map
from benchmarks.judge.verdicts import Outcome
from toolpath import Catalog, HttpExecutor, ToolpathError

ENDS = dict.fromkeys(("no_match", "empty_list", "no_such_item"), "no match")
ENDS |= dict.fromkeys(("several_matches", "choice"), "several")


class Engine:
    """Replaces all that the catalog holds by the server's world: its documents, and with `mapped` its true map."""

    def __init__(self, catalog: Catalog, server: Server, mapped: bool) -> None:
        self.catalog = catalog
        for source in catalog.sources():
            catalog.remove(source.name)
        for service in server.world.services:
            catalog.ingest(document(service), name=service.name)
        if mapped:
            catalog.apply_map(true_map(server.world))
        self.executor = HttpExecutor(server.urls, retries=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.close()

    def calls(self, case: Case) -> list[dict]:
        tool = self.catalog.tool(f"{case.entity.source}/{case.operation.name}")
        return [{"name": tool.name, "arguments": case.arguments}]

    def run(self, case: Case) -> Outcome:
        try:
            if case.operation is None:
                return Outcome("done", self.catalog.query(case.find, self.executor))
            end = self.catalog.run(self.calls(case), self.executor, approve=True).finish()
        except ToolpathError as error:
            return _stopped(error, f"{type(error).__name__}: {error}")
        except Exception as error:  # noqa: BLE001 - one crash must not end ten thousand runs
            return Outcome("refused", message=f"crash: {error!r}")
        return Outcome("done", end.result) if end.type == "plan_completed" else _stopped(end, end.message)

    def plan(self, case: Case) -> list[str]:
        """A line for each step. A query has no plan to show."""
        try:
            steps = self.catalog.resolve(self.calls(case)).steps if case.operation else []
        except ToolpathError as error:
            return [f"none: {error}"]
        return [f"{step.label} = {step.name}({step.arguments})" for step in steps]


def _stopped(cause: Any, message: str) -> Outcome:
    """From an error or a failure, which has a code, or a pause, which has a reason."""
    code = getattr(cause, "code", None) or getattr(cause, "reason", None)
    return Outcome(ENDS.get(code, "refused"), message=message)
