"""Whether a list that claims to hold every row does: a default filter or a default parent may hide some.

Another reply's row can refute the claim, and nothing can prove it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolpath.learning.probing.api import Api
from toolpath.learning.probing.crawl import (
    Crawl,
    Record,
    Sample,
    is_flag,
    key_places,
    main_returns,
    parents_of,
    whole_list,
)
from toolpath_ingest.graph.maps.facts import entity_of, key_fields, short
from toolpath_ingest.inference.places import Argument, arguments_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts, ParameterFacts

_MAX_TRIES = 3  # values of one parameter, and parents under which they are tried
_MAX_PARENTS = 4  # that are tried in one parameter
_ENOUGH_LISTS = 2  # on which a parameter hid nothing, before it is taken for a plain filter
_MAX_LISTS = 8  # on which it is tried, where their rows are too few to tell


class _OptionalKey(NamedTuple):
    """An optional parameter that takes a key, such as `project`. Lists that share one treat it alike."""

    place: str
    key: str


def check_coverage(crawl: Crawl, api: Api) -> None:
    lists = [*crawl.lists(api)]
    for samples in lists:
        tool, returns = samples[0].tool, main_returns(samples[0].tool)
        if returns is None or returns.when or not whole_list(tool):
            continue
        # A named list, such as the trash, may hold rows that no other should. One that shares none may be of namesakes.
        held = {identity for each in samples for identity in each.ids}
        others = [
            other
            for each in lists
            if (rows := main_returns(each[0].tool)) and rows.entity == returns.entity and not rows.as_
            if each[0].tool is not tool and (not held or any(held.intersection(other.ids) for other in each))
            for other in each
        ]
        for keys in {str(each.keys): each.keys for each in samples}.values():
            own = [each for each in crawl.samples[tool.name] if each.keys == keys]
            if witness := next((other for other in others if _misses(own, other)), None):
                reason = f"It lacks rows that {witness.tool.name} returns."
                api.change_returns(tool.name, returns.at, len(witness.rows), reason, covers="some")
                break


def _misses(own: list[Sample], other: Sample) -> bool:
    """Whether a list's samples lack a row of another's, also when both are read again."""
    held = {identity for each in own for identity in each.ids}
    due = {row.identity for row in other.rows if _is_under(row, own[0])}
    if any(each.error for each in own) or due <= held:
        return False
    again = [each.again() for each in own]
    lacking = due - held - {identity for each in again for identity in each.ids}
    return not any(each.error for each in again) and bool(lacking & {*other.again().ids})


def _is_under(row: Record, sample: Sample) -> bool:
    """A key of an entity that is not the row's parent may stand for any role, as a user does."""
    parents = [*(row.facts.within or ()), *(row.facts.belongs_to or ())]
    return all(entity_of(name) in parents and str(row.key(name)) == str(key) for name, key in sample.keys.items())


def check_defaults(crawl: Crawl, api: Api) -> None:
    """A default hides rows if some value of its parameter returns one that the plain call does not."""
    doubted = {doubt.path for doubt in api.draft.merged.doubts}
    for samples in crawl.lists(api):
        tool, rows = samples[0].tool, [row for each in samples for row in each.rows]
        for argument in arguments_of(tool):
            facts = tool.metadata.facts.parameters.get(argument.place, ParameterFacts())
            path = ("tools", tool.name, "parameters", argument.place, "widest")
            is_sent = argument.is_required or facts.widest is not None or facts.value is not None
            if is_sent or facts.sorts or argument.location == "header" or (facts.op or "eq") not in ("eq", "in"):
                continue
            # Only these are stored, and the document has them all.
            choices = [True, False] if argument.type == "boolean" else argument.choices or ["all"] * (path in doubted)
            # Under a parent, a flag that filters no field may add the rows of other parents.
            may_hide = whole_list(tool) and (facts.filters or (is_flag(argument) and not key_places(tool)))
            seen = {str(value) for row in rows for value in row.values(facts.filters)} if facts.filters else {"False"}
            unseen = [each for each in choices if str(each) not in seen and (path in doubted or may_hide)][:_MAX_TRIES]
            if found := _hidden(samples, argument, unseen, is_filter=bool(facts.filters)):
                lifts = _lifting(found, argument, choices, unseen)
                api.settle(path, lifts, len(found.rows), f"Without `{argument.place}` it leaves rows out.")


def _hidden(samples: list[Sample], argument: Argument, values: list[Any], *, is_filter: bool) -> Sample | None:
    """A sample that lacks rows which one of the values returns."""
    for base in samples[: _MAX_TRIES if is_filter else 1]:
        for value in values if base.error is None or is_filter else ():
            other = base.vary({argument.place: value}, 1)
            # Where the plain list is longer than its sample, a row is missing only before one that both have.
            shared = [at for at, each in enumerate(other.ids) if each in base.ids]
            extra = {*other.ids[: None if base.error is None else max(shared, default=0)]} - {*base.ids}
            if extra and extra - {*base.again().ids}:
                return base
    return None


def _lifting(base: Sample, argument: Argument, choices: list[Any], unseen: list[Any]) -> Any:
    """One value that returns the plain rows and more, or else every value."""
    for value in dict.fromkeys([*unseen, *choices[-1:]]):
        found = {*base.vary({argument.place: value}).ids}
        if found & {*base.ids} and found - {*base.ids}:
            return [[value]] if argument.is_list else value
    return [choices] if argument.is_list else choices


def check_scopes(crawl: Crawl, api: Api) -> None:
    """A list needs an optional key if, given one, it returns rows that it otherwise lacks."""
    lists = {tool.name: tool for tool in crawl.reads(api) if whole_list(tool) and tool.name in crawl.samples}
    shown = {name: [row for each in crawl.samples[name] for row in each.rows] for name in lists}
    hiding: dict[_OptionalKey, str] = {}  # with a list that showed it
    verdicts: dict[_OptionalKey, dict[str, bool | None]] = defaultdict(dict)
    for name in sorted(lists, key=lambda name: not shown[name]):
        for scope in sorted(_scopes(api, lists[name], shown[name]), key=lambda each: each not in hiding):
            earlier = [*verdicts[scope].values()]
            if scope in hiding or (earlier.count(False) < _ENOUGH_LISTS and len(earlier) < _MAX_LISTS):
                verdicts[scope][name] = _hides_rows(crawl, lists[name], scope, shown[name])
            if verdicts[scope].get(name):
                hiding.setdefault(scope, name)
                _require(api, lists[name], scope, shown[name], f"Without `{scope.place}` it leaves rows out.")
                break
    for scope, witness in hiding.items():  # rows may yet come under other parents, and would be missed in silence
        for name in (name for name, hides in verdicts[scope].items() if hides is None):
            reason = f"It has too few rows to tell, and {witness} leaves rows out without `{scope.place}`."
            _require(api, lists[name], scope, shown[name], reason)


def _scopes(api: Api, tool: ToolSchema, rows: list[Record]) -> Iterator[_OptionalKey]:
    """One parameter for each entity to which the list may be confined, since its rows show no second one."""
    required = {*parents_of(tool)}
    above = {parent for each in required for parent in api.entities.get(each, EntityFacts()).belongs_to or ()}
    for argument in sorted(arguments_of(tool), key=lambda each: len(each.place)):
        facts = tool.metadata.facts.parameters.get(argument.place)
        if not (facts and facts.is_) or argument.is_required or facts.op not in (None, "eq", "in"):
            continue
        parent = entity_of(facts.is_[0])
        if parent in required or facts.widest is not None or facts.value is not None:
            continue
        parents = {row.parent(parent) for row in rows}
        takes_several = argument.is_list or any(each.get("items") for each in argument.schema.get("anyOf", ()))
        # One that takes several keys is mostly a filter, so the rows must point to it.
        is_likely = len(parents) <= 1 and (parents - {None} or not takes_several)
        if parent in above if key_places(tool) else is_likely:
            required.add(parent)
            yield _OptionalKey(argument.place, facts.is_[0])


def _hides_rows(crawl: Crawl, tool: ToolSchema, scope: _OptionalKey, rows: list[Record]) -> bool | None:
    """None if no other parent has rows."""
    parent, answers = entity_of(scope.key), list[Sample]()
    own = next((row.parent(parent) for row in rows), None)
    holders = [row for row in crawl.records.get(parent, ()) if own and own in map(row.value, key_fields(row.facts))]
    choices = crawl.parents_for(tool, key_places(tool) | {scope.place: [scope.key]})
    if holders and not key_places(tool):
        choices.insert(0, {scope.key: holders[0].key(scope.key)})
    for keys in [*{str(each): each for each in choices}.values()][:_MAX_PARENTS]:
        plain = crawl.fetch(tool, keys, paged=True)
        if (scoped := plain.vary({scope.place: keys[scope.key]}, 1)).rows:
            answers.append(scoped)
            totals = [each.total or 0 for each in (answers if holders and not key_places(tool) else [scoped])]
            if _lacks(plain, scoped, totals) and _lacks(plain.again(), scoped, totals):
                return True
    return False if len(answers) > 1 and not key_places(tool) else None


def _lacks(plain: Sample, scoped: Sample, totals: list[int]) -> bool:
    """A list that is longer than its sample may hold the rows further on, but not more than it says that it has."""
    if plain.error is None or (not plain.pages and plain.error.status in (400, 422)):
        return not {*scoped.ids} <= {*plain.ids}
    return plain.total is not None and plain.total < sum(totals) and {*scoped.ids}.isdisjoint(plain.ids)


def _require(api: Api, tool: ToolSchema, scope: _OptionalKey, rows: list[Record], reason: str) -> None:
    """Each tool that takes one of the list's rows and has the parameter would look under the default parent too."""
    entity, parent = whole_list(tool) or "", entity_of(scope.key)
    for name, other in api.tools.items():
        facts, taken = other.metadata.facts.parameters.get(scope.place), parents_of(other)
        if other is tool or (entity in taken and parent not in taken and facts and scope.key in (facts.is_ or ())):
            api.settle(("tools", name, "parameters", scope.place, "required"), True, len(rows), reason)
    if parent != entity and (not rows or not rows[0].parent_field(parent) or all(row.parent(parent) for row in rows)):
        api.add_parent(entity, "belongs_to", parent, len(rows), f"{tool.name} lists those of one {short(parent)}.")
