"""Fits hits into a token budget. A hit comes with all the producers that it needs, or not at all."""

from typing import NamedTuple

from toolpath.search.probes import probes_of, tuning_of
from toolpath.search.wording import Wording
from toolpath.session import Session
from toolpath.weights.finding import SHARES
from toolpath_cypher.queries import find
from toolpath_cypher.queries.find import Found, Need


class Budget(NamedTuple):
    tools: int
    tokens: int | None


def within(session: Session, budget: Budget, ranked: dict[str, Found], wording: Wording) -> dict[str, Found]:
    """Returns the best direct matches whose chains fit, by name. A producer that the search did not list is added."""
    matches = {name: found for name, found in ranked.items() if found["match"]}
    needs = _needs(session, wording, [*matches])
    kept: dict[str, Found] = {}
    for found in matches.values():
        chain, pending = dict(kept), [found]
        for member in pending:
            if (name := member["tool"]["name"]) not in chain:
                chain[name] = member
                pending += [_as_found(need, member, ranked) for need in needs[name]]
        if len(chain) <= budget.tools and sum(each["tokens"] for each in chain.values()) <= (budget.tokens or 0):
            kept = chain
    return kept


def _needs(session: Session, wording: Wording, names: list[str]) -> dict[str, list[Need]]:
    """Returns the producers that these tools need, transitively, by the consumer's name."""
    (probe,), tuning = probes_of(session, [wording], {}), tuning_of(session, 0)
    needs: dict[str, list[Need]] = {}
    while names:
        level = find.needs(session.reader, tuning, probe, names, named=wording.names_a_thing)
        needs |= {name: [need for need in level if need["via"]["tool"] == name] for name in names}
        names = list(dict.fromkeys(need["tool"]["name"] for need in level if need["tool"]["name"] not in needs))
    return needs


def _as_found(need: Need, consumer: Found, ranked: dict[str, Found]) -> Found:
    score = consumer["score"] * SHARES["producer"]
    unlisted = Found(tool=need["tool"], score=score, match=None, vias=[], tokens=need["tokens"], terms="")
    found = ranked.get(need["tool"]["name"], unlisted)
    return found if need["via"] in found["vias"] else found | {"vias": [*found["vias"], need["via"]]}
