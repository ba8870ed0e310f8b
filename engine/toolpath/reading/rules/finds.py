"""Turns each description into a find with the map's own names. Of its possible readings, the first that plans wins."""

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
from toolpath.reading.rules.parameters import PEOPLE, ToolParameter, senses
from toolpath.reading.rules.phrases import PARENT_PREPOSITIONS, Phrase
from toolpath.reading.rules.state import Description, ToolMatch
from toolpath.repair.filling import top_hit_doubts
from toolpath.search.tokens import ORDINALS, QUANTIFIERS, Token
from toolpath.weights.reading import PARENTS_TRIED, READINGS_TRIED
from toolpath_cypher.errors import BindingError
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.paths import with_value
from toolpath_ingest.text.likeness import nearest_names
from toolpath_ingest.text.words import stems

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


def plan_matches(planner: Planner, matches: list[ToolMatch]) -> tuple[Plan, list[str]]:
    """Returns the plan for all the matches, and the questions about its guesses. Raises BindingError."""
    calls, questions, plan = list[Call](), list[str](), None
    for match in matches:
        planner.entities.called = match.tool.name
        planner.entities.load(each.parameter.entity for each in match.descriptions if each.parameter.entity)
        readings = _Readings(planner.entities, match.tool)
        for values in _argument_sets(match):
            chosen: dict[Description, Find | Hint] = {}
            for row in (each for own in values.values() for each in own if isinstance(each, Description)):
                plan = None
                for reading in readings.of(row):
                    chosen[row] = reading
                    with suppress(BindingError):
                        plan = planner.plan([*(calls if row.refers_back else ()), _call(match.tool, values, chosen)])
                        break
                questions += readings.questions(row, chosen[row], plan)
            calls.append(_call(match.tool, values, chosen))
    return plan if plan and len(calls) == 1 else planner.plan(calls), questions


def _argument_sets(match: ToolMatch) -> Iterator[dict[ToolParameter, list[Any]]]:
    """Yields the arguments of each call. Several values for a scalar parameter repeat the call."""
    given = {each: match.arguments[each] for each in match.parameters if match.arguments.get(each)}
    options = [[values] if each.is_list else [[value] for value in values] for each, values in given.items()]
    return (dict(zip(given, each, strict=True)) for each in product(*options))


def _call(tool: ToolSchema, values: dict[ToolParameter, list[Any]], chosen: dict[Description, Find | Hint]) -> Call:
    """Returns the call with the readings chosen so far. A hint replaces its whole argument, even a nested one."""
    arguments, hints = dict[str, Any](), dict[str, Hint]()
    for parameter, own in values.items():
        read = [chosen.get(each) if isinstance(each, Description) else each for each in own]
        if hinted := [each for each in read if isinstance(each, Hint)]:
            name = parameter.path if parameter.path in tool.parameters["properties"] else parameter.path.split(".")[0]
            hints[name] = hinted[0] if name == parameter.path and len(read) == 1 else Hint()
        elif read := [each for each in read if each is not None]:
            arguments = with_value(arguments, parameter.path, read if parameter.is_list else read[0], tool.parameters)
    return Hinted(name=tool.name, arguments={k: v for k, v in arguments.items() if k not in hints}, hints=hints)


@dataclass(frozen=True)
class _Readings:
    """The finds that a description may mean, for one tool."""

    entities: Entities
    tool: ToolSchema
    _guesses: dict[Find, str] = field(default_factory=dict)  # the question that each guessed find needs

    @property
    def _writes(self) -> bool:
        return self.tool.effect != "read"

    def of(self, row: Description) -> Iterator[Find | Hint]:
        """Yields the readings, likeliest first. One that drops a word lets the user pick the row."""
        if row.refers_back:
            yield Hint(earlier="all" if row.phrase.is_plural or row.phrase.having("them") else "ask")
            return
        if row.is_me:
            yield _ME
        elif key := row.parameter.entity:
            entity = self.entities[key]
            finds = self._by_name(entity, row, row.name) if row.name else self._by_description(entity, row)
            yield from islice(finds, READINGS_TRIED)
        if row.name and not (row.parameter.entity and self._writes):
            yield Hint(name=row.name.text)
        yield Hint()

    def questions(self, row: Description, find: Find | Hint, plan: Plan | None) -> list[str]:
        """Returns what the user must confirm: a guessed named list, a search's top hit, or an unchecked "my"."""
        if isinstance(find, Hint):
            takes_first = find.name and plan and "[0]" in str(plan.steps[-1].arguments.get(row.parameter.path))
            return top_hit_doubts(Find("", search=find.name)) if takes_first else []
        questions = [self._guesses.get(find, ""), *([] if self._writes else top_hit_doubts(find))]
        if row.name and row.phrase.having("my") and _ME not in find.of:
            questions.append(f"No lookup can tell whether “{row.name.text}” is yours. Run {self.tool.name} anyway?")
        return questions

    def _by_name(self, entity: Entity, row: Description, name: Token) -> Iterator[Find]:
        """Yields the readings of a name: through its role, under each parent, and then alone."""
        for parent in self._parents(entity, row.phrase) if row.role else ():
            yield self._related(Find(entity.key, of=(parent,), take="ask"), row.role)
        own = list(_finds_for(entity, name))
        scopes = [*self._scopes(entity, row), *self._scopes(entity, row, is_mine=False)]
        yield from (replace(own[0], of=scope) for scope in dict.fromkeys(scopes) if scope and not own[0].search)
        yield from own
        if row.is_bare_name:  # it may name a parent instead
            parents = self._parents(entity, Phrase(values=[name]))
            yield from (Find(entity.key, of=(each,), take="ask") for each in parents)
        elif name.kind == "code":  # where nothing looks `pay_1` up, it is the id
            yield Find(entity.key, id=name.text)

    def _by_description(self, entity: Entity, row: Description) -> Iterator[Find]:
        """Yields the readings of a row with no name: with all its modifiers, and then without them."""
        parent, phrase = row.parent, row.phrase
        noun, name = parent.noun_and_name() if parent and not row.modifiers else (None, None)
        if parent and name:  # the name may be the row's own, as in "Ada's account"
            is_personal = parent.is_possessive or name.kind == "email"
            is_bare = not noun and parent.preposition not in PARENT_PREPOSITIONS
            yield from _finds_for(entity, name) if (row.parameter.is_person if is_personal else is_bare) else ()
        scopes, words = self._scopes(entity, row), " ".join(each.word for each in phrase.words)
        where = [replace(e, field=_field(entity, _PRICES)) if e.field == "price" else e for e in row.comparisons]
        base = Find(entity.key, where=tuple(where), take="all" if phrase.having(*QUANTIFIERS) else "ask")
        for find, scope in product(self._with_modifiers(entity, row, base), scopes):
            yield self._related(replace(find, of=scope), words)
        yield from (self._related(replace(base, of=scope, take="ask"), words) for scope in scopes)
        yield Find(entity.key, take="ask")

    def _with_modifiers(self, entity: Entity, row: Description, base: Find) -> Iterator[Find]:
        """Yields the finds for modifiers such as "second cheapest open". None drops a word without a question."""
        place = next((ORDINALS.index(word) for word in row.modifiers if word in ORDINALS), None)
        sorts = {_SORTS[word] for word in row.modifiers if word in _SORTS}
        adjectives = [word for word in row.modifiers if word not in (*ORDINALS, *_SORTS, "most")]
        if len(sorts) > 1 or (self._writes and row.phrase.is_plural and (sorts or place is not None)):
            return  # "the oldest orders" does not say how many
        ordered = base
        if sorts or place is not None:
            sign, names = next(iter(sorts), _SORTS["oldest"])
            ordered = replace(base, sort=sign + _field(entity, names), skip=place or 0, take=1)
        top = replace(base, take=1) if base.take == "ask" and not (self._writes or row.phrase.is_plural) else base
        lists = [each.name for each in entity.lists if each.name]
        if adjectives:  # "the bestselling product"
            named = [name for name in lists if stems(name) == stems(" ".join(adjectives))]
            yield from (replace(top if ordered is base else ordered, relation=name) for name in named[:1])
            yield from self._qualified([ordered], entity, " ".join(adjectives))
        finds = [ordered]
        for word in adjectives:
            finds = self._qualified(finds, entity, word)
        yield from finds
        phrase = " ".join(row.modifiers)
        for name in lists if not self._writes and place is None else ():  # `latest`, of "the latest silent film"
            if stems(name) <= stems(phrase):
                find, question = replace(top, relation=name), f"Does “{phrase}” mean no more than the `{name}` list?"
                yield find if stems(phrase) <= stems(f"{name} most top") else self._guess(find, question)

    def _qualified(self, finds: list[Find], entity: Entity, word: str) -> list[Find]:
        """Returns the finds with the word as a condition or named list. A write does not choose between two fields."""
        found = [each for find in finds for each in with_qualifier(find, entity, word)]
        conditions = {each.where for each in found} - {each.where for each in finds}
        return [] if self._writes and len(conditions) > 1 else found

    def _related(self, find: Find, words: str) -> Find:
        """Returns a read's find with the relation that the words name, or with a guess at its named list."""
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
        self._guesses[find] = question
        return find

    def _scopes(self, entity: Entity, row: Description, *, is_mine: bool = True) -> list[tuple[Find, ...]]:
        """Returns the possible values of the find's `of`."""
        mine = (_ME,) if is_mine and row.phrase.having("my") else ()
        return [(*mine, each) for each in self._parents(entity, row.parent)] if row.parent else [mine]

    def _parents(self, entity: Entity, phrase: Phrase) -> list[Find]:
        """Returns a find for each related entity that the phrase may name. A read ignores a noun that fits none."""
        noun, name = phrase.noun_and_name()
        related = [*entity.parents, *(keys[0].entity for each in entity.lists for keys in each.signature.keys.values())]
        related += [*(each.other for each in foreign_keys(entity)), *self.entities.ancestors(entity.key)]
        keys = [key for key in dict.fromkeys(related) if key != entity.key]
        keys.sort(key=lambda key: bool(stems(key.partition("/")[2]) & PEOPLE) != phrase.is_personal)
        if noun:
            called = [each.key for each in self.entities.named(noun.word, entity.source)]
            called += [key for key in keys if senses(noun.word) & stems(key.partition("/")[2].rpartition("_")[2])]
            keys = called if called or self._writes else keys
        self.entities.load(keys := keys[:PARENTS_TRIED])
        finds = [each for key in keys if name for each in _finds_for(self.entities[key], name)]
        searches = [] if self._writes else [each for each in finds if each.search]  # nobody confirms a parent's top hit
        return [each for each in finds if not each.search] + searches


def _finds_for(entity: Entity, value: Token) -> Iterator[Find]:
    """Yields the finds that identify a row by a value, the most exact first."""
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
