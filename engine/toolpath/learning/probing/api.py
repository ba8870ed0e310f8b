"""The map of one source during a probe, with the findings so far. Nothing is stored until the probe ends."""

import datetime
from dataclasses import replace
from typing import Any

from toolpath.learning.probing.report import Outcome, ProbeFinding
from toolpath.learning.probing.tools import ProbedTool
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.maps.facts import Flat, flat_of, short
from toolpath_ingest.graph.maps.layers import ProbedFact
from toolpath_ingest.graph.maps.parameters import as_in_file
from toolpath_ingest.model.map import DoubtedFact, FactPath


class ProbedSource:
    """Starts without the facts of earlier probes, so that each is tested again."""

    def __init__(self, draft: Draft) -> None:
        self.name, self.draft = draft.stored.name, draft
        self.observed = self.draft.stored.layers.observed.model_copy(deep=True)
        self.findings: dict[FactPath, ProbeFinding] = {}
        self.joins: list[DoubtedFact] = []
        self._in_force = flat_of(self.draft.merged.map)
        self._probed_before = {fact.path[:2] for fact in self.draft.stored.layers.probed}
        self._is_outdated = True
        self.redraft()

    def redraft(self, *, infers: bool = False) -> bool:
        """Applies the findings to the map, and returns whether it changed. A new inference discards them."""
        if not (infers or self._is_outdated):
            return False
        if infers:
            self.findings.clear()
        stored = self.draft.stored.with_layers(observed=self.observed, probed=self.probed())
        self.draft = Draft(self.draft.source, replace(self.draft.context, stored=stored), infers=infers)
        self.entities = {f"{self.name}/{name}": facts for name, facts in self.draft.binder.entities.items()}
        self.facts: Flat = flat_of(self.draft.merged.map)
        self.tools = {}
        for name, tool in self.draft.tools.items() if self.draft.merged.map.callable is not False else ():
            basis = "manual" if self.is_stated(("tools", name, "effect")) else tool.effect_basis
            own = {"name": name, "source": self.name, "effect": tool.metadata.facts.effect, "effect_basis": basis}
            self.tools[name] = ProbedTool(tool.model_copy(update=own))
        self._is_outdated = False
        return True

    def is_stated(self, path: FactPath) -> bool:
        return self.draft.merged.evidence_of(path) == "stated"

    def record(self, path: FactPath, value: Any, samples: int, reason: str = "") -> None:
        """Records the value that responses showed a fact to have. `reason` is shown if the map has another."""
        earlier, before = self.findings.get(path), self.facts.get(path)
        if earlier and earlier.after == value:
            return
        outcome: Outcome = "confirmed" if value == before else "refuted" if self.is_stated(path) else "corrected"
        has_moved = path in self._in_force and _tested_part(path, self._in_force[path]) != _tested_part(path, value)
        if has_moved and outcome != "refuted" and path[:2] in self._probed_before:
            outcome, before = "drifted", self._in_force[path]
        self._is_outdated |= value != self.facts.get(path)
        self.note(path, outcome, reason * (value != before), before=before, after=value, samples=samples)

    def confirm(self, path: FactPath, samples: int) -> None:
        if path in self.facts:
            self.record(path, self.facts[path], samples, "It holds again.")

    def confirm_row_paths(self, tool: str, samples: int) -> None:
        """Confirms where a tool's rows are, unless that would undo what an earlier probe found of their coverage."""
        path = ("tools", tool, "returns")
        earlier, now = _tested_part(path, self._in_force.get(path, [])), _tested_part(path, self.facts[path])
        if earlier == now or [each[0] for each in earlier] != [each[0] for each in now]:
            self.confirm(path, samples)

    def untested(self, path: FactPath, reason: str) -> None:
        """Records that the responses do not show whether a fact holds."""
        if path not in self.findings:
            self.note(path, "untested", reason, before=self.facts.get(path))

    def note(self, path: FactPath, outcome: Outcome, reason: str, **more: Any) -> None:
        self.findings[path] = ProbeFinding(source=self.name, path=[*path], outcome=outcome, reason=reason, **more)

    def probed(self) -> list[ProbedFact]:
        """Returns the facts to store. A confirmed `returns` is left to inference, which keeps up with new fields."""
        today = datetime.datetime.now(datetime.UTC).date().isoformat()
        settled = {
            path: each
            for path, each in self.findings.items()
            if each.outcome not in ("untested", "doubted") and (each.outcome, path[-1]) != ("confirmed", "returns")
        }
        facts = as_in_file({path: each.after for path, each in settled.items()}, self.draft.tools)
        return [
            ProbedFact(path=path, value=value, date=today, samples=each.samples)
            for (path, value), each in zip(facts.items(), settled.values(), strict=True)
        ]

    def add_parent(self, entity: str, kind: str, parent: str, samples: int, reason: str) -> None:
        """Records a new parent of an entity. `kind` is `within` or `belongs_to`."""
        path, facts = ("entities", short(entity), kind), self.entities[entity]
        if parent in self.entities and parent not in (entity, *(facts.within or ()), *(facts.belongs_to or ())):
            self.record(path, [*self.facts.get(path, ()), short(parent)], samples, reason)

    def change_returns(self, tool: str, at: str, samples: int, reason: str, /, **change: Any) -> None:
        """Corrects the `returns` entry at a path. None removes a key, and a new `at` also moves the nested rows."""
        path = ("tools", tool, "returns")
        earlier = self.findings.get(path)
        returns = []
        for rows in (earlier and earlier.after) or self.facts[path]:
            if rows["at"] == at:
                rows = {key: value for key, value in (rows | change).items() if value is not None}
            elif "at" in change and rows["at"].startswith(at):
                rows = rows | {"at": f"{change['at']}.{rows['at'][len(at) :].lstrip('.')}".lstrip(".")}
            returns.append(rows)
        self.record(path, returns, samples, reason)


def _tested_part(path: FactPath, value: Any) -> Any:
    """Returns the part of a fact that a probe tests. The rest of a `returns` changes with each new field."""
    return [[*map(each.get, ("at", "covers", "order", "given"))] for each in value] if path[-1] == "returns" else value
