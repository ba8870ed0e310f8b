"""What counts for a tool beside the words of a request: a lesson, or its own name."""

from toolpath.search.lessons import preferred
from toolpath.search.wording import Wording
from toolpath.session import Session
from toolpath.weights import finding as weights


def boosts_for(session: Session, wording: Wording) -> dict[str, float]:
    """By tool name, the least probability that each gets. A name that is no tool's does no harm."""
    if exact := _exactly_named(session, wording.text):
        return dict.fromkeys(exact, 1.0)
    return preferred(session, wording.text, "target") | dict.fromkeys(wording.identifiers, weights.NAMED_BOOST)


def _exactly_named(session: Session, text: str) -> list[str]:
    """The tools whose name or operation, such as `GET /orders`, is the whole text."""
    if len(text.split()) > 2:
        return []
    return [tool.name for tool in session.candidates([text])[text]]
