"""The findings of a probe. They name tools and fields, and hold no value from any response."""

from typing import Any, Literal

from pydantic import BaseModel

Outcome = Literal["confirmed", "corrected", "drifted", "refuted", "doubted", "untested"]


class ProbeFinding(BaseModel):
    """One fact. It has `drifted` if an earlier probe saw otherwise, and is `refuted` if it is stated and false."""

    source: str
    path: list[str]
    outcome: Outcome
    before: Any = None
    after: Any = None
    samples: int = 0
    reason: str = ""


class ProbeReport(BaseModel):
    requests: int = 0
    reads: list[str] = []  # the tools that answered, or in a dry run those that may be called
    skipped: dict[str, str] = {}  # why each other read was not called, or how it failed
    shapes: list[str] = []  # the tools whose results showed more than was known
    findings: list[ProbeFinding] = []
    stopped: str | None = None  # why it ended early

    @property
    def ok(self) -> bool:
        """Whether some read answered, no fact drifted and no stated fact was refuted."""
        return bool(self.reads) and all(each.outcome not in ("drifted", "refuted") for each in self.findings)
