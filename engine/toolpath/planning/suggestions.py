"""What a find that does not bind may have meant. Nothing here is acted on: it goes back to the caller."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from toolpath.planning.entities import Entity
from toolpath.query.finds import Find, Where
from toolpath.query.predicates import mapped
from toolpath.session import Session
from toolpath.weights.planning import LEAST_SUGGESTED, NAMES_LISTED, SUGGESTIONS_TRIED
from toolpath_cypher.errors import FindError
from toolpath_ingest.text.embedding import Embedder
from toolpath_ingest.text.words import canonical, nouns, stem, words


class Misfit(FindError):
    """`fixes` are finds that could stand in for `find`, the likeliest first."""

    def __init__(
        self, message: str, find: Find | None, nearest: Sequence[str] = (), fixes: Iterable[Find] = ()
    ) -> None:
        listed = f" Nearest: {', '.join(nearest[:NAMES_LISTED])}." if nearest else ""
        super().__init__(message + listed, nearest[:NAMES_LISTED])
        self.find = find
        self.fixes = [each for each in dict.fromkeys(fixes) if each != find][:SUGGESTIONS_TRIED]


def fact(*path: Any) -> str:
    """A line for the map file, from the keys that lead to a fact and then its value."""
    import yaml

    *keys, value = path
    for key in reversed(keys):
        value = {key: value}
    return yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10_000).strip()[1:-1]


def nearest(session: Session, word: str, names: Iterable[str]) -> dict[str, float]:
    """The names with their likeness to a word, from 0 to 1 by spelling and meaning, the best first."""
    from rapidfuzz import fuzz

    embedder, baseline = session.embedder(), session.state.baseline
    phrases = {name: " ".join(nouns(name)) or name for name in names}
    wanted = " ".join(nouns(word)) or word
    vectors = _vectors(embedder, tuple(phrases.values())) if phrases else []
    (own,) = _vectors(embedder, (wanted,))
    stems = {*map(stem, words(word))}
    scores = {}
    for (name, phrase), vector in zip(phrases.items(), vectors, strict=True):
        meaning = (sum(a * b for a, b in zip(own, vector, strict=True)) - baseline) / (1 - baseline)
        others = {*map(stem, words(name))}
        shared = len(stems & others) / len(stems | others) if stems & others else 0
        spelling = max(fuzz.ratio(wanted, phrase) / 50 - 1, (0.6 + 0.4 * shared) * (stems <= others))
        scores[name] = max(meaning, spelling) + 0.1 * min(meaning, spelling)
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def likely(scores: dict[str, float]) -> list[str]:
    return [name for name, score in scores.items() if score >= LEAST_SUGGESTED]


def with_condition(find: Find, old: Where, new: Where) -> Find:
    return replace(find, where=mapped(find.where, lambda each: new if each == old else each))


def qualified(find: Find, entity: Entity, word: str) -> list[Find]:
    """The find with a word such as "draft" as a condition or a named list, wherever the entity has that word."""
    wanted = canonical(word)
    conditions = [
        Where(path, "eq", value)
        for path, facts in entity.facts.fields.items()
        for value in facts.values or ()
        if canonical(str(value)) == wanted
    ]
    conditions += [
        Where(path, "eq", True)
        for path, facts in entity.facts.fields.items()
        if facts.type == "boolean" and canonical(path) in (wanted, f"is{wanted}")
    ]
    fixes = [replace(find, where=(*find.where, each)) for each in sorted(conditions, key=lambda each: len(each.field))]
    lists = [each.name for each in entity.lists if each.name and canonical(each.name) == wanted]
    return [replace(find, relation=name) for name in lists[:1] if find.relation is None] + fixes


def as_entity(find: Find, entity: Entity, name: str) -> list[Find]:
    """The find with its kind replaced. A word of the kind that the entity's name lacks must get a place."""
    said, renamed = nouns(find.kind.rpartition("/")[2]), replace(find, kind=name)
    for own in (nouns(each) for each in (entity.name, *(entity.facts.also or ()))):
        if set(said) <= set(own):
            return [renamed]
        if set(own) < set(said):
            return qualified(renamed, entity, " ".join(word for word in said if word not in own))
    is_a_rival = len(said) > 1 and said[-1] in nouns(entity.name)  # a security group is no user group
    return qualified(renamed, entity, " ".join(said)) or [renamed] * (not is_a_rival)


@lru_cache(maxsize=64)
def _vectors(embedder: Embedder, phrases: tuple[str, ...]) -> list[list[float]]:
    return list(embedder.embed(list(phrases)).tolist())
