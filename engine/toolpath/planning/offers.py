"""The producers that Cypher offers for each input, fetched one level of the chains at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from toolpath.finding.lessons import preferred
from toolpath.reading.clauses import Clause
from toolpath.reading.phrases import phrases
from toolpath.session import Session
from toolpath_cypher.database import Row
from toolpath_ingest.model import ToolSchema

_PRUNING = {"least_confidence": 0.45, "scored": 24, "returned": 6, "confidence": 0.6, "term": 0.1, "per_key": 0.05}


@dataclass(frozen=True)
class Profile:
    """How a tool meets the goal: its cosine with each of the goal's phrases, and its own nouns."""

    phrases: tuple[float, ...]
    subject: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Offer:
    tool: ToolSchema
    path: str
    field: str | None
    confidence: float
    evidence: str
    scope: tuple[str, ...]
    cosine: float
    boost: float
    profile: Profile

    @property
    def is_curated(self) -> bool:
        """Whether people or their runs vouch for this very flow."""
        return self.evidence in ("manual", "trace") and self.field is None


class Offers:
    def __init__(self, session: Session, clause: Clause, planned: Iterable[str]) -> None:
        """`planned` are the tools that run anyway: only those may write and still produce."""
        self.profiles: dict[str, Profile] = {}
        self._session = session
        self._clause = clause
        self._planned = list(planned)
        self._offers: dict[tuple[str, str | None], list[Offer]] = {}
        self._asked: set[tuple[str, str]] = set()

    def of(self, tool: ToolSchema, parameter: str) -> list[Offer]:
        self.fetch({tool.name: [parameter]})
        return self.curated(tool, parameter)

    def curated(self, tool: ToolSchema, parameter: str | None) -> list[Offer]:
        """What has come unasked: a fetched tool's declared and manual flows, and under None what it requires."""
        return self._offers.get((tool.name, parameter), [])

    def fetch(self, wanted: Mapping[str, list[str]]) -> None:
        needs = [
            {"tool": tool, "parameters": missing}
            for tool, parameters in wanted.items()
            if (missing := [name for name in parameters if (tool, name) not in self._asked])
            or tool not in self.profiles
        ]
        if not needs:
            return
        session = self._session
        goal, *parts = session.vectors([self._clause.text, *phrases(self._clause)])
        rows = session.reader.rows(
            "plan/producers",
            needs=needs,
            goal=goal,
            phrases=parts,
            terms=self._clause.terms,
            planned=self._planned,
            boosts=self._boosts,
            only=session.only,
            shadow=[*session.shadow],
            w=_PRUNING,
        )
        for row in rows:
            name: str = row["name"]
            fresh: dict[tuple[str, str | None], list[Offer]] = {}
            self.profiles[name] = self._profile(row)
            for each in row["offers"]:
                if session.permits(tool := session.tools.parse(each["tool"])):
                    fresh.setdefault((name, each["parameter"]), []).append(self._offer(tool, each))
            self._offers |= {key: offers for key, offers in fresh.items() if key not in self._asked}
        self._asked |= {(tool, name) for tool, parameters in wanted.items() for name in parameters}

    @cached_property
    def _boosts(self) -> dict[str, float]:
        return preferred(self._session, self._clause.text, "producer")

    def _offer(self, tool: ToolSchema, row: Row) -> Offer:
        edge = row["path"], row["field"], row["confidence"], row["evidence"], tuple(row["scope"])
        return Offer(tool, *edge, self._scaled(row["cosine"]), self._boosts.get(tool.name, 0.0), self._profile(row))

    def _profile(self, row: Row) -> Profile:
        return Profile(tuple(map(self._scaled, row["phrases"])), tuple(row["subject"]))

    def _scaled(self, cosine: float) -> float:
        return max(0.0, (cosine - self._session.state.baseline) / (1 - self._session.state.baseline))
