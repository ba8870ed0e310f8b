"""Fits hits into a budget of tokens, each with all that it needs or not at all."""

from collections.abc import Callable
from dataclasses import dataclass

from toolpath.weights import finding as weights
from toolpath_cypher.queries.find import Found, Need

NeedsOf = Callable[[list[str]], list[Need]]


@dataclass(frozen=True)
class Budget:
    tools: int
    tokens: int | None

    def holds(self, chosen: dict[str, Found]) -> bool:
        spent = sum(found["tokens"] for found in chosen.values())
        return len(chosen) <= self.tools and (self.tokens is None or spent <= self.tokens)


def within(budget: Budget, ranked: list[Found], needs_of: NeedsOf) -> list[Found]:
    """The best direct matches whose chains fit. A producer that the search did not list is added."""
    listed = {found["tool"]["name"]: found for found in ranked}
    matches = [found for found in ranked if found["match"]]
    needs = _needs([found["tool"]["name"] for found in matches], needs_of)
    kept: dict[str, Found] = {}
    for found in matches:
        widened = _with_chain(kept, found, needs, listed)
        if budget.holds(widened):
            kept = widened
    return list(kept.values())


def _needs(names: list[str], needs_of: NeedsOf) -> dict[str, list[Need]]:
    """Of these tools, and of what they need, level by level."""
    needs: dict[str, list[Need]] = {}
    while names:
        needs |= {name: [] for name in names}
        level = needs_of(names)
        for need in level:
            needs[need["via"]["tool"]].append(need)
        names = list(dict.fromkeys(need["tool"]["name"] for need in level if need["tool"]["name"] not in needs))
    return needs


def _with_chain(
    kept: dict[str, Found], start: Found, needs: dict[str, list[Need]], listed: dict[str, Found]
) -> dict[str, Found]:
    chain, pending = dict(kept), [start]
    while pending:
        member = pending.pop(0)
        name = member["tool"]["name"]
        if name not in chain:
            chain[name] = member
            pending += [_as_found(need, member, listed) for need in needs[name]]
    return chain


def _as_found(need: Need, consumer: Found, listed: dict[str, Found]) -> Found:
    score = consumer["score"] * weights.SHARES["producer"]
    unlisted = Found(tool=need["tool"], score=score, match=None, vias=[], tokens=need["tokens"], terms="")
    found = listed.get(need["tool"]["name"], unlisted).copy()
    if need["via"] not in found["vias"]:
        found["vias"] = [*found["vias"], need["via"]]
    return found
