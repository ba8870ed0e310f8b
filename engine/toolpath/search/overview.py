"""A catalog's sources and main entities, which are shown when a search finds nothing likely."""

from pydantic import BaseModel

from toolpath.search.probes import scope_of
from toolpath.session import Session
from toolpath_cypher.queries import find

_ENTITIES = 8


class SourceOutline(BaseModel):
    """`entities` are those that most of its tools act on."""

    name: str
    title: str
    tools: int
    entities: list[str]

    def __str__(self) -> str:
        return f"{self.name} ({self.tools} tools): {', '.join(self.entities)}".removesuffix(": ")


def overview(session: Session) -> list[SourceOutline]:
    return [SourceOutline(**row) for row in find.overview(session.reader, scope_of(session), entities=_ENTITIES)]
