"""Which parent a thing belongs to: lists of only a default parent's rows, and keys that repeat across parents."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from toolpath.learning.probing.api import Api
from toolpath.learning.probing.crawl import Crawl, Record, Sample, key_places, whole_list
from toolpath_ingest.graph.maps.completing import key_fields, name_fields
from toolpath_ingest.graph.maps.facts import entity_of, short
from toolpath_ingest.inference.places import arguments_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts

_MAX_PARENTS = 4  # that are tried in one parameter
_ENOUGH_LISTS = 2  # on which a parameter hid nothing, before it is taken for a plain filter
_MAX_LISTS = 8  # on which it is tried, where their rows are too few to tell
_LEAST_WITNESSES = 3


class _Scope(NamedTuple):
    """An optional parameter that takes a key, such as `project`. Lists that share one treat it alike."""

    place: str
    key: str


def check_scopes(crawl: Crawl, api: Api) -> None:
    """A list needs an optional key if, given one, it returns rows that it otherwise lacks."""
    lists = {tool.name: tool for tool in crawl.reads(api) if whole_list(tool) and tool.name in crawl.samples}
    shown = {name: [row for each in crawl.samples[name] for row in each.rows] for name in lists}
    hiding: dict[_Scope, str] = {}  # with a list that showed it
    verdicts: dict[_Scope, dict[str, bool | None]] = defaultdict(dict)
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


def _parents_of(tool: ToolSchema) -> list[str]:
    return [entity_of(names[0]) for names in key_places(tool).values()]


def _scopes(api: Api, tool: ToolSchema, rows: list[Record]) -> Iterator[_Scope]:
    """One parameter for each entity to which the list may be confined, since its rows show no second one."""
    required = {*_parents_of(tool)}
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
            yield _Scope(argument.place, facts.is_[0])


def _hides_rows(crawl: Crawl, tool: ToolSchema, scope: _Scope, rows: list[Record]) -> bool | None:
    """None if no other parent has rows."""
    parent, answers = entity_of(scope.key), list[Sample]()
    own = next((row.parent(parent) for row in rows), None)
    holders = [row for row in crawl.records.get(parent, ()) if own and own in map(row.value, key_fields(row.facts))]
    choices = crawl.parents_for(tool, key_places(tool) | {scope.place: [scope.key]})
    if holders and not key_places(tool):
        choices.insert(0, {scope.key: holders[0].key(scope.key)})
    for keys in [*{str(each): each for each in choices}.values()][:_MAX_PARENTS]:
        plain = crawl.fetch(tool, keys, paged=True)
        if (scoped := crawl.vary(plain, {scope.place: keys[scope.key]}, 1)).rows:
            answers.append(scoped)
            totals = [each.total or 0 for each in (answers if holders and not key_places(tool) else [scoped])]
            # The second read shows that the row was not just created.
            if _lacks(plain, scoped, totals) and _lacks(crawl.vary(plain, {}, fresh=True), scoped, totals):
                return True
    return False if len(answers) > 1 and not key_places(tool) else None


def _lacks(plain: Sample, scoped: Sample, totals: list[int]) -> bool:
    """A list that is longer than its sample may hold the rows further on, but not more than it says that it has."""
    if plain.error is None or (not plain.pages and plain.error.status in (400, 422)):
        return not {*scoped.ids} <= {*plain.ids}
    return plain.total is not None and plain.total < sum(totals) and {*scoped.ids}.isdisjoint(plain.ids)


def _require(api: Api, tool: ToolSchema, scope: _Scope, rows: list[Record], reason: str) -> None:
    """Each tool that takes one of the list's rows and has the parameter would look under the default parent too."""
    entity, parent = whole_list(tool) or "", entity_of(scope.key)
    for name, other in api.tools.items():
        facts, taken = other.metadata.facts.parameters.get(scope.place), _parents_of(other)
        if other is tool or (entity in taken and parent not in taken and facts and scope.key in (facts.is_ or ())):
            api.settle(("tools", name, "parameters", scope.place, "required"), True, len(rows), reason)
    if parent != entity and (not rows or not rows[0].parent_field(parent) or all(row.parent(parent) for row in rows)):
        api.add_parent(entity, "belongs_to", parent, len(rows), f"{tool.name} lists those of one {short(parent)}.")


def check_parents(crawl: Crawl, api: Api) -> None:
    for entity, facts in api.entities.items():
        rows = [row for row in crawl.records.get(entity, ()) if "[]" in row.returns.at and row.is_outermost]
        if rows and not facts.within:
            _check_uniqueness(crawl, api, entity, rows)
            _check_belonging(crawl, api, entity, rows)


def _check_uniqueness(crawl: Crawl, api: Api, entity: str, rows: list[Record]) -> None:
    """Two things that share a key would count as one, and a write could reach the wrong one."""
    facts = api.entities[entity]
    keys = [each for each in facts.key or () if isinstance(each, str)]
    marks = [*keys, *name_fields(facts)]

    def clashes(key: str) -> Iterator[tuple[Record, Record]]:
        first: dict[tuple[str, str], Record] = {}
        for row in rows:
            other = first.setdefault((row.tool, str(row.value(key))), row)
            if row.value(key) is not None and any(row.value(each) != other.value(each) for each in marks):
                yield row, other

    repeated = {key: pairs for key in keys if (pairs := [*clashes(key)])}
    reason = f"Two rows have the same `{next(iter(repeated), '')}`."
    if repeated and (unique := [each for each in facts.key or () if isinstance(each, list) or each not in repeated]):
        api.settle(("entities", short(entity), "key"), unique, len(rows), reason)
        for path, names in api.facts.items():
            if path[0] == "tools" and path[-1] == "is":
                kept = [each for each in names if each not in [f"{short(entity)}.{key}" for key in repeated]]
                if kept not in ([], names):
                    api.settle(path, kept, len(rows), reason)
    # A key that is read with no parent is unique. Its row may still differ by parent, as a member's nickname does.
    elif repeated and all(len(key_places(tool)) > 1 for tool in crawl.single_reads(entity)):
        pairs = repeated[keys[0]]
        apart = [key for key in pairs[0][0].parents if all(a.parents.get(key) != b.parents.get(key) for a, b in pairs)]
        if apart:
            api.add_parent(entity, "within", entity_of(apart[-1]), len(rows), reason)


def _check_belonging(crawl: Crawl, api: Api, entity: str, rows: list[Record]) -> None:
    """Where only one kind of parent lists a thing, the rows that came by other ways show whether each has one."""
    lists = [tool for tool in crawl.reads(api) if whole_list(tool) == entity]
    parents = {(_parents_of(tool) or [entity])[-1] for tool in lists}
    if len(parents) != 1 or (parent := parents.pop()) == entity or api.entities[entity].belongs_to:
        return
    witnesses = {row.identity for row in rows if all(entity_of(key) != parent for key in row.parents)}
    link = rows[0].parent_field(parent)
    if len(witnesses) >= _LEAST_WITNESSES and not (link and rows[0].facts.fields[link].nullable):
        unfound = set(witnesses)
        for keys in crawl.parents_for(lists[0]):
            for arguments in crawl.calls(lists[0], keys, paged=True) if unfound else ():
                unfound -= {*crawl.read(lists[0], arguments, keys).ids}
        if not unfound:
            reason = f"Each of the {len(witnesses)} rows that other lists gave is under a {short(parent)}."
            api.add_parent(entity, "belongs_to", parent, len(witnesses), reason)
