"""Resolves a step's references against the results so far, reading each list as far as its selection needs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolpath.query.columns import Row, scalars
from toolpath.query.items import Item
from toolpath.query.paths import Choose, is_several, walk
from toolpath.query.predicates import Condition, Group, Predicate, mapped
from toolpath.query.references import Reference, path_of, whole_reference
from toolpath.running.approval import Touched, may_write
from toolpath.running.choosing import Chooser
from toolpath.running.events import RunState
from toolpath.running.executor import Router
from toolpath.running.lookups import Lookups
from toolpath.running.naming import Naming
from toolpath.running.sending import Sender
from toolpath.running.spreading import Calls, Spreader
from toolpath_cypher.errors import RunError
from toolpath_ingest.jsonschema.maps import entries_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.schema import at_path, is_listed_map

Parts = tuple[str | Item, ...]


class ArgumentResolver:
    def __init__(self, state: RunState, tools: list[ToolSchema | None], router: Router) -> None:
        self._state = state
        self._tools = tools
        self._router = router
        self._calls: dict[int, Calls] = {}
        self._selected: dict[tuple[str, int | None, bool], list[Row]] = {}

    def calls(self, step: int) -> Calls:
        """A step's calls: one, or one for each row where several feed a parameter that takes a single value."""
        if step not in self._calls:
            tool, call = self._tools[step], self._state.calls[step]
            writes = bool(tool and may_write(tool))
            spreader = Spreader(lambda reference: _present(reference, self._values(reference, step)), writes=writes)
            arguments = self._outputs(call.arguments, spreader) if tool is None and call.label else call.arguments
            self._calls[step] = spreader.calls(arguments, tool.parameters if tool else None)
        return self._calls[step]

    def touched(self, step: int) -> Iterator[Touched]:
        """The things that a step's keys were read from. Only a tool that reads can vouch for a name."""
        for call, argument, reference, row in self.calls(step).touched:
            source = self._state.step_of(reference.label, before=step)
            tool, (head, tail) = None if source is None else self._tools[source], _split(reference)
            if tool and not may_write(tool) and not "".join(map(str, tail)).startswith("^"):
                naming = _naming(tool, reference.label, head)
                name = naming.name(replace(row, value=row.item))
                yield Touched(call, argument, naming.entity, name, row.value, dict(members_of(row.item)))

    def _outputs(self, outputs: Json, spreader: Spreader) -> Json:
        """A saved plan's outputs are gathered when its work is done, and one that is missing does not undo that."""
        present = dict(outputs)
        for name, value in outputs.items():
            try:
                spreader.calls({name: value}, None)
            except RunError as error:
                if error.code not in ("missing_field", "empty_list", "no_such_item", "not_a_list"):
                    raise
                present[name] = None
                self._state.note(f"The output {name} is null: {error}")
        return present

    def _values(self, reference: Reference, step: int) -> list[Row]:
        source, (head, tail) = self._state.step_of(reference.label, before=step), _split(reference)
        selects = any(isinstance(part, Item) and part.is_query for part in head)
        rows = self._rows(reference.label, head, source, step, selects)
        choose = self._choosing(reference.label, head, source, step)
        is_selected = bool(head) and isinstance(head[-1], Item) and head[-1].is_query
        return walk(rows, tail, reference.label + path_of(head), choose, is_selected=is_selected)

    def _rows(self, label: str, parts: Parts, source: int | None, step: int, selects: bool) -> list[Row]:
        """What a path gives up to its last brackets. Every reference that shares these gets the same rows."""
        if not parts:
            return self._roots(label, source, selects)
        if isinstance(last := parts[-1], Item) and last.counts:
            return [Row(self._count(label, parts[:-1], replace(last, counts=""), source, step, last.counts == "total"))]
        cached = label + path_of(parts), source, selects
        if cached not in self._selected:
            *names, item = parts
            assert isinstance(item, Item)
            outer, inner = _split(Reference(label, path_of(names)))
            holders = self._rows(label, outer, source, step, selects)
            choose = self._choosing(label, parts, source, step)
            if outer or (lists := self._scanned(holders, inner, item, source, step)) is None:
                is_selected = bool(outer) and isinstance(outer[-1], Item) and outer[-1].is_query
                lists = walk(holders, inner, label + path_of(outer), choose, is_selected=is_selected)
            self._selected[cached] = walk(
                self._opened(lists, label, names, source), [item], label + path_of(names), choose
            )
        return self._selected[cached]

    def _count(self, label: str, names: Parts, item: Item, source: int | None, step: int, may_ask: bool) -> int:
        if may_ask and source is not None and (tool := self._tools[source]):
            lookups = Lookups(self._state, source, tool, path_of(names).removeprefix("."), Sender(self._router, tool))
            if total := lookups.total(self._roots(label, source, selects=True), self._settled(item, step)):
                return total
        return len(self._rows(label, (*names, item), source, step, selects=True))

    def _scanned(self, roots: list[Row], names: Parts, item: Item, source: int | None, step: int) -> list[Row] | None:
        """Each call's whole list, or None if the path leads to no list of a tool that reads."""
        tool = None if source is None else self._tools[source]
        if (
            source is None
            or tool is None
            or may_write(tool)
            or item.is_itself
            or len(roots) != len(self._state.sent[source])
        ):
            return None
        at = path_of(names).removeprefix(".")
        if _is_map(tool, at):
            return None
        lookups = Lookups(self._state, source, tool, at, Sender(self._router, tool))
        return lookups.read(roots, self._settled(item, step))

    def _opened(self, lists: list[Row], label: str, names: list[str | Item], source: int | None) -> list[Row]:
        """A map of records counts as the list of its entries."""
        tool = None if source is None else self._tools[source]
        is_map = tool is not None and _is_map(tool, Reference(label, path_of(names)).contract_path)
        return [replace(each, value=entries_of(each.value)) for each in lists] if is_map else lists

    def _choosing(self, label: str, parts: Parts, source: int | None, step: int) -> Choose:
        later = self._tools[0 if source is None else source + 1 :]
        leads_to_write = any(each is not None and may_write(each) for each in later)
        naming = _naming(None if source is None else self._tools[source], label, parts)

        def choose(item: Item, rows: list[Row], where: str) -> list[Row]:
            chooser = Chooser(self._state, naming, f"choose:{where}{item}", leads_to_write)
            return chooser.choose(self._settled(item, step), rows)

        return choose

    def _roots(self, label: str, source: int | None, selects: bool) -> list[Row]:
        """What a label stands for. A selection looks through the results of all the calls of a repeated step."""
        state = self._state
        if source is None:
            known = state.memory | state.answers
            if label not in known:
                raise RunError("binding", "unknown_label", f"Nothing before this step is labelled {label}.")
            return [Row(known[label])]
        if source not in state.repeated:
            return [Row(state.results[source], arguments=state.sent[source][0])]
        if not selects:
            return [Row(state.results[source])]
        calls = zip(state.results[source], self.calls(source).lineages, state.sent[source], strict=True)
        return [
            Row(result, lineage | {f"call {source}": at}, None, sent)
            for at, (result, lineage, sent) in enumerate(calls)
        ]

    def _settled(self, item: Item, step: int) -> Item:
        """The item with values in place of the references that its conditions compare with."""
        return replace(item, conditions=mapped(item.conditions, lambda each: self._with_values(each, step)))

    def _with_values(self, condition: Condition, step: int) -> Predicate:
        """To equal several things is to be any of them, and to differ from them is to be none."""
        if condition.tally and (counted := whole_reference(f"${condition.tally}$")):
            keys = scalars([each.value for each in self._values(counted, step)])
            condition = replace(condition, tally=Counter(str(key) for key in keys if key is not None))
        reference = whole_reference(f"${condition.value}$") if condition.refers else None
        if reference is None:
            return condition
        values = [each for each in scalars([row.value for row in self._values(reference, step)]) if each is not None]
        plain = replace(condition, refers=False)
        if condition.operator == "in" or (is_several(reference) and condition.operator in ("eq", "contains")):
            return replace(plain, operator="in", value=frozenset(map(str, values)))
        if not values and condition.operator != "ne":
            raise RunError("binding", "missing_field", f"{reference} is empty.")
        tests = tuple(replace(plain, value=value) for value in values)
        return tests[0] if len(tests) == 1 else Group("any" if condition.operator == "eq" else "all", tests)


def _split(reference: Reference) -> tuple[Parts, Parts]:
    """Its parts up to its last brackets, and those after."""
    parts = tuple(reference.parts)
    end = max((at + 1 for at, part in enumerate(parts) if isinstance(part, Item)), default=0)
    return parts[:end], parts[end:]


def _naming(tool: ToolSchema | None, label: str, parts: Parts) -> Naming:
    at = Reference(label, path_of(parts)).contract_path
    return Naming(tool, at, f"{label}.{at}".removesuffix("[]").rstrip("."))


def _is_map(tool: ToolSchema, at: str) -> bool:
    return is_listed_map(at_path(tool.output_schema or {}, at) or {})


def _present(reference: Reference, rows: list[Row]) -> list[Row]:
    """The driver of a van that has none is nobody, and a null in place of that id could clear or widen something."""
    items = [part for part in reference.parts if isinstance(part, Item) and part.is_query]
    present: list[Any] = [each for each in rows if each.value is not None or not items]
    if rows and not present and items[-1].take != "any":
        tail = "".join(map(str, _split(reference)[1])) or "value"
        raise RunError("binding", "missing_field", f"What was found has no {tail} to pass on.")
    return present
