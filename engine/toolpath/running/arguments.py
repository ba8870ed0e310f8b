"""Resolves a step's references against the results so far, reading each list as far as its selection needs.

Each step's calls, replies and selections are computed once, by whichever thread needs them first. So reading ahead is
only resolving later references early, in threads of their own.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from toolpath.query.call import is_check
from toolpath.query.columns import Row, Rows, kinds, scalars, split_key
from toolpath.query.embedded import refuse_truncated
from toolpath.query.items import Item
from toolpath.query.paths import walk
from toolpath.query.predicates import Condition, Group, Predicate, join_key, mapped
from toolpath.query.references import Reference, outer_references, path_of, references_in, whole_reference
from toolpath.running.approval import AffectedRow, keys_in, may_write, quoted
from toolpath.running.choosing import Chooser
from toolpath.running.events import RunState
from toolpath.running.executor import Dispatcher
from toolpath.running.lookups import Lookups
from toolpath.running.naming import RowNames
from toolpath.running.scans import first_reply
from toolpath.running.sending import Memo, Sender
from toolpath.running.spreading import Calls, Spreader
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import members_of, values_at

Parts = Sequence[str | Item]

_REFERENCES_AT_ONCE = 32  # each source's own limit bounds their requests


class _Origin(NamedTuple):
    """Where a reference starts. `source` is the step with its label, or None for memory or an answer."""

    label: str
    source: int | None
    tool: ToolSchema | None
    step: int  # the one that refers to it
    selects: bool

    def naming(self, parts: Parts) -> RowNames:
        at = Reference(self.label, path_of(parts)).contract_path
        return RowNames(self.tool, at, f"{self.label}.{at}".removesuffix("[]").rstrip("."))


class ArgumentResolver:
    def __init__(self, state: RunState, tools: list[ToolSchema | None], dispatcher: Dispatcher) -> None:
        self._state = state
        self._tools = tools
        self._send = Sender(dispatcher)
        self._once = Memo()
        self._ahead = ThreadPoolExecutor(_REFERENCES_AT_ONCE, "toolpath-ahead")
        self._looked_until = 0
        self._scanning = [threading.Lock() for _ in tools]  # two selections from one list share its pages

    def close(self) -> None:
        """Stops reading ahead. What was read for unfinished steps stays in the state, for a resumed run."""
        self._send.is_stopped = True
        self._ahead.shutdown(cancel_futures=True)
        self._state.ahead = {step: kept for step, kept in self._state.ahead.items() if step >= len(self._state.sent)}

    def read_ahead(self, step: int) -> None:
        """Starts the lookups from this step on side by side, unless each needs the one before it.

        They end at the first step that is no lookup, so nothing overtakes a write, a check or a login.
        """
        if step < self._looked_until or len(self._tools) - step < 3:
            return
        used_by = [references_in(call.arguments) for call in self._state.calls]
        needs = [[(each, self._origin(each, at)) for each in own] for at, own in enumerate(used_by)]
        sources = [{origin.source for _, origin in each} for each in needs]
        used = set[int | None]().union(*sources)
        lookups = list(takewhile(lambda at: at in used and self._is_lookup(at), range(step, len(needs))))
        self._looked_until = step + len(lookups)
        due = [each for own in needs[step : self._looked_until + 1] for each in own]
        reads = [origin.tool for _, origin in due if origin.tool and not may_write(origin.tool)]
        if any(at - 1 not in sources[at] for at in lookups[1:]) and all(self._send.width(each) > 1 for each in reads):
            for reference, origin in due:  # an error is raised again when the run comes to its step
                self._ahead.submit(copy_context().run, self._values, reference, origin.step)

    def _is_lookup(self, step: int) -> bool:
        """Returns whether a step may run early. A read with no arguments and no list may set a session cookie."""
        if (tool := self._tools[step]) is None or self._send.width(tool) == 1 or tool.metadata.facts.after:
            return False
        return any("[]" in each.at or self._state.calls[step].arguments for each in tool.metadata.facts.returns or ())

    def calls(self, step: int) -> Calls:
        """Returns a step's calls: one, or one for each row if several rows feed a single-valued parameter."""
        tool, call = self._tools[step], self._state.calls[step]
        is_answer = tool is None and not call.label and not is_check(call)

        def values(reference: Reference) -> Rows:
            rows = self._values(reference, step)  # in an answer, an empty field is a null cell
            return rows if is_answer and _split(reference.parts)[1] else _present(reference, rows)

        def spread() -> Calls:
            spreader = Spreader(values, tool)
            arguments = self._outputs(call.arguments, spreader) if tool is None and call.label else call.arguments
            return spreader.calls(arguments)

        return self._once(("calls", step), spread)

    def check(self, step: int, references: list[Reference]) -> None:
        """Raises what resolving these references of a step would, unless a lookup fails: a write may yet sign it in."""
        try:
            if references and references == [*outer_references(self._state.calls[step].arguments)]:
                self.calls(step)
            for reference in references if self._tools[step] else ():
                _present(reference, self._values(reference, step))
        except RunError as error:
            if error.stage == "binding" or error.code == "not_found":
                raise

    def replies(self, step: int, tool: ToolSchema) -> Iterator[tuple[Any, float]]:
        """Yields each call's result and its seconds. A write is made only when its result is requested."""
        state, sent = self._state, self.calls(step).arguments
        if (kept := state.ahead.get(step)) and kept["sent"] == sent:
            return zip(kept["results"], kept["seconds"], strict=True)

        def make(number: int) -> tuple[Any, float]:
            start, arguments = time.perf_counter(), sent[number]
            try:
                result = self._send(tool, arguments, f"{state.id}-{step}-{number}")
            except RunError as error:
                result = _after_failure(error, tool, arguments, is_repeated=self.calls(step).is_repeated)
            return first_reply(state, step, arguments, result), round(time.perf_counter() - start, 4)

        self._once(("requests", step), partial(state.expect_requests, tool.name, len(sent), makes_them=True))
        return self._send.map(tool, lambda at: self._once(("reply", step, at), partial(make, at)), range(len(sent)))

    def touched(self, step: int) -> Iterator[AffectedRow]:
        """Yields the rows that a step's keys were read from."""
        found, tool = self.calls(step).touched, self._tools[step]
        uses = Counter((call, id(row.item)) for call, _, _, row in found)
        for call, argument, reference, row in found:
            if affected := self._affected(reference, row, step, is_alone=uses[call, id(row.item)] == 1):
                facts = tool.metadata.facts.parameters.get(argument) if tool else None
                takes = [split_key(key)[0] for key in (facts and facts.is_) or ()]
                if takes and affected.entity not in takes and not affected.has_own_key:  # a foreign key of that row
                    affected = AffectedRow(takes[0] if len(takes) == 1 else "", row.value, is_parent=affected.is_parent)
                yield replace(affected, call=call, argument=argument)

    def _affected(self, reference: Reference, row: Row, step: int, *, is_alone: bool = True) -> AffectedRow | None:
        """Returns the row that a key identifies, if a lookup read the key. Only a lookup can vouch for a name."""
        origin, (head, column) = self._origin(reference, step), _split(reference.parts)
        if origin.source is None or origin.tool is None or may_write(origin.tool):
            return None
        naming = origin.naming(head)
        if target := naming.target(column):  # beside its own row's key, a foreign key only gives the scope
            return AffectedRow(target, row.value, is_parent=not is_alone)
        if not column.startswith("^"):
            whole, fields = replace(row, value=row.item), dict(members_of(row.item))
            affected = AffectedRow(naming.entity, row.value, naming.name(whole), fields, naming.scope(whole))
            return replace(affected, has_own_key=naming.is_key(column))
        if above := whole_reference(self._state.calls[origin.source].arguments.get(column[1:])):
            parents = self._values(above, origin.source)
            for each in parents.where(str(key) == str(row.value) for key in parents.values):
                if each.item is not None and each.lineage.items() <= row.lineage.items():
                    parent = self._affected(above, each, origin.source)
                    return parent and replace(parent, is_parent=True)
        return None

    def _outputs(self, outputs: Json, spreader: Spreader) -> Json:
        """Returns a saved plan's outputs. A missing one is null, since the plan's writes are already made."""
        present = dict(outputs)
        for name, value in outputs.items():
            try:
                spreader.calls({name: value})
            except RunError as error:
                if error.code not in ("missing_field", "empty_list", "no_such_item", "not_a_list"):
                    raise
                present[name] = None
                self._state.note(f"The output {name} is null: {error}")
        return present

    def _origin(self, reference: Reference, step: int) -> _Origin:
        source = self._state.step_of(reference.label, before=step)
        tool = None if source is None else self._tools[source]
        return _Origin(reference.label, source, tool, step, reference.selects)

    def _values(self, reference: Reference, step: int) -> Rows:
        origin, (head, column) = self._origin(reference, step), _split(reference.parts)
        rows, naming = self._rows(origin, head), origin.naming(head)
        if origin.selects:
            refuse_truncated(rows, column, naming.where)
        return self._walk(origin, rows, head, column, naming)

    def _rows(self, origin: _Origin, parts: Parts) -> Rows:
        """Returns the rows at a path that ends in brackets. References with the same prefix share them."""
        key = "rows", origin.label + path_of(parts), origin.source, origin.selects
        return self._once(key, lambda: self._selected(origin, parts) if parts else self._roots(origin))

    def _selected(self, origin: _Origin, parts: Parts) -> Rows:
        names, item = parts[:-1], parts[-1]
        assert isinstance(item, Item)
        lookups, lists = self._lookups(origin, names), None
        if item.is_counted:
            item = replace(item, is_counted=False)
            total = lookups and lookups.total(self._rows(origin, ()), self._resolved(item, origin.step))
            return Rows.of([total or len(self._rows(origin, (*names, item)))])
        (outer, column), naming = _split(names), origin.naming(parts)
        holders = self._rows(origin, _with_scan_options(outer, item))
        if outer and (item.index is None or item.index < 0):
            refuse_truncated(holders, column, naming.where)
        if lookups and not (outer or item.is_itself) and len(holders) == len(self._outcome(lookups.step)[0]):
            resolved = self._resolved(item, origin.step)
            with self._scanning[lookups.step]:
                lists = lookups.read(holders, resolved)
        if lists is None and (item.walk or item.parts):
            raise RunError("binding", "not_a_list", f"`walk` and `with` need a lookup's list, unlike {naming.where}.")
        lists = self._walk(origin, holders, outer, column, naming) if lists is None else lists
        return self._walk(origin, lists, names, item, naming)

    def _lookups(self, origin: _Origin, names: Parts) -> Lookups | None:
        """Returns the origin's lists at a path, or None unless the origin is a tool that reads."""
        if origin.source is None or origin.tool is None or may_write(origin.tool):
            return None
        return Lookups(self._state, origin.source, origin.tool, path_of(names).removeprefix("."), self._send)

    def _walk(self, origin: _Origin, rows: Rows, done: Parts, part: str | Item, naming: RowNames) -> Rows:
        """Returns the values one `part` further on from the rows at the path `done`."""

        def choose(item: Item, candidates: Rows, where: str) -> Rows:
            later = self._tools[0 if origin.source is None else origin.source + 1 :]
            leads_to_write = any(each is not None and may_write(each) for each in later)
            scope = _with_keys(origin.tool, dict(rows.arguments[0])) if origin.tool and len(rows) == 1 else ""
            chooser = Chooser(self._state, naming, f"choose:{where}{item}", leads_to_write, scope)
            return chooser.choose(self._resolved(item, origin.step), candidates)

        is_selected = bool(done) and isinstance(done[-1], Item) and done[-1].is_query
        return walk(rows, [part] if part else [], origin.label + path_of(done), choose, is_selected=is_selected)

    def _roots(self, origin: _Origin) -> Rows:
        """Returns a label's result. For a selection from a repeated step, it is one row for each call."""
        if origin.source is None:
            known = self._state.memory | self._state.answers
            if origin.label not in known:
                raise RunError("binding", "unknown_label", f"Nothing before this step is labelled {origin.label}.")
            return Rows.of([known[origin.label]])
        sent, results, is_repeated = self._outcome(origin.source)
        if not is_repeated:
            return Rows.of(results, sent[0])
        if not origin.selects:
            return Rows.of([results])
        lineage = self.calls(origin.source).lineage | {f"call {origin.source}": [*range(len(sent))]}
        return replace(Rows.of(results), lineage=lineage, arguments=[*sent])

    def _outcome(self, step: int) -> tuple[list[Json], list[Any], bool]:
        """Returns a step's arguments and results, and whether it is repeated. A pending lookup is made now."""
        state, tool = self._state, self._tools[step]
        if step < len(state.sent) or tool is None or may_write(tool):
            is_repeated = step in state.repeated
            return state.sent[step], state.results[step] if is_repeated else [state.results[step]], is_repeated
        calls, replies = self.calls(step), list(self.replies(step, tool))
        results = [result for result, _ in replies]
        state.ahead[step] = {"sent": calls.arguments, "results": results, "seconds": [each for _, each in replies]}
        return calls.arguments, results, calls.is_repeated or not results

    def _resolved(self, item: Item, step: int) -> Item:
        """Returns the item with the references in its conditions resolved."""
        return replace(item, conditions=mapped(item.conditions, lambda each: self._with_values(each, step)))

    def _with_values(self, condition: Condition, step: int) -> Predicate:
        """Returns the condition with its reference resolved. With several values, `eq` is any and `ne` none."""
        if condition.tally and (counted := whole_reference(f"${condition.tally}$")):
            keys = scalars(self._values(counted, step).values)
            condition = replace(condition, tally=Counter(join_key(key) for key in keys if key is not None))
        reference = whole_reference(f"${condition.value}$") if condition.refers else None
        if reference is None:
            return condition
        values = [each for each in scalars(self._values(reference, step).values) if each is not None]
        plain = replace(condition, refers=False)
        if condition.operator == "in" or (reference.is_several and condition.operator in ("eq", "contains")):
            return replace(plain, operator="in", value=frozenset(map(join_key, values)))
        if not values and condition.operator != "ne":
            raise RunError("binding", "missing_field", f"{reference} is empty.")
        tests = tuple(replace(plain, value=value) for value in values)
        return tests[0] if len(tests) == 1 else Group("any" if condition.operator == "eq" else "all", tests)


def _after_failure(error: RunError, tool: ToolSchema, arguments: Json, *, is_repeated: bool) -> Any:
    """Returns an empty result if a listed parent's first page is past the end. Else raises the error, with hints."""
    facts = tool.metadata.facts
    if may_write(tool):
        raise error
    if is_repeated and error.status and facts.paging and error.status == facts.paging.past_end:
        return [] if any(each.at.startswith("[]") for each in facts.returns or ()) else {}
    hints = [f"It was called{keys}."] if is_repeated and (keys := _with_keys(tool, arguments)) else []
    unsent = [place for place, each in facts.parameters.items() if each.is_ and not values_at(arguments, place)]
    if unsent and error.status in (400, 404, 422) and not keys_in(tool, arguments):
        hints.append(map_advice(f"If it needs {' or '.join(unsent[:3])}, state `required: true` for that parameter."))
    if not hints:
        raise error
    raise RunError(error.stage, error.code, " ".join([f"{str(error).rstrip('.')}.", *hints]), error.status) from error


def _with_keys(tool: ToolSchema, arguments: Json) -> str:
    """Returns the keys of a call for a message, as in ` with list_id=7`, or "" if it has none."""
    keys = ", ".join(f"{name}={quoted(value)}" for name, value in keys_in(tool, arguments).items())
    return keys and f" with {keys}"


def _split(parts: Parts) -> tuple[Parts, str]:
    """Returns the parts up to the last brackets, and the column after them."""
    return (parts[:-1], parts[-1]) if parts and isinstance(parts[-1], str) else (parts, "")


def _with_scan_options(outer: Parts, item: Item) -> Parts:
    """Returns the path to rows such as `edges[].node`, with their `also` and `retry` on the list that is scanned."""
    first = next((at for at, part in enumerate(outer) if isinstance(part, Item)), None)
    if first is None or outer[first] != Item(take="any"):
        return outer
    return [*outer[:first], Item(take="any", also=item.also, retry=item.retry), *outer[first + 1 :]]


def _present(reference: Reference, rows: Rows) -> Rows:
    """Returns the found values that are not null, since a null in place of a key could clear or widen something."""
    items = [each for each in reference.items if each.is_query]
    if not items or type(None) not in kinds(rows.values):
        return rows
    present = rows.where(each is not None for each in rows.values)
    if not present and items[-1].take != "any":
        tail = _split(reference.parts)[1] or "value"
        raise RunError("binding", "missing_field", f"What was found has no {tail} to pass on.")
    return present
