"""The executor that every call of a gateway run goes through, lookups and later pages included."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolpath.gateway.audit import Audit, Consent
from toolpath.gateway.policy import Policy, Refused
from toolpath.running.cookies import COOKIES
from toolpath.running.executor import Executor, Executors, Router
from toolpath.running.mcp.relay import RELAY
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema


@dataclass(frozen=True)
class Exchange:
    tool: ToolSchema
    arguments: Json
    result: Any


class EnforcingExecutor(Executor):
    """Holds each call to the policy, once its values are known, and audits it. No call starts once `left` is set.

    Reads come from several threads at once, so a call only adds to what is shared.
    """

    def __init__(
        self,
        executors: Executors,
        policy: Policy,
        audit: Audit,
        consent: Consent,
        left: threading.Event,
        check: Callable[[ToolSchema], None],
    ) -> None:
        self.audit = audit
        self.exchanges: list[Exchange] = []
        self.audited_failures: set[tuple[str, str]] = set()  # each stage and code
        self._router = Router(executors)
        self._policy = policy
        self._consent = consent
        self._left = left
        self._check = check

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        if relay := RELAY.get():
            relay.content = []  # or an earlier step's images would come with this one's result
        if self._left.is_set():
            raise RunError("request", "abandoned", f"The client left, so {tool.name} was not called.")
        sent, ruled = self._ruled(tool, arguments)
        self._router.cookies = COOKIES.get() or self._router.cookies  # the run's, for pages read after its end too
        try:
            with self.audit.call(tool, ruled, self._consent) as reply:
                reply["result"] = result = self._router.execute(sent, ruled)
        except Exception as error:
            self.audited_failures.add(
                (error.stage, error.code) if isinstance(error, RunError) else ("api", "exception")
            )
            raise
        self.exchanges.append(Exchange(tool, arguments, result))
        return result

    def concurrency(self, tool: ToolSchema) -> int:
        return self._router.concurrency(tool)

    def preflight(self, tools: list[ToolSchema]) -> None:
        self._router.preflight(tools)

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        return self._router.describe(self._policy.sent(tool), arguments)

    def _ruled(self, tool: ToolSchema, arguments: Json) -> tuple[ToolSchema, Json]:
        try:
            self._check(tool)
            return self._policy.sent(tool), self._policy.enforced(tool, arguments)
        except Refused as refusal:
            raise RunError("request", refusal.error_type.lower(), refusal.message) from None
