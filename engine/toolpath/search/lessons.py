"""Boosts for the tools that a promoted lesson favours, or that the request names."""

import re
from collections.abc import Iterable

from toolpath.search.tokens import values_in
from toolpath.session import Session
from toolpath.weights.finding import NAMED_BOOST
from toolpath_cypher.queries import learn
from toolpath_ingest.text.words import words

_IDENTIFIER = re.compile(r"(?<![\w-])[A-Za-z]\w*?(?:_|[a-z][A-Z])[\w-]*")  # `getOrder` and `get_order`
_MAX_IDENTIFIERS = 20


def boosts_for(session: Session, text: str) -> dict[str, float]:
    """Returns the minimum probability of each boosted tool, by name. Unknown names do no harm."""
    if len(text.split()) <= 2 and (named := session.candidates([text])[text]):  # `getOrder` or `GET /orders`
        return {tool.name: 1.0 for tool in named}
    return preferred(session, text, "target") | dict.fromkeys(_IDENTIFIER.findall(text)[:_MAX_IDENTIFIERS], NAMED_BOOST)


def preferred(session: Session, prompt: str, role: str) -> dict[str, float]:
    """Returns the boosts of the tools that promoted lessons favour for goals like this one."""
    if not session.state.lessons and not session.shadow:
        return {}
    (vector,) = session.vectors([scrub(prompt)])
    return learn.preferred(session.reader, vector, role, shadow=[*session.shadow], baseline=session.state.baseline)


def scrub(goal: str, values: Iterable[str] = ()) -> str:
    """Returns the goal as traces and lessons store it: without quotations, names, numbers, or a run's `values`."""
    for token in values_in(goal):
        goal = goal.replace(token.text, "", 1)
    sent = {word for value in values for word in words(value[:200])}
    left = re.sub(r"""["“”`]|''|['’]s\b""", " ", goal).split()
    return " ".join(word for word in left if not re.search(r"[\d@/=]", word) and sent.isdisjoint(words(word))) or "goal"
