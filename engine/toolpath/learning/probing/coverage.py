"""Tests the lists that claim to hold every row. A default filter or a default parent may hide some.

A row from another response can refute that claim, but nothing can prove it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.crawl import Crawl, Sample, SampledRow
from toolpath.learning.probing.tools import ProbedTool, is_flag
from toolpath_ingest.graph.maps.facts import entity_of, key_fields, short
from toolpath_ingest.graph.maps.parameters import input_at
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model.map import EntityFacts
from toolpath_ingest.text.words import canonical

_MAX_TRIES = 3  # values of one parameter, and parents under which they are tried
_MAX_PARENTS = 4  # that are tried in one parameter
_ENOUGH_LISTS = 2  # on which a parameter hid nothing, before it is taken for a plain filter
_MAX_LISTS = 8  # on which it is tried, where their rows are too few to tell


class _OptionalKey(NamedTuple):
    """An optional parameter that takes a key, such as `project`. Lists that share one treat it alike."""

    place: str
    key: str


def check_coverage(crawl: Crawl, api: ProbedSource) -> None:
    """Sets `covers: some` on each list that lacks a row which another list or its parent shows."""
    lists = [*crawl.lists(api)]
    for samples in lists:
        tool, returns = samples[0].tool, samples[0].tool.returns
        if returns.when or not tool.is_full_list:
            continue
        # A named list, such as the trash, may hold rows that no other should. One that shares none may be of namesakes.
        held = {identity for each in samples for identity in each.ids}
        others = [
            other
            for each in lists
            if each[0].tool.entity == tool.entity and not each[0].tool.returns.as_
            if each[0].tool is not tool and (not held or any(held.intersection(other.ids) for other in each))
            for other in each
        ]
        for keys in {str(each.keys): each.keys for each in samples}.values():
            own = [each for each in crawl.samples[tool.name] if each.keys == keys]
            if witness := next((other for other in others if _misses(own, other)), None):
                reason = f"It lacks rows that {witness.tool.name} returns."
                api.change_returns(tool.name, returns.at, len(witness.rows), reason, covers="some")
                break
        else:
            if field := _embedded_list_with_more(crawl, tool):
                api.change_returns(tool.name, returns.at, len(held), f"It lacks rows that {field} has.", covers="some")


def _embedded_list_with_more(crawl: Crawl, tool: ProbedTool) -> str | None:
    """Returns the parent's field, such as `task.notes[].id`, that has a key which the parent's list of them lacks."""
    parents = [row for parent in tool.parents[-1:] for row in crawl.records.get(parent, ())]
    fields = parents[0].facts.fields if parents else {}
    for field, facts in fields.items():
        name, is_list, _ = field.partition("[]")
        # Under another name, such as `pinned_notes`, it is another relation.
        is_namesake = canonical(name).removesuffix("id") == canonical(tool.returns.entity)
        if is_list and is_namesake and facts.is_ and entity_of(facts.is_[0]) == tool.entity:
            # A list hides rows by their state, so each mix of flags and enum values gets a turn.
            states = [path for path, each in fields.items() if each.type == "boolean" or each.values]
            rows = sorted((row for row in parents if row.keys_at(field)), key=lambda row: len(row.keys_at(field)))
            kinds = {str([{*row.values(path)} for path in states if path.startswith(f"{name}[]")]): row for row in rows}
            if _lacks_embedded_keys(crawl, tool, [*kinds.values(), *rows[::-1]][:_MAX_LISTS], field, facts.is_[0]):
                return f"{short(parents[0].entity)}.{field}"
    return None


def _lacks_embedded_keys(crawl: Crawl, tool: ProbedTool, parents: list[SampledRow], field: str, key: str) -> bool:
    """Returns whether the list has some of the keys that these parents embed, but not all, also when read again."""
    has_some = lacks_some = False
    for parent in parents:
        keys, wanted = parent.keys_for(tool.required_keys), parent.keys_at(field).keys()
        samples = [crawl.read(tool, each, keys) for each in tool.calls(keys, paged=True)] if keys else []
        missing = wanted - {str(row.key(key)) for each in samples for row in each.rows}
        has_some |= missing != wanted
        samples += [each.refetch() for each in samples if missing]
        missing -= {str(row.key(key)) for each in samples for row in each.rows}
        lacks_some |= bool(missing and samples) and not any(each.error for each in samples)
    return has_some and lacks_some


def _misses(own: list[Sample], other: Sample) -> bool:
    """Returns whether a list's samples lack a row of another list, also when both are read again."""
    held = {identity for each in own for identity in each.ids}
    due = {row.identity for row in other.rows if _is_under(row, own[0])}
    if any(each.error for each in own) or due <= held:
        return False
    again = [each.refetch() for each in own]
    lacking = due - held - {identity for each in again for identity in each.ids}
    return not any(each.error for each in again) and bool(lacking & {*other.refetch().ids})


def _is_under(row: SampledRow, sample: Sample) -> bool:
    """Returns whether a row is under the sample's keys. Only a parent's key counts: a user's may stand for any role."""
    parents = [*(row.facts.within or ()), *(row.facts.belongs_to or ())]
    return all(entity_of(name) in parents and str(row.key(name)) == str(key) for name, key in sample.keys.items())


def check_defaults(crawl: Crawl, api: ProbedSource) -> None:
    """Sets `widest` on each parameter for which some value returns a row that the plain call does not."""
    doubted = {doubt.path for doubt in api.draft.merged.doubts}
    for samples in crawl.lists(api):
        tool, rows = samples[0].tool, [row for each in samples for row in each.rows]
        for argument in tool.arguments:
            facts = tool.parameter(argument.place)
            path = ("tools", tool.name, "parameters", argument.place, "widest")
            is_sent = argument.is_required or facts.widest is not None or facts.value is not None
            if is_sent or facts.sorts or argument.location == "header" or (facts.op or "eq") not in ("eq", "in"):
                continue
            # Only these are stored, and the document has them all.
            choices = [True, False] if argument.type == "boolean" else argument.choices or ["all"] * (path in doubted)
            # Under a parent, a flag that filters no field may add the rows of other parents.
            may_hide = tool.is_full_list and (facts.filters or (is_flag(argument) and not tool.required_keys))
            seen = {str(value) for row in rows for value in row.values(facts.filters)} if facts.filters else {"False"}
            unseen = [each for each in choices if str(each) not in seen and (path in doubted or may_hide)][:_MAX_TRIES]
            if found := _sample_with_hidden_rows(samples, argument, unseen, is_filter=bool(facts.filters)):
                lifts = _widest_value(found, argument, choices, unseen)
                api.record(path, lifts, len(found.rows), f"Without `{argument.place}` it leaves rows out.")


def _sample_with_hidden_rows(
    samples: list[Sample], argument: Argument, values: list[Any], *, is_filter: bool
) -> Sample | None:
    """Returns a sample that lacks rows which one of the values returns."""
    for base in samples[: _MAX_TRIES if is_filter else 1]:
        for value in values if base.error is None or is_filter else ():
            other = base.vary({argument.place: value}, 1)
            # Where the plain list is longer than its sample, a row is missing only before one that both have.
            shared = [at for at, each in enumerate(other.ids) if each in base.ids]
            extra = {*other.ids[: None if base.error is None else max(shared, default=0)]} - {*base.ids}
            if extra and extra - {*base.refetch().ids}:
                return base
    return None


def _widest_value(base: Sample, argument: Argument, choices: list[Any], unseen: list[Any]) -> Any:
    """Returns one value that gives the plain call's rows and more, or else all values."""
    for value in dict.fromkeys([*unseen, *choices[-1:]]):
        found = {*base.vary({argument.place: value}).ids}
        if found & {*base.ids} and found - {*base.ids}:
            return [[value]] if argument.is_list else value
    return [choices] if argument.is_list else choices


def check_scopes(crawl: Crawl, api: ProbedSource) -> None:
    """Sets `required` on each optional key without which a list fails or leaves rows out."""
    lists = {tool.name: tool for tool in crawl.reads(api) if tool.is_full_list and tool.name in crawl.samples}
    for tool in [tool for tool in lists.values() if not crawl.answered(tool)]:
        _require_for_failing_list(crawl, api, lists.pop(tool.name))
    shown = {name: [row for each in crawl.samples[name] for row in each.rows] for name in lists}
    hiding: dict[_OptionalKey, str] = {}  # with a list that showed it
    verdicts: dict[_OptionalKey, dict[str, bool | None]] = defaultdict(dict)
    for name in sorted(lists, key=lambda name: not shown[name]):
        for scope in sorted(_optional_keys(api, lists[name], shown[name]), key=lambda each: each not in hiding):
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


def _require_for_failing_list(crawl: Crawl, api: ProbedSource, tool: ProbedTool) -> None:
    """Requires an optional key with which a list answers, if it refused the call without one.

    Of several such keys, only one that the rows hold is taken for a parent: a task has a project, but no view.
    """
    fields = api.entities.get(tool.entity, EntityFacts()).fields.values()
    held, scopes = {key for each in fields for key in each.is_ or ()}, list(_optional_keys(api, tool, []))
    for scope in sorted(scopes, key=lambda each: each.key not in held):
        for keys in crawl.parents_for(tool, tool.required_keys | {scope.place: [scope.key]})[:1]:
            plain = crawl.fetch(tool, keys, paged=True)
            is_refused = not plain.pages and plain.error and plain.error.status in (400, 404, 422)
            if is_refused and plain.vary({scope.place: keys[scope.key]}, 1).pages:
                reason = f"It fails without `{scope.place}`."
                api.record(("tools", tool.name, "parameters", scope.place, "required"), True, 0, reason)
                if scope.key in held or len(scopes) == 1:
                    api.add_parent(tool.entity, "belongs_to", entity_of(scope.key), 0, reason)
                return


def _optional_keys(api: ProbedSource, tool: ProbedTool, rows: list[SampledRow]) -> Iterator[_OptionalKey]:
    """Yields a parameter for each parent that the list may be confined to, since its rows show at most one."""
    required = {*tool.parents}
    above = {parent for each in required for parent in api.entities.get(each, EntityFacts()).belongs_to or ()}
    for argument in sorted(tool.arguments, key=lambda each: len(each.place)):
        facts = tool.parameter(argument.place)
        if not facts.is_ or argument.is_required or facts.op not in (None, "eq", "in"):
            continue
        parent = entity_of(facts.is_[0])
        if parent in required or facts.widest is not None or facts.value is not None:
            continue
        parents = {row.parent(parent) for row in rows}
        takes_several = argument.is_list or any(each.get("items") for each in argument.schema.get("anyOf", ()))
        # One that takes several keys is mostly a filter, so the rows must point to it.
        is_likely = len(parents) <= 1 and (parents - {None} or not takes_several)
        if parent in above if tool.required_keys else is_likely:
            required.add(parent)
            yield _OptionalKey(argument.place, facts.is_[0])


def _hides_rows(crawl: Crawl, tool: ProbedTool, scope: _OptionalKey, rows: list[SampledRow]) -> bool | None:
    """Returns whether the list needs the key, or None if no other parent has rows to tell by."""
    parent, answers = entity_of(scope.key), list[Sample]()
    own = next((row.parent(parent) for row in rows), None)
    holders = [row for row in crawl.records.get(parent, ()) if own and own in map(row.value, key_fields(row.facts))]
    choices = crawl.parents_for(tool, tool.required_keys | {scope.place: [scope.key]})
    if holders and not tool.required_keys:
        choices.insert(0, {scope.key: holders[0].key(scope.key)})
    for keys in [*{str(each): each for each in choices}.values()][:_MAX_PARENTS]:
        plain = crawl.fetch(tool, keys, paged=True)
        if (scoped := plain.vary({scope.place: keys[scope.key]}, 1)).rows:
            answers.append(scoped)
            totals = [each.total or 0 for each in (answers if holders and not tool.required_keys else [scoped])]
            if _lacks(plain, scoped, totals) and _lacks(plain.refetch(), scoped, totals):
                return True
    return False if len(answers) > 1 and not tool.required_keys else None


def _lacks(plain: Sample, scoped: Sample, totals: list[int]) -> bool:
    """Returns whether the plain list lacks the scoped rows. If its sample is partial, only the totals can tell."""
    if plain.error is None:
        return not {*scoped.ids} <= {*plain.ids}
    return plain.total is not None and plain.total < sum(totals) and {*scoped.ids}.isdisjoint(plain.ids)


def _require(api: ProbedSource, tool: ProbedTool, scope: _OptionalKey, rows: list[SampledRow], reason: str) -> None:
    """Requires the key of the list, and of each tool that would look for one of its rows under the default parent."""
    entity, parent = tool.entity, entity_of(scope.key)
    for name, other in api.tools.items():
        facts, taken = other.parameter(scope.place), other.parents
        is_scoped = scope.key in (facts.is_ or ()) and entity in taken and parent not in taken
        # In the body of a write, the key would move the row to that parent.
        is_set = other.schema.effect != "read" and "body" in getattr(
            input_at(other.schema, scope.place), "location", ""
        )
        if other is tool or (is_scoped and not is_set):
            api.record(("tools", name, "parameters", scope.place, "required"), True, len(rows), reason)
    if not rows or not rows[0].parent_field(parent) or all(row.parent(parent) for row in rows):
        api.add_parent(entity, "belongs_to", parent, len(rows), f"{tool.name} lists those of one {short(parent)}.")
