"""What a find that does not bind may have meant. Nothing here is acted on: it goes back to the caller."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from toolpath.planning.entities import Access, Entities, Entity
from toolpath.planning.relations import Relation
from toolpath.query.finds import Find, Where
from toolpath.query.predicates import mapped
from toolpath.session import Session
from toolpath.weights.planning import (
    EXPECTED_BONUS,
    LEAST_SUGGESTED,
    NAMES_LISTED,
    NESTED_SHARE,
    SAME_MEANING,
    SUGGESTIONS_TRIED,
)
from toolpath_cypher.errors import FindError
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.text.embedding import Embedder
from toolpath_ingest.text.words import canonical, first_sentence, nouns, stem, words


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


def nearest(session: Session, word: str, names: Iterable[str], times: Container[str] = ()) -> dict[str, float]:
    """The names with their likeness to a word, from 0 to 1 by spelling and meaning, the best first.

    Those among `times` hold a date and a time, whatever they are called.
    """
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
        others = {*map(stem, words(name)), *(stems & {"date", "time"} if name in times else ())}
        shared = len(stems & others) / len(stems | others) if stems & others else 0
        spelling = max(fuzz.ratio(wanted, phrase) / 50 - 1, (0.6 + 0.4 * shared) * (stems <= others))
        drops_a_word = len(stems) > 1 and bool(stems & others) and not stems <= others and meaning < SAME_MEANING
        meaning *= NESTED_SHARE ** (name.count(".") * (not stems & others))
        scores[name] = (max(meaning, spelling) + 0.1 * min(meaning, spelling)) / (1 + drops_a_word)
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


def other_entities(
    entities: Entities, find: Find, source: str, expected: Sequence[str]
) -> tuple[list[str], list[Find]]:
    """The entities' names that are nearest to a find's kind, and the find with the likeliest of them."""
    keys = dict.fromkeys([*expected, *(entities.all_keys(source) or entities.all_keys(""))])
    names = {short(key) if key.startswith(f"{source}/") else key: key for key in keys}
    scores = nearest(entities.session, find.kind.rpartition("/")[2], names)
    ranked = sorted(names, key=lambda name: -scores[name] - EXPECTED_BONUS * (names[name] in expected))
    options = dict.fromkeys([*[name for name in ranked if names[name] in expected][:2], *ranked[:2]])
    entities.load(names[name] for name in options)
    fixes = []
    for name in options:
        is_alike = scores[name] + EXPECTED_BONUS * (names[name] in expected) >= LEAST_SUGGESTED
        # Every nurse is a worker, but not every worker a nurse. A name or an id shows which one was meant.
        is_named = find.name is not None or find.id is not None
        is_alike |= {*expected} == {names[name]} and name == ranked[0] and find.kind not in names
        is_alike &= is_named or scores[name] >= SAME_MEANING
        fixes += _as_entity(replace(find, kind=name), find.kind.rpartition("/")[2], entities[names[name]], is_alike)
    return ranked, [each for each in fixes if canonical(each.kind) != canonical(find.kind)]


def other_relations(entities: Entities, find: Find, entity: Entity, found: list[Relation]) -> Misfit:
    """For an `as` that is no relation or list. It may be a field's value, or the API's own word for one."""
    role = find.relation or ""
    names = [*(each.label for each in found), *(each.name for each in entity.lists if each.name)]
    scores = nearest(entities.session, role, names)
    fixes = qualified(replace(find, relation=None), entity, role)
    for each in found:
        lists = [one for one in entity.lists if one.name == each.listed and one.places_of(each.other)]
        fixes += [replace(find, relation=each.label)] * any(_speaks_of(one, role) for one in lists)
    fixes += [replace(find, relation=name) for name in likely(scores)]
    return Misfit(f"{entity.name} has no relation or list `{role}`.", find, list(scores), fixes)


def _as_entity(renamed: Find, kind: str, entity: Entity, is_alike: bool) -> list[Find]:
    """No word of the kind is dropped: "draft invoice" gets a condition, and a security group is no group."""
    said = nouns(kind)
    own = [nouns(each) for each in (entity.name, *(entity.facts.also or ()))]
    if any(set(said) <= set(each) for each in own):
        return [renamed]
    extra = next((" ".join(word for word in said if word not in each) for each in own if set(each) < set(said)), "")
    if canonical(extra) in {canonical(short(each)) for each in entity.within}:  # every role is a realm's role
        return [renamed]
    if conditions := qualified(renamed, entity, extra or kind):
        return conditions
    is_its_word = any(_speaks_of(each, kind) for each in (*entity.lists, *entity.reads) if not each.name)
    is_a_rival = len(said) > 1 and any(said[-1] in each for each in own)
    return [renamed] * (is_its_word or (is_alike and not extra and not is_a_rival))


def _speaks_of(access: Access, phrase: str) -> bool:
    """Whether a tool's own summary calls its rows so."""
    tool = access.signature.tool
    told = (" ".join(nouns(each)) for each in (tool.summary, first_sentence(tool.description)))
    return any(f" {' '.join(nouns(phrase))} " in f" {each} " for each in told)


@lru_cache(maxsize=64)
def _vectors(embedder: Embedder, phrases: tuple[str, ...]) -> list[list[float]]:
    return list(embedder.embed(list(phrases)).tolist())
