"""Suggestions for a find that does not bind. They go back to the caller in the error, and are never run unasked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from toolpath.planning.errors import FixableError
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.fields import leaves_below, paths_of
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.relations import Relation, foreign_keys
from toolpath.query.finds import Find, Where
from toolpath.query.ordering import moment, number
from toolpath.query.predicates import leaves, mapped
from toolpath.weights.planning import (
    ENTITIES_COMPARED,
    EXPECTED_BONUS,
    LEAST_ROLE,
    LEAST_SUGGESTED,
    NAMES_LISTED,
    SAME_THING,
    SUGGESTIONS_TRIED,
)
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model.map import FieldFacts
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.likeness import (
    NESTED_SHARE,
    SAME_MEANING,
    is_spelled_in,
    nearest_names,
    ranked,
    spelling_likeness,
)
from toolpath_ingest.text.words import canonical, first_sentence, is_agent_noun, nouns, plain, stem

Fix = Callable[[str], Find]  # returns the find with this real name instead of the written one

_LONGEST_DESCRIPTION = 300  # characters


def with_predicate(find: Find, old: Where, new: Where) -> Find:
    return replace(find, where=mapped(find.where, lambda each: new if each == old else each))


def with_qualifier(find: Find, entity: Entity, word: str) -> list[Find]:
    """Returns the find with a word such as "draft" as a condition or a named list, where the entity has it."""
    wanted, conditions = canonical(word), []
    for path, facts in entity.facts.fields.items():
        conditions += [Where(path, "eq", value) for value in facts.values or () if canonical(str(value)) == wanted]
        is_flag = facts.type == "boolean" and canonical(leaf_of(path)) in (wanted, canonical(f"is {word}"))
        conditions += [Where(path, "eq", True)] * (is_flag and _depth(entity, path) == 0)
    fixes = [replace(find, where=(*find.where, each)) for each in sorted(conditions, key=lambda each: len(each.field))]
    lists = [each.name for each in entity.lists if each.name and canonical(each.name) == wanted]
    return [replace(find, relation=name) for name in lists[:1] if find.relation is None] + fixes


def nearest_fields(
    entities: Entities,
    entity: Entity,
    find: Find,
    name: str,
    fix: Fix,
    among: Sequence[str] = (),
    also: Iterable[str] = (),
    where: Where | None = None,
) -> tuple[list[str], list[Find]]:
    """Returns the fields nearest to a name, and the find with each likely one that can hold its condition's value.

    `among` has the fields of the object that the name binds to, if it does. `also` has further names to offer.
    """
    if through := _through_relation(entity, find, name, where):
        return [name.partition(".")[0]], through
    if where and isinstance(where.value, Find) and not where.value.get:
        relations = [each.name for each in foreign_keys(entity)]
        scores = _nearest(entities, name, relations, _descriptions(entity, relations))
        return list(scores), [fix(each) for each, score in scores.items() if score >= LEAST_ROLE]
    roles = {role: path for role in ("created", "updated") if (path := getattr(entity.facts, role))}
    paths = paths_of(entity) | roles | {each: each for each in among}
    names = among or filter(None, [*roles, *also, *paths_of(entity)])
    scores = _field_scores(entities, entity, find, name, {each: paths.get(each, each) for each in names}, where)
    fixes = [*map(fix, _likely(scores))]
    if where and where.value is True and where.operator == "eq" and where in find.where:  # `{"draft": true}`
        others = tuple(each for each in find.where if each != where)
        fixes[:0] = with_qualifier(replace(find, where=others), entity, name)
    return list(scores), fixes + [fix(f"{path}.{name}") for path in _open_maps(entity, name) if not among]


def _field_scores(
    entities: Entities, entity: Entity, find: Find, written: str, paths: dict[str, str], where: Where | None
) -> dict[str, float]:
    """Returns how likely each name in `paths` is to be the written one, the best first."""
    labels = {name: _unwrapped(entity, name) for name in paths}
    described = _descriptions(entity, paths.values())
    texts = {
        labels[name]: _time_words(entity, at, written, described[at]) + described[at] for name, at in paths.items()
    }
    likeness = _nearest(entities, written, labels.values(), texts)
    relations = {each.name for each in foreign_keys(entity)}
    tested = {each.field.rpartition(".")[0] for each in leaves(find.where)} - {""}  # `last4` beside `card.brand`
    scores = {}
    for name, path in paths.items():
        score = likeness[labels[name]]
        if name in relations or path in entity.foreign_keys:  # it takes any text as a name, so it must be a close match
            if score >= LEAST_ROLE and is_agent_noun(written) and _has_no_role(entities, entity, name):
                score = max(score, LEAST_SUGGESTED) + EXPECTED_BONUS
            elif score < SAME_MEANING:
                score /= 2
        score = _weigh_by_value(score, entity.facts.fields.get(path), where, _depth(entity, path))
        score *= 1 + EXPECTED_BONUS * (path.rpartition(".")[0] in tested)
        scores[name] = score * (NESTED_SHARE if where is None and "[]" in path else 1)  # a sort is seldom by a list
    return ranked(scores)


def unknown_value(entities: Entities, entity: Entity, find: Find, where: Where, path: str, value: Any) -> FixableError:
    """Returns the error for a value that an enum lacks. It may be misspelled, or belong to another field."""
    facts = entity.field(path)
    scores = _nearest(entities, str(value), map(str, facts.values or facts.order or ()))

    def fix(other: str) -> Find:
        is_listed = isinstance(where.value, tuple)
        new = tuple(other if each == value else each for each in where.value) if is_listed else other
        return with_predicate(find, where, replace(where, value=new))

    holders = [each for each, other in entity.facts.fields.items() if _has_value(other, value)]
    moved = [
        with_predicate(find, where, replace(where, field=each))
        for each in _nearest(entities, where.field, holders)
        if canonical(where.field) != canonical(path)
    ]
    message = f"{value!r} is no value of {entity.name}.{path}."
    # An enum's values are alike in meaning, as `mysql` is to "postgres", so only a spelling makes a suggestion.
    respelled = ranked({each: spelling_likeness(str(value), each) for each in scores})
    return FixableError(message, find, list(scores), [*moved[:1], *map(fix, _likely(respelled))])


def nearest_entities(
    entities: Entities, find: Find, source: str, expected: Sequence[str], *, is_bound: bool = False
) -> tuple[list[str], list[Find]]:
    """Returns the entities nearest to a find's kind, and the find for each that it may mean.

    With `is_bound` the kind is a real entity's, so it is no loose word for another: a ticket is no customer.
    """
    kind, known = find.kind.rpartition("/")[2], entities.all_keys(source) or entities.all_keys("")
    spelled = (key for key in known if any(is_spelled_in(word, nouns(short(key))) for word in nouns(kind)))
    keys = dict.fromkeys([*expected, *spelled, *known[:ENTITIES_COMPARED]])
    entities.load(expected)
    words = {key: [short(key), *(entities[key].facts.also or () if key in expected else ())] for key in keys}
    likeness = _nearest(entities, kind, (word for each in words.values() for word in each))
    scores = {key: max(likeness[word] for word in each) for key, each in words.items()}
    # Of an entity's parents and foreign keys, the first that can be looked up is the likeliest.
    likeliest = next((key for key in expected if entities[key].lists), None)
    bonus = {key: EXPECTED_BONUS * (1 + (key == likeliest)) for key in expected}
    best = list(ranked({key: score + bonus.get(key, 0) for key, score in scores.items()}))
    options = dict.fromkeys([*[key for key in best if key in expected][:SUGGESTIONS_TRIED], *best[:2]])
    entities.load(options)

    def named(key: str) -> str:
        return short(key) if key.startswith(f"{source}/") else key

    fixes: list[Find] = []
    is_named = find.name is not None or find.id is not None
    for key in options:
        renamed, entity = replace(find, kind=named(key)), entities[key]
        fixes += _by_spelling(renamed, kind, entity, is_bound)
        # Every nurse is a worker, but not every worker a nurse. So only a close word stands for many rows.
        if key == likeliest and (is_named or find.take != "all") and (key == best[0] or len({*expected}) == 1):
            least = 0.0
        else:
            least = SAME_THING if not is_named else LEAST_ROLE if key in expected else LEAST_SUGGESTED
        fixes += () if is_bound else _by_meaning(entities, renamed, kind, entity, scores[key], least)
    return [*map(named, best)], [each for each in fixes if canonical(each.kind) != canonical(find.kind)]


def unknown_relation(entities: Entities, find: Find, entity: Entity, found: list[Relation]) -> FixableError:
    """Returns the error for an `as` that is no relation or list. It may be a value, or a word of the document."""
    role = find.relation or ""
    names = [*(each.label for each in found), *(each.name for each in entity.lists if each.name)]
    scores = _nearest(entities, role, names)
    fixes = with_qualifier(replace(find, relation=None), entity, role)
    for each in found:
        lists = [one for one in entity.lists if one.name == each.list_name and one.places_of(each.other)]
        texts = [*map(_headline, lists), *_descriptions(entity, [path for path, _ in each.forward]).values()]
        is_described = any(_has_phrase(text, nouns(role)) for text in texts)
        fixes += [replace(find, relation=each.label)] * is_described
    fixes += [replace(find, relation=name) for name in _likely(scores)]
    return FixableError(f"{entity.name} has no relation or list `{role}`.", find, list(scores), fixes)


def name_as_text(entities: Entities, entity: Entity, find: Find, texts: Sequence[str]) -> list[Find]:
    """Returns the find with its name tested against the row's text, for things such as notes that have no name."""
    keys = [path for path in entity.facts.fields if leaf_of(path) == "id"]
    keys += [path for path, targets in entity.foreign_keys.items() if leaf_of(path) == targets[0].field]
    embedded = {path.rpartition(".")[0] for path in keys} - {""}  # an object with a key is another thing
    own = [path for path in texts if (holder := path.rpartition(".")[0]) not in embedded and "[]" not in holder]
    scores = _nearest(entities, "text", map(leaf_of, own[:NAMES_LISTED]))
    paths = [path for leaf, score in scores.items() if score >= LEAST_ROLE for path in own if leaf_of(path) == leaf]
    return [replace(find, name=None, where=(*find.where, Where(path, "eq", find.name))) for path in paths[:1]]


def _nearest(
    entities: Entities, written: str, names: Iterable[str], descriptions: dict[str, str] | None = None
) -> dict[str, float]:
    return nearest_names(entities.session.embedder(), written, names, descriptions)


def _likely(scores: dict[str, float]) -> list[str]:
    """Returns the names that are near enough to be filled into a suggestion."""
    return [name for name, score in scores.items() if score >= LEAST_SUGGESTED]


def _through_relation(entity: Entity, find: Find, name: str, where: Where | None) -> list[Find]:
    """Returns the fix for `author.email`, which is a field of the author's own row and so needs a find."""
    head, _, rest = name.partition(".")
    found = [each for each in foreign_keys(entity) if rest and each.has_name(head)]
    if len(found) != 1:
        return []
    kind = short(found[0].other) if found[0].other.startswith(f"{entity.source}/") else found[0].other
    if where:
        other = Find(kind, where=(replace(where, field=rest),), take="all")
        return [with_predicate(find, where, Where(found[0].name, "eq", other))]
    outer = Find(kind, of=(replace(find, get=None),), relation=found[0].name, get=rest)
    return [replace(outer, take="all" if find.is_several else "one")] * (find.get == name)


def _by_spelling(renamed: Find, kind: str, entity: Entity, is_bound: bool) -> Iterator[Find]:
    """Yields the find if the entity has every word of the kind: in its names, as a value, or in its documentation."""
    written = nouns(kind)
    names = [nouns(each) for each in (entity.name, *(entity.facts.also or ()))]
    # A real entity's name matches only by its last word, since a `user` is no `user_team`.
    own = [word for each in names if not is_bound or written[-1:] == each[-1:] for word in each]
    extra = [word for word in written if not is_spelled_in(word, own)]
    parents = {word for key in entity.within for word in nouns(short(key))}  # every role is a realm's role
    if len(extra) < len(written) and parents.issuperset(extra):
        yield renamed
        return
    conditions = with_qualifier(renamed, entity, " ".join(extra))
    plain = [each for each in conditions if each.where == renamed.where or _tests_own_field(entity, each)]
    yield from plain
    if not plain and not is_bound and _is_described_as(entity, written, extra, renamed.name is not None):
        yield renamed
    yield from conditions if len(extra) < len(written) else ()


def _by_meaning(
    entities: Entities, renamed: Find, kind: str, entity: Entity, score: float, least: float
) -> Iterator[Find]:
    """Yields the find if the kind is a synonym of the entity. No word is dropped: a security group is no group."""
    first, *rest = written = nouns(kind) or (kind,)
    names = [entity.name, *(entity.facts.also or ())]
    if rest and (conditions := with_qualifier(renamed, entity, first)):  # "expired invitation"
        yield from conditions if _likely(_nearest(entities, " ".join(rest), names)) else ()
        return
    shares_a_word = bool(rest) and any(is_spelled_in(word, nouns(each)) for word in written for each in names)
    if score >= (SAME_MEANING if shares_a_word else max(least, LEAST_SUGGESTED * bool(rest))):
        yield renamed


def _is_described_as(entity: Entity, written: Sequence[str], extra: Sequence[str], is_named: bool) -> bool:
    """Returns whether the entity's reads describe their rows with the written phrase, or have `extra` in their path.

    Other descriptions may be about only some rows, so they count only if the find picks a row by name.
    """
    own = [word for word in written if word not in extra]
    accesses = [each for each in (*entity.lists, *entity.reads) if not each.name]
    for access in accesses:
        tool = access.signature.tool
        rows = at_path(tool.output_schema, access.returns.at) or {}
        texts = [_headline(access), rows.get("title", ""), first_sentence(rows.get("description", ""))]
        if own and {*extra} <= {*nouns(f"{tool.operation} {' '.join(tool.tags)}")}:
            return True
        if any(_has_phrase(text, written) or _has_phrase(text, (*extra, "only", *own)) for text in texts):
            return True
    if not (is_named and written[-1] in own):  # a leave type is no leave application, though that has one
        return False
    fields = _descriptions(entity, [path for path in entity.facts.fields if _depth(entity, path) == 0]).values()
    prose = [*fields, *(plain(each.signature.tool.description, _LONGEST_DESCRIPTION) for each in accesses)]
    return {*extra} <= {*nouns(" ".join(prose))}


def _headline(access: AccessPath) -> str:
    tool = access.signature.tool
    return f"{tool.summary} {first_sentence(tool.description)}"


def _has_phrase(text: str, phrase: Sequence[str]) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(nouns(text))} "


def _descriptions(entity: Entity, paths: Iterable[str]) -> dict[str, str]:
    """Returns each field's description in the document, or "" if it has none."""
    accesses = (*entity.reads[:1], *entity.lists[:1])
    rows = [at_path(each.signature.tool.output_schema, each.returns.at) for each in accesses]

    def described(path: str) -> str:
        schemas = (at_path(each, path.removesuffix("[]")) or {} for each in rows)
        return plain(next((each["description"] for each in schemas if "description" in each), ""), _LONGEST_DESCRIPTION)

    return {path: described(path) for path in paths}


def _weigh_by_value(score: float, facts: FieldFacts | None, where: Where | None, depth: int) -> float:
    """Returns a field's likeness, raised if its enum has the predicate's value and 0 if it cannot hold that value."""
    values = () if where is None or where.counts else where.values
    value = next((each for each in values if each is not None and not isinstance(each, Find)), None)
    if facts is None or value is None:
        return score
    if _has_value(facts, value) and isinstance(value, str):
        return float((1 + score) / 2 * NESTED_SHARE**depth + EXPECTED_BONUS)
    if facts.format == "email" and "@" in str(value):
        return max(score, LEAST_SUGGESTED + score / 2) if depth == 0 else score
    fits = {
        "time": moment(value) is not None or isinstance(value, bool),
        "boolean": isinstance(value, bool),
        "integer": number(value) is not None,
        "number": number(value) is not None,
    }
    return score if fits.get(facts.type or "", True) else 0


def _has_value(facts: FieldFacts, value: Any) -> bool:
    return any(canonical(str(each)) == canonical(str(value)) for each in facts.values or ())


def _time_words(entity: Entity, path: str, name: str, descriptions: str) -> str:
    """Returns the written words that a time field matches: "date" and "time", or those of its description."""
    if entity.field(path).type != "time":
        return ""
    written = nouns(name)
    # A bare `timestamp` stands for any event.
    is_bare = canonical(_unwrapped(entity, path)) == "timestamp" and (len(written) > 1 or name.endswith("ed"))
    described = {"date", "time"} if len(written) > 1 else {*map(stem, nouns(first_sentence(descriptions)))}
    return "".join(f"{word} " for word in written if is_bare or stem(word) in described)


def _has_no_role(entities: Entities, entity: Entity, relation: str) -> bool:
    """Returns whether a foreign key to a person is simply called `user`, so that it could be any role."""
    bare = [each.other for each in foreign_keys(entity) if each.name == relation and each.has_name(short(each.other))]
    return bool(bare) and entities.me(entity.source).key in bare


def _tests_own_field(entity: Entity, find: Find) -> bool:
    last = find.where[-1]
    return isinstance(last, Where) and _depth(entity, last.field) == 0


def _unwrapped(entity: Entity, path: str) -> str:
    """Returns a path without the object that holds the row's own name or times, as `attributes` does."""
    own = [*(entity.facts.name or ()), entity.facts.created or ""]
    holder, _, rest = path.partition(".")
    return rest if rest and any(each.startswith(f"{holder}.") for each in own) else path


def _depth(entity: Entity, path: str) -> int:
    return _unwrapped(entity, path).count(".")


def _open_maps(entity: Entity, name: str) -> list[str]:
    """Returns the open map that may hold a field: one with known members, one that mentions it, or the only one."""
    maps = [path for path, facts in entity.facts.fields.items() if facts.open]
    described = [path for path, text in _descriptions(entity, maps).items() if _has_phrase(text, nouns(name))]
    filled = sorted((path for path in maps if "." not in path), key=lambda path: -len(leaves_below(entity, path)))
    named = [path for path in filled[:1] if leaves_below(entity, path)]
    texts = [path for path, each in entity.facts.fields.items() if each.type == "string" and path not in entity.keys]
    outer = [path for path in maps if "." not in path and not texts]
    return [*named, *described, *(outer if len(outer) == 1 else ())][:1]
