"""What a step adds to a plan. It costs something, and earns for the parts of the goal that no later step explains."""

import re

from toolpath.planning.goal import Goal
from toolpath.planning.inputs import entity_stems
from toolpath.planning.nodes import State
from toolpath.planning.offers import Offer
from toolpath_ingest.model import Input
from toolpath_ingest.text.words import terms

WORTH = {
    "step": -0.3,
    "doubt": -0.6,  # times how far the edge's confidence is from 1
    "goal": 0.5,  # times the cosine with the goal
    "phrase": 1.5,  # times the gain in cosine with the goal's phrases
    "said": 0.25,  # each of its nouns that the goal has
    "unsaid": -0.1,
    "typed_name": 1.9,  # it looks up "the movie X"
    "name": 1.5,  # it looks up "X"
    "filter_only": 0.85,  # the share of that for a list which cannot be asked for the name
    "stated": 0.4,
    "given": 0.8,
    "personal": 0.4,
    "arbitrary": -0.15,  # nothing says which item of its list
    "key_slot": -1.7,  # users seldom know an id, so three steps are better than asking for it
    "slot": -0.5,
    "choice_slot": -0.1,
    "unknown_effect": -0.45,
    "shared": 2.0,  # the plan has the step already
    "lesson": 3.0,
}
_CURATED = {"manual": 4.0, "declared": 0.5, "trace": 0.45}
_PLAIN_SUBJECT = frozenset(terms("search list all get query find lookup detail information"))
_CURRENT_USER = re.compile(r"\b(me|my|myself|whoami|(current|authenticated|logged.in) (user|account))\b", re.IGNORECASE)


def step_worth(offer: Offer, each: Input, goal: Goal, state: State) -> float:
    """The worth of a new step, before its own inputs."""
    news = _new_terms(offer, each, state)
    holder = set(terms(offer.path.rpartition(".")[0])) - state.terms - entity_stems(each)
    said = (news | holder) & set(goal.clause.terms)
    gains = (max(0.0, new - old) for new, old in zip(offer.profile.phrases, state.phrases, strict=True))
    return (
        WORTH["step"]
        + edge_worth(offer)
        + WORTH["goal"] * offer.cosine
        + WORTH["phrase"] * sum(gains)
        + WORTH["said"] * len(said)
        + WORTH["unsaid"] * min(2, len(news - said))
        + WORTH["personal"] * _is_the_users_own(offer) * (1 if goal.is_personal else -0.1)
        + WORTH["unknown_effect"] * (offer.tool.effect == "unknown")
    )


def edge_worth(offer: Offer) -> float:
    return WORTH["doubt"] * (1 - offer.confidence) + _CURATED.get(offer.evidence, 0.0) + WORTH["lesson"] * offer.boost


def is_asked_for(offer: Offer, each: Input, goal: Goal, state: State) -> bool:
    """Whether the goal points at this very producer, as "the latest release" and "my" do."""
    is_said = bool(_new_terms(offer, each, state) & set(goal.clause.terms))
    return is_said or (goal.is_personal and _is_the_users_own(offer))


def _new_terms(offer: Offer, each: Input, state: State) -> set[str]:
    return set(offer.profile.subject) - state.terms - _PLAIN_SUBJECT - entity_stems(each)


def _is_the_users_own(offer: Offer) -> bool:
    tool = offer.tool
    return bool(_CURRENT_USER.search(f"{tool.operation} {tool.summary or tool.description[:120]}".replace("_", " ")))
