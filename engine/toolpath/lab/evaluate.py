"""Scores each case at each stage."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Protocol

from toolpath.lab.cases import Case, Cases, read_cases
from toolpath.lab.report import CaseResult, LabReport, means
from toolpath.lab.scores import f1, is_whole, ranking_scores, wiring_fault
from toolpath.planning.plan import Plan, Step
from toolpath.query.call import RESULT_CALL
from toolpath.query.paths import resolve
from toolpath.query.references import substitute
from toolpath.running.events import Event, PlanCompleted, PlanFailed
from toolpath.running.executor import Executors
from toolpath.running.runner import Run
from toolpath.search.search import Hit
from toolpath.search.selection import Selection
from toolpath.session import Sessions
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.graph.lookup import the_one

STAGES = ("search", "select", "plan", "run")


class Subject(Protocol):
    """What the Quality Lab asks of the catalog that it scores."""

    sessions: Sessions

    def search(self, prompt: str, top_k: int) -> list[Hit]: ...

    def select(self, prompt: str, proposed: str | None) -> Selection: ...

    def plan(self, prompt: str, target: str | None = None, entities: Mapping[str, Any] | None = None) -> Plan: ...

    def run(
        self,
        plan: Any,
        executor: Executors,
        *,
        approve: bool,
        answers: Mapping[str, Any],
        memory: Mapping[str, Any],
        record: bool,
    ) -> Run: ...


def evaluate(
    catalog: Subject,
    cases: Cases,
    *,
    top_k: int = 10,
    stages: Collection[str] = STAGES,
    executor: Executors | None = None,
) -> LabReport:
    """Score a catalog on labelled cases. Run cases need an `executor`, and their writes are approved.

    A case has a `query` and the right `tools` in call order. It may add `id`, `entities`, `proposed` (a model's
    choice), `calls` (whose references the plan must match) and `run`. That holds `answers` for pauses, `checks` (calls
    to make afterwards, with the plan's result as `$result$`), `expect` (each reference's value) and `cleanup` calls.
    """
    if unknown := set(stages) - set(STAGES):
        raise InputError(f"Unknown stage {min(unknown)!r}. Choose from {', '.join(STAGES)}.")
    labelled = read_cases(cases)
    found = catalog.sessions.read(lambda session: session.candidates(key for case in labelled for key in case.tools))
    trials = []
    for case in labelled:
        try:
            trials.append(_Trial(catalog, case, {key: the_one(key, found[key]).name for key in case.tools}))
        except InputError as error:
            raise type(error)(f"Case {case.id}: {error}") from None
    for done, trial in enumerate(trials, 1):
        steps: list[Callable[[], str]]
        steps = [partial(trial.search, top_k), trial.select, trial.plan, partial(trial.run, executor)]
        for stage, step in zip(STAGES, steps, strict=True):
            if stage in stages and (fault := step()) and not trial.result.failed_at:
                trial.result = trial.result.model_copy(update={"failed_at": stage, "detail": fault})
        catalog.sessions.progress("Evaluating", done, len(trials))
    results = [trial.result for trial in trials]
    return LabReport(top_k=top_k, metrics=means([result.scores for result in results]), cases=results)


class _Trial:
    """Each stage adds its scores, and returns what went wrong, if anything."""

    def __init__(self, catalog: Subject, case: Case, names: dict[str, str]) -> None:
        self.result = CaseResult(id=case.id, query=case.query)
        self._catalog, self._case = catalog, case
        self._in_order = [names[key] for key in case.tools]
        self._right, self._target = set(self._in_order), self._in_order[-1]
        calls = [call for call in case.calls if call.name != RESULT_CALL]
        self._calls = [call.model_copy(update={"name": names.get(call.name, call.name)}) for call in calls]

    def search(self, top_k: int) -> str:
        ranked = [hit.tool.name for hit in self._catalog.search(self._case.query, top_k)]
        self.result.scores |= ranking_scores(ranked, self._right, top_k)
        return _listed("not found", self._right - set(ranked))

    def select(self) -> str:
        def chosen(proposed: str | None) -> str:
            tool = self._catalog.select(self._case.query, proposed).tool
            return tool.name if tool else "nothing"

        picked = chosen(None)
        self.result.scores["selected"] = float(picked == self._target)
        self.result.scores["kept_right"] = float(chosen(self._target) == self._target)
        if self._case.proposed:
            picked = chosen(self._case.proposed)
            self.result.scores["after_proposal"] = float(picked == self._target)
        return "" if picked == self._target else f"chose {picked}"

    def plan(self) -> str:
        def planned(target: str | None) -> list[Step]:
            return self._catalog.plan(self._case.query, target, self._case.entities).steps

        steps = planned(None)
        tools = {step.name for step in steps}
        self.result.scores["plan_f1"] = f1(tools, self._right)
        self.result.scores["plan_whole"] = float(is_whole(steps, self._in_order, self._calls))
        if len(self._right) > 1:
            self.result.scores["plan_from_target"] = float(is_whole(planned(self._target), self._in_order, self._calls))
        return (
            _listed("not planned", self._right - tools)
            or _listed("also planned", tools - self._right)
            or wiring_fault(steps, self._in_order, self._calls)
        )

    def run(self, executor: Executors | None) -> str:
        script = self._case.run
        if script is None or executor is None:
            return ""
        results: dict[str, Any] = {}

        def run(calls: Any) -> Event:
            end = self._catalog.run(
                calls, executor, approve=True, memory=results, answers=script.answers, record=False
            ).finish()
            results.update(getattr(end, "results", {}))
            return end

        plan = self._catalog.plan(self._case.query, entities=self._case.entities)
        fault = "" if plan.steps else "there is no plan"
        try:
            if not fault:
                fault = _fault(end := run(plan))
                results["result"] = getattr(end, "result", None)
            fault = fault or (_fault(run(script.checks)) if script.checks else "") or _unmet(script.expect, results)
        finally:
            leftovers = [_fault(run([call]), "cleanup") for call in script.cleanup]
        fault = fault or next(filter(None, leftovers), "")
        self.result.scores["run"] = float(not fault)
        return fault


def _fault(end: Event, stage: str | None = None) -> str:
    if isinstance(end, PlanFailed):
        return f"{stage or end.stage}/{end.code}: {end.message}"
    return "" if isinstance(end, PlanCompleted) else f"{stage or 'binding'}/paused: {getattr(end, 'message', '')}"


def _unmet(expect: dict[str, Any], results: dict[str, Any]) -> str:
    for written, wanted in expect.items():
        try:
            actual = substitute(written, lambda reference: resolve(reference, results.get(reference.label)))
        except RunError as error:
            return f"assertion: {error}"
        if actual != wanted:
            return f"assertion: {written} is {actual!r}, not {wanted!r}"
    return ""


def _listed(what: str, names: set[str]) -> str:
    return f"{what}: {', '.join(sorted(names))}" if names else ""
