"""Writes each description as a find with the map's own names. Of several readings, the first that plans is taken."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

from toolpath.planning.binding.suggestions import with_qualifier
from toolpath.planning.calls.missing import Hint, Hinted
from toolpath.planning.plan import Plan
from toolpath.planning.resolver import Planner
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.fields import fields_named
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.relations import default_relation, foreign_keys, relations
from toolpath.query.call import Call
from toolpath.query.finds import Find, Where
from toolpath.reading.rules.matching import Description, ToolMatch
from toolpath.reading.rules.parameters import PEOPLE, ToolParameter, senses, stems
from toolpath.reading.rules.phrases import LINKS, QUANTIFIERS, Phrase, Token
from toolpath.repair.filling import top_hit_doubts
from toolpath.search.mentions import ORDINALS
from toolpath.weights.reading import PARENTS_TRIED, READINGS_TRIED
from toolpath_cypher.errors import BindingError
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.paths import with_value
from toolpath_ingest.text.likeness import nearest_names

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


def planned(planner: Planner, matches: list[ToolMatch]) -> tuple[Plan, list[str]]:
    """The plan of the matches' calls, and the questions that their readings leave. Raises BindingError."""
    calls, questions, plan = list[Call](), list[str](), None
    for match in matches:
        planner.entities.called = match.tool.name
        planner.entities.load(each.parameter.entity for each in match.descriptions if each.parameter.entity)
        readings = _Readings(planner.entities, match.tool)
        for values in _variants(match):
            meant: dict[Description, Find | Hint] = {}
            for said in (each for own in values.values() for each in own if isinstance(each, Description)):
                plan = None
                for reading in readings.of(said):
                    meant[said] = reading
                    with suppress(BindingError):
                        plan = planner.plan([*(calls if said.refers_back else ()), _call(match.tool, values, meant)])
                        break
                questions += readings.questions(said, meant[said], plan)
            calls.append(_call(match.tool, values, meant))
    return plan if plan and len(calls) == 1 else planner.plan(calls), questions


def _variants(match: ToolMatch) -> Iterator[dict[ToolParameter, list[Any]]]:
    """The values of each call. Several values for a parameter that takes one repeat the call."""
    given = {each: match.values[each] for each in match.parameters if match.values.get(each)}
    options = [[values] if each.is_list else [[value] for value in values] for each, values in given.items()]
    return (dict(zip(given, chosen, strict=True)) for chosen in product(*options))


def _call(tool: ToolSchema, values: dict[ToolParameter, list[Any]], meant: dict[Description, Find | Hint]) -> Call:
    """Descriptions that are not read yet are left out. A hint stands for a whole argument, so no part is sent alone."""
    arguments, hints = dict[str, Any](), dict[str, Hint]()
    for parameter, own in values.items():
        read = [meant.get(each) if isinstance(each, Description) else each for each in own]
        if hinted := [each for each in read if isinstance(each, Hint)]:
            name = parameter.path if parameter.path in tool.parameters["properties"] else parameter.path.split(".")[0]
            hints[name] = hinted[0] if name == parameter.path and len(read) == 1 else Hint()
        elif read := [each for each in read if each is not None]:
            arguments = with_value(arguments, parameter.path, read if parameter.is_list else read[0], tool.parameters)
    return Hinted(name=tool.name, arguments={k: v for k, v in arguments.items() if k not in hints}, hints=hints)


@dataclass(frozen=True)
class _Readings:
    entities: Entities
    tool: ToolSchema
    _guesses: dict[Find, list[str]] = field(default_factory=dict)

    @property
    def _writes(self) -> bool:
        return self.tool.effect != "read"

    def of(self, said: Description) -> Iterator[Find | Hint]:
        """The likeliest first. One that leaves out a word lets the user choose, and the gate sees a lost value."""
        if said.refers_back:
            yield Hint(earlier="all" if said.phrase.is_plural or said.phrase.saying("them") else "ask")
            return
        if said.is_me:
            yield _ME
        elif key := said.parameter.entity:
            entity = self.entities[key]
            finds = self._by_name(entity, said, said.name) if said.name else self._by_description(entity, said)
            yield from islice(finds, READINGS_TRIED)
        if said.name and not (said.parameter.entity and self._writes):
            yield Hint(name=said.name.text)
        yield Hint()

    def questions(self, said: Description, find: Find | Hint, plan: Plan | None) -> list[str]:
        """What the user must confirm of a reading: a guess at a named list, a search's top hit, an untested "my"."""
        if isinstance(find, Hint):
            takes_first = find.name and plan and "[0]" in str(plan.steps[-1].arguments.get(said.parameter.path))
            return top_hit_doubts(Find("", search=find.name)) if takes_first else []
        questions = [*self._guesses.get(find, ()), *([] if self._writes else top_hit_doubts(find))]
        if said.name and said.phrase.saying("my") and _ME not in find.of:
            questions.append(f"No lookup can tell whether “{said.name.text}” is yours. Run {self.tool.name} anyway?")
        return questions

    def _by_name(self, entity: Entity, said: Description, name: Token) -> Iterator[Find]:
        for parent in self._parents(entity, said.phrase) if said.role else ():
            yield self._related(Find(entity.key, of=(parent,), take="ask"), said.role)
        own = list(_named(entity, name))
        scopes = [*self._scopes(entity, said), *self._scopes(entity, said, is_mine=False)]
        yield from (replace(own[0], of=scope) for scope in dict.fromkeys(scopes) if scope and not own[0].search)
        yield from own
        if said.is_guessed:
            yield from (
                Find(entity.key, of=(each,), take="ask") for each in self._parents(entity, Phrase(values=[name]))
            )
        elif name.kind == "code":  # where nothing looks `pay_1` up, it is the id
            yield Find(entity.key, id=name.text)

    def _by_description(self, entity: Entity, said: Description) -> Iterator[Find]:
        noun, name = said.parent.noun_and_name() if said.parent and not said.modifiers else (None, None)
        if said.parent and name:  # the name may be its own, as in "Ada's account"
            is_personal, is_bare = (
                said.parent.is_owner or name.kind == "email",
                not noun and said.parent.link not in LINKS,
            )
            yield from _named(entity, name) if (said.parameter.is_person if is_personal else is_bare) else ()
        scopes, words = self._scopes(entity, said), " ".join(each.word for each in said.phrase.words)
        where = [
            replace(each, field=_field(entity, _PRICES if each.field == "price" else (each.field,)))
            for each in said.comparisons
        ]
        base = Find(entity.key, where=tuple(where), take="all" if said.phrase.saying(*QUANTIFIERS) else "ask")
        for find, scope in product(self._selections(entity, said, base), scopes):
            yield self._related(replace(find, of=scope), words)
        yield from (self._related(replace(base, of=scope, take="ask"), words) for scope in scopes)
        yield Find(entity.key, take="ask")

    def _selections(self, entity: Entity, said: Description, base: Find) -> Iterator[Find]:
        """What "the second cheapest open product" may mean. A word with no place ends in a question, or in no find."""
        place = next((ORDINALS.index(word) for word in said.modifiers if word in ORDINALS), None)
        sorts = {_SORTS[word] for word in said.modifiers if word in _SORTS}
        qualities = [word for word in said.modifiers if word not in (*ORDINALS, *_SORTS, "most")]
        if len(sorts) > 1 or (self._writes and said.phrase.is_plural and (sorts or place is not None)):
            return  # "the oldest orders" does not say how many
        ordered = base
        if sorts or place is not None:
            sign, names = next(iter(sorts), _SORTS["oldest"])
            ordered = replace(base, sort=sign + _field(entity, names), skip=place or 0, take=1)
        top = replace(base, take=1) if base.take == "ask" and not (self._writes or said.phrase.is_plural) else base
        lists = [each.name for each in entity.lists if each.name]
        if qualities:  # "the bestselling product"
            named = [name for name in lists if stems(name) == stems(" ".join(qualities))]
            yield from (replace(top if ordered is base else ordered, relation=name) for name in named[:1])
            yield from self._qualified([ordered], entity, " ".join(qualities))
        finds = [ordered]
        for word in qualities:
            finds = self._qualified(finds, entity, word)
        yield from finds
        phrase = " ".join(said.modifiers)
        for name in lists if not self._writes and place is None else ():  # `latest`, of "the latest silent film"
            if stems(name) <= stems(phrase):
                is_whole = stems(phrase) <= stems(f"{name} most top")
                yield self._guess(
                    replace(top, relation=name),
                    "" if is_whole else f"Does “{phrase}” mean no more than the `{name}` list?",
                )

    def _qualified(self, finds: list[Find], entity: Entity, word: str) -> list[Find]:
        """The finds with the word as a condition or list. A write does not choose between two fields."""
        found = [each for find in finds for each in with_qualifier(find, entity, word)]
        return (
            [] if self._writes and len({each.where for each in found} - {each.where for each in finds}) > 1 else found
        )

    def _related(self, find: Find, words: str) -> Find:
        """The find under the relation that is said. Else a read asks about the nearest of its parent's named lists."""
        if self._writes or find.relation or not find.of or find.of[-1].is_me:
            return find
        entity, parent = self.entities[find.kind], self.entities[find.of[-1].kind]
        found = relations(entity, parent)
        if any(each.has_name(words) for each in found) and not stems(words) <= stems(entity.name):
            return replace(find, relation=words)
        if not (names := [each.list_name for each in found if each.list_name]) or default_relation(
            entity, parent, found
        ):
            return find
        name = next(iter(nearest_names(self.entities.session.embedder(), words or entity.name, names)))
        question = f"Is “{words}” in the {parent.name}'s `{name}` list? If not, name one of: {', '.join(names)}."
        return self._guess(replace(find, relation=name), question)

    def _guess(self, find: Find, question: str) -> Find:
        self._guesses[find] = [question]
        return find

    def _scopes(self, entity: Entity, said: Description, *, is_mine: bool = True) -> list[tuple[Find, ...]]:
        mine = (_ME,) if is_mine and said.phrase.saying("my") else ()
        return [(*mine, each) for each in self._parents(entity, said.parent)] if said.parent else [mine]

    def _parents(self, entity: Entity, phrase: Phrase) -> list[Find]:
        """A find for each entity that the phrase may name, above this one. A read may take its noun to be wrong."""
        noun, name = phrase.noun_and_name()
        listed = [each.signature for each in entity.lists]
        related = [*entity.parents, *(each.keys[place][0].entity for each in listed for place in each.required[::-1])]
        related += [keys[0].entity for each in listed for keys in each.keys.values()]
        related += [*(each.other for each in foreign_keys(entity)), *self.entities.ancestors(entity.key)]
        keys = [key for key in dict.fromkeys(related) if key != entity.key]
        keys.sort(key=lambda key: bool(stems(key.partition("/")[2]) & PEOPLE) != phrase.is_personal)
        if noun:
            called = [each.key for each in self.entities.named(noun.word, entity.source)]
            called += [key for key in keys if senses(noun.word) & stems(key.partition("/")[2].rpartition("_")[2])]
            keys = called if called or self._writes else keys
        self.entities.load(keys := keys[:PARENTS_TRIED])
        finds = [each for key in keys if name for each in _named(self.entities[key], name)]
        # Nobody is asked to confirm a search's pick of a parent, so a write takes none.
        return sorted(
            (each for each in finds if not (each.search and self._writes)), key=lambda each: bool(each.search)
        )


def _named(entity: Entity, value: Token) -> Iterator[Find]:
    if value.is_id:
        is_numbered = any(entity.field(key).type == "integer" for key in entity.keys[:1])
        yield Find(entity.key, id=int(value.text) if is_numbered and value.text.isdecimal() else value.text)
        return
    if value.kind == "email" and fields_named(entity, "email"):
        yield Find(entity.key, where=(Where("email", "eq", value.text),))
    if entity.facts.name or value.kind != "name":  # else it would be compared with ids
        yield Find(entity.key, name=value.text)
    yield Find(entity.key, search=value.text, take=1)


def _field(entity: Entity, names: tuple[str, ...]) -> str:
    return next((name for name in names if fields_named(entity, name)), names[0])
