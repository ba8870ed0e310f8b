"""What the Quality Lab asks of the catalog that it scores."""

from collections.abc import Mapping
from typing import Any, Protocol

from toolpath.planning.plan import Plan
from toolpath.running.executor import Executors
from toolpath.running.runner import Run
from toolpath.search.search import Hit
from toolpath.search.selection import Selection
from toolpath.session import Sessions


class Subject(Protocol):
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
