"""Writes each description as a find with the map's own names. Of several readings, the first that plans is taken."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product
from typing import Any

from toolpath.planning.entities import Entities, Entity
from toolpath.planning.fields import fields_called
from toolpath.planning.likeness import nearest
from toolpath.planning.missing import Hint, Hinted
from toolpath.planning.plan import Plan
from toolpath.planning.relations import default_relation, foreign_keys, relations
from toolpath.planning.resolver import Planner
from toolpath.planning.suggestions import qualified
from toolpath.query.call import Call
from toolpath.query.finds import Find, Where
from toolpath.reading.gate import Account
from toolpath.reading.rules.descriptions import Description, Parent, StatedBound, is_an_id
from toolpath.reading.rules.things import QUANTIFIERS
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.vocabulary import PEOPLE, senses, stems
from toolpath.search.mentions import ORDINALS
from toolpath.weights.reading import PARENTS_TRIED, READINGS_TRIED
from toolpath_cypher.errors import BindingError
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.text.words import singular

_ME = Find("me")
_PRICES = ("price", "cost", "amount", "total")
# A superlative, whether it descends, and the fields that it may mean. The first that the entity has is taken.
_SORTS = {
    **dict.fromkeys(("last", "latest", "newest", "recent"), ("-", ("created",))),
    **dict.fromkeys(("oldest", "earliest"), ("", ("created",))),
    **dict.fromkeys(("biggest", "largest"), ("-", ("size", *_PRICES[2:]))),
    "smallest": ("", ("size", *_PRICES[2:])),
    "expensive": ("-", _PRICES),
    "cheapest": ("", _PRICES),
}


Meaning = dict[Description, Find | Hint]


def planned(planner: Planner, accounts: list[Account]) -> tuple[Plan, list[str]]:
    """The plan of the accounts' calls, and the questions that their readings leave. Raises BindingError."""
    written, doubts, plan = list[Call](), list[str](), None
    for tool, call in ((account.tool, call) for account in accounts for call in account.calls):
        planner.entities.called = tool.name
        readings = _Readings(planner.entities, tool.effect != "read")
        descriptions = list(_descriptions_in(call.arguments))
        nouns = [each.parent.noun for each in descriptions if each.parent and each.parent.noun]
        planner.entities.load([each.entity for each in descriptions if each.entity], nouns, [tool.source])
        before = written if any(each.refers_back for each in descriptions) else []
        for meaning in _meanings({each: readings.of(each) for each in descriptions}):
            with suppress(BindingError):
                plan = planner.plan([*before, _version(call, meaning)]) if descriptions else None
                break
        written.append(_version(call, meaning))
        doubts += [question for said, find in meaning.items() for question in readings.questions(call, said, find)]
    return plan if plan and len(written) == 1 else planner.plan(written), doubts


def _descriptions_in(value: Any) -> Iterator[Description]:
    if isinstance(value, Description):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _descriptions_in(member)


def _meanings(readings: dict[Description, Iterator[Find | Hint]]) -> Iterator[Meaning]:
    """A reading for each description, the likeliest first. The last has each one's last, which asks the user."""
    yield (first := {said: next(each) for said, each in readings.items()})  # the others may cost queries
    options = [[*dict.fromkeys([first[said], *rest])] for said, rest in readings.items()]
    every = islice(product(*map(enumerate, options)), 100 * READINGS_TRIED)
    for chosen in sorted(every, key=lambda chosen: sum(rank for rank, _ in chosen))[1:READINGS_TRIED]:
        yield dict(zip(readings, (each for _, each in chosen), strict=True))
    yield dict(zip(readings, (each[-1] for each in options), strict=True))


def _version(call: Call, meant: Meaning) -> Call:
    arguments = {name: _put(value, meant) for name, value in call.arguments.items()}
    hints = {name: value for name, value in arguments.items() if isinstance(value, Hint)}
    return Hinted(name=call.name, arguments={k: v for k, v in arguments.items() if k not in hints}, hints=hints)


def _put(value: Any, meant: Meaning) -> Any:
    """A hint inside an argument stands for the whole argument, so that no part of it is sent alone."""
    if isinstance(value, Description):
        return meant[value]
    if not isinstance(value, dict | list):
        return value
    members = [_put(each, meant) for each in (value.values() if isinstance(value, dict) else value)]
    if any(isinstance(each, Hint) for each in members):
        return Hint()
    return dict(zip(value, members, strict=True)) if isinstance(value, dict) else members


@dataclass(frozen=True)
class _Readings:
    _entities: Entities
    _writes: bool
    _guesses: dict[Find | Hint, list[str]] = field(default_factory=dict)

    def questions(self, call: Call, said: Description, find: Find | Hint) -> list[str]:
        """What the user must confirm of a reading: a read's guess at a named list, or a write's untested "my"."""
        if self._writes and said.name and said.thing.has("my") and isinstance(find, Find) and _ME not in find.of:
            return [f"No lookup can tell whether “{said.name.text}” is yours. Run {call.name} all the same?"]
        return self._guesses.get(find, [])

    def of(self, said: Description) -> Iterator[Find | Hint]:
        """A reading that leaves out a word lets the user choose. The gate sees one that leaves out a value."""
        if said.refers_back:
            yield Hint(earlier="all" if said.thing.is_plural or said.thing.has("them") else "ask")
            return
        if said.is_me:
            yield _ME
        elif said.entity and said.name:
            yield from self._by_name(self._entities[said.entity], said, said.name)
        elif said.entity:
            yield from self._by_description(self._entities[said.entity], said)
        if said.name and not (said.entity and self._writes):
            yield Hint(name=said.name.text)
        yield Hint()

    def _by_name(self, entity: Entity, said: Description, name: Token) -> Iterator[Find]:
        noun = singular(said.thing.before[-1].word) if said.roles and said.thing.before else ""
        outer = partial(self._parents, entity, Parent(name, noun))
        for role, parent in product(said.roles, outer() if said.roles else ()):
            holder = Find(entity.key, of=(parent,), take=1)
            if any(each.is_called(role) for each in relations(entity, self._entities[parent.kind])):
                yield replace(holder, relation=role)
            yield from qualified(holder, entity, role)
        for parent in outer() if said.roles else ():
            yield from self._in_a_role(Find(entity.key, of=(parent,), take="ask"), said)
        own = list(_named(entity, name))
        scopes: list[tuple[Find, ...]] = [(each,) for each in self._parents(entity, said.parent)] if said.parent else []
        if said.thing.has("my"):
            scopes[:0] = [(_ME, *each) for each in scopes or [()]]
        yield from (replace(own[0], of=scope) for scope in scopes if not own[0].search)
        yield from own
        yield from (Find(entity.key, of=(parent,), take="ask") for parent in (outer() if said.is_guessed else ()))
        if name.kind == "code" and not said.is_guessed:  # where nothing looks `pay_1` up, it is the id
            yield Find(entity.key, id=name.text)

    def _by_description(self, entity: Entity, said: Description) -> Iterator[Find]:
        if said.parent and said.parent.may_be_itself:
            yield from _named(entity, said.parent.name)
        mine = (_ME,) if said.thing.has("my") else ()
        scopes = [(*mine, each) for each in self._parents(entity, said.parent)] if said.parent else [mine]
        base = Find(entity.key, where=tuple(_condition(entity, each) for each in said.comparisons))
        for find, scope in product(self._selections(entity, said, base), scopes):
            yield from self._in_a_role(scoped := replace(find, of=scope), said) or [scoped]
        for scope in scopes:
            yield from self._in_a_list(replace(base, of=scope), said)
        for scope in scopes:
            yield from self._in_a_role(scoped := replace(base, of=scope, take="ask"), said) or [scoped]
        yield Find(entity.key, take="ask")

    def _in_a_role(self, find: Find, said: Description) -> list[Find]:
        """Where a parent has only named lists, such as its cast and its crew, the one nearest to what is said."""
        if self._writes or find.relation or not find.of or find.of[-1].is_me:
            return []
        entity, parent = self._entities[find.kind], self._entities[find.of[-1].kind]
        found = relations(entity, parent)
        names = [each.listed for each in found if each.listed]
        if not names or default_relation(entity, parent, found):
            return []
        phrase = " ".join(said.roles or [each.word for each in said.thing.words]) or entity.name
        name = next(iter(nearest(self._entities.session, phrase, names)))
        question = f"Is “{phrase}” in the {parent.name}'s `{name}` list? If not, name one of: {', '.join(names)}."
        self._guesses[guess := replace(find, relation=name)] = [question]
        return [guess]

    def _in_a_list(self, find: Find, said: Description) -> Iterator[Find]:
        """A named list that has only some of the words, as `latest` has of "the latest released film"."""
        phrase, entity = " ".join(said.modifiers), self._entities[find.kind]
        for each in entity.lists if not self._writes and {*ORDINALS}.isdisjoint(said.modifiers) else ():
            if each.name and stems(each.name) < stems(phrase):
                guess = replace(find, relation=each.name, take="ask" if said.thing.is_plural else 1)
                if stems(phrase) - stems(each.name) - stems("most top" if guess.take == 1 else "most"):
                    self._guesses[guess] = [f"Does “{phrase}” mean no more than the `{each.name}` list?"]
                yield guess

    def _selections(self, entity: Entity, said: Description, base: Find) -> list[Find]:
        """What "the second cheapest open product" may mean. There is none unless each word has a place."""
        place = next((ORDINALS.index(word) for word in said.modifiers if word in ORDINALS), None)
        sorts = {_SORTS[word] for word in said.modifiers if word in _SORTS}
        qualities = [word for word in said.modifiers if word not in (*ORDINALS, *_SORTS, "most")]
        if sorts or place is not None:
            if len(sorts) > 1 or (self._writes and said.thing.is_plural):  # "the oldest orders" does not say how many
                return []
            sign, names = next(iter(sorts), _SORTS["oldest"])
            base = replace(base, sort=sign + _field(entity, names), skip=place or 0, take=1)
        else:
            base = replace(base, take="all" if said.thing.has(*QUANTIFIERS) else "ask")
        if not qualities:
            return [base]
        phrase = " ".join(qualities)
        is_top = base.take == "ask" and not self._writes and not said.thing.is_plural  # "the bestselling product"
        lists = [each.name for each in entity.lists if each.name and stems(each.name) == stems(phrase)]
        listed = [replace(base, relation=name, take=1 if is_top else base.take) for name in lists[:1]]
        by_word = [base]
        for word in qualities:
            by_word = [find for each in by_word for find in self._qualified(each, entity, word)]
        return [*listed, *self._qualified(base, entity, phrase), *by_word]

    def _qualified(self, find: Find, entity: Entity, word: str) -> list[Find]:
        """A write does not choose between two fields that have the word as a value."""
        found = qualified(find, entity, word)
        return [] if self._writes and sum(each.where != find.where for each in found) > 1 else found

    def _parents(self, entity: Entity, parent: Parent) -> list[Find]:
        """A find for each entity that the parent may be. A read may take its noun to be wrong."""
        listed = [each.signature for each in entity.lists]
        related = [*entity.parents, *(each.keys[place][0].entity for each in listed for place in each.required[::-1])]
        related += [keys[0].entity for each in listed for keys in each.keys.values()]
        related += [*(each.other for each in foreign_keys(entity)), *self._entities.ancestors(entity.key)]
        keys = [key for key in dict.fromkeys(related) if key != entity.key]
        keys.sort(key=lambda key: bool(stems(short(key)) & PEOPLE) != parent.is_personal)
        if parent.noun:
            called = [each.key for each in self._entities.named(parent.noun, entity.source)]
            called += [key for key in keys if senses(parent.noun) & stems(short(key).rpartition("_")[2])]
            keys = called if called or self._writes else keys
        self._entities.load(keys := keys[:PARENTS_TRIED])
        finds = [each for key in keys for each in _named(self._entities[key], parent.name)]
        # Nobody is asked to confirm a search's pick of a parent, so a write takes none.
        finds = [each for each in finds if not (each.search and self._writes)]
        return sorted(finds, key=lambda each: bool(each.search))


def _named(entity: Entity, value: Token) -> Iterator[Find]:
    if is_an_id(value):
        is_numbered = any(entity.field(key).type == "integer" for key in entity.keys[:1])
        yield Find(entity.key, id=int(value.text) if is_numbered and value.text.isdecimal() else value.text)
        return
    if value.kind == "email" and fields_called(entity, "email"):
        yield Find(entity.key, where=(Where("email", "eq", value.text),))
    if entity.facts.name or value.kind != "name":  # else it would be compared with ids
        yield Find(entity.key, name=value.text)
    yield Find(entity.key, search=value.text, take=1)


def _condition(entity: Entity, said: StatedBound) -> Where:
    return Where(_field(entity, _PRICES if said.unit == "price" else (said.unit,)), said.operator, said.number)


def _field(entity: Entity, names: tuple[str, ...]) -> str:
    return next((name for name in names if fields_called(entity, name)), names[0])
