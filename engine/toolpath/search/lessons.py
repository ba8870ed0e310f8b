"""What promoted lessons say about a goal."""

from toolpath.search.scrubbing import scrub
from toolpath.session import Session


def preferred(session: Session, prompt: str, role: str) -> dict[str, float]:
    """The tools that promoted lessons favour for goals like this one."""
    if not session.state.lessons and not session.shadow:
        return {}
    vector = session.vectors([scrub(prompt)])[0]
    rows = session.reader.rows(
        "learn/preferred", vector=vector, role=role, shadow=[*session.shadow], baseline=session.state.baseline
    )
    return {row["name"]: row["boost"] for row in rows}
