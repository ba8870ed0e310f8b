"""Resolves a step's references against the results so far, reading each list as far as its selection needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from toolpath.query.call import is_check
from toolpath.query.columns import Row, scalars
from toolpath.query.items import Item
from toolpath.query.paths import walk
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

Parts = Sequence[str | Item]


class _Origin(NamedTuple):
    """What a reference starts from. `source` is the step with its label, and None for a known value."""

    label: str
    source: int | None
    tool: ToolSchema | None
    step: int  # the one that refers to it
    selects: bool

    def naming(self, parts: Parts) -> Naming:
        at = Reference(self.label, path_of(parts)).contract_path
        return Naming(self.tool, at, f"{self.label}.{at}".removesuffix("[]").rstrip("."))

    def is_map(self, names: Parts) -> bool:
        """A map of records counts as the list of its entries."""
        at = Reference(self.label, path_of(names)).contract_path
        return self.tool is not None and is_listed_map(at_path(self.tool.output_schema, at) or {})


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
            is_answer = tool is None and not call.label and not is_check(call)

            def values(reference: Reference) -> list[Row]:
                rows = self._values(reference, step)  # in an answer, an empty field is a null cell
                return rows if is_answer and _split(reference.parts)[1] else _present(reference, rows)

            spreader = Spreader(values, writes=writes)
            arguments = self._outputs(call.arguments, spreader) if tool is None and call.label else call.arguments
            self._calls[step] = spreader.calls(arguments, tool.parameters if tool else None)
        return self._calls[step]

    def touched(self, step: int) -> Iterator[Touched]:
        """The things that a step's keys were read from. Only a tool that reads can vouch for a name."""
        for call, argument, reference, row in self.calls(step).touched:
            for thing in self._named(reference, row, step):
                yield replace(thing, call=call, argument=argument)

    def _named(self, reference: Reference, row: Row, step: int) -> Iterator[Touched]:
        """The thing whose key a row gives, if a lookup read it. A parent's key is followed back to the parent's row."""
        origin, (head, tail) = self._origin(reference, step), _split(reference.parts)
        if origin.source is None or origin.tool is None or may_write(origin.tool):
            return
        if not (column := "".join(map(str, tail))).startswith("^"):
            naming, whole = origin.naming(head), replace(row, value=row.item)
            fields = dict(members_of(row.item))
            yield Touched(0, "", naming.entity, naming.name(whole), row.value, fields, naming.scope(whole))
        elif above := whole_reference(self._state.calls[origin.source].arguments.get(column[1:])):
            for each in self._values(above, origin.source):
                if (
                    each.item is not None
                    and str(each.value) == str(row.value)
                    and each.lineage.items() <= row.lineage.items()
                ):
                    yield from (replace(thing, is_parent=True) for thing in self._named(above, each, origin.source))
                    return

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

    def _origin(self, reference: Reference, step: int) -> _Origin:
        source = self._state.step_of(reference.label, before=step)
        tool = None if source is None else self._tools[source]
        return _Origin(reference.label, source, tool, step, any(each.is_query for each in reference.items))

    def _values(self, reference: Reference, step: int) -> list[Row]:
        origin, (head, tail) = self._origin(reference, step), _split(reference.parts)
        return self._walk(origin, self._rows(origin, head), head, tail, origin.naming(head))

    def _rows(self, origin: _Origin, parts: Parts) -> list[Row]:
        """What a path gives up to its last brackets. Every reference that shares these gets the same rows."""
        if not parts:
            return self._roots(origin)
        names, item = parts[:-1], parts[-1]
        assert isinstance(item, Item)
        if item.is_counted:
            item, lookups = replace(item, is_counted=False), self._lookups(origin, names)
            total = lookups and lookups.total(self._roots(origin), self._settled(item, origin.step))
            return [Row(total or len(self._rows(origin, (*names, item))))]
        cached = origin.label + path_of(parts), origin.source, origin.selects
        if cached not in self._selected:
            (outer, inner), naming, lists = _split(names), origin.naming(parts), None
            holders = self._rows(origin, outer)
            lookups = None if outer or item.is_itself or origin.is_map(names) else self._lookups(origin, names)
            if lookups and len(holders) == len(self._state.sent[lookups.step]):
                lists = lookups.read(holders, self._settled(item, origin.step))
            lists = self._walk(origin, holders, outer, inner, naming) if lists is None else lists
            if origin.is_map(names):
                lists = [replace(each, value=entries_of(each.value)) for each in lists]
            self._selected[cached] = self._walk(origin, lists, names, (item,), naming)
        return self._selected[cached]

    def _lookups(self, origin: _Origin, names: Parts) -> Lookups | None:
        """None unless the origin is a tool that reads."""
        if origin.source is None or origin.tool is None or may_write(origin.tool):
            return None
        send = Sender(self._router, origin.tool)
        return Lookups(self._state, origin.source, origin.tool, path_of(names).removeprefix("."), send)

    def _walk(self, origin: _Origin, rows: list[Row], done: Parts, parts: Parts, naming: Naming) -> list[Row]:
        """Follows `parts` from the rows that `done` gave."""
        later = self._tools[0 if origin.source is None else origin.source + 1 :]
        leads_to_write = any(each is not None and may_write(each) for each in later)

        def choose(item: Item, rows: list[Row], where: str) -> list[Row]:
            chooser = Chooser(self._state, naming, f"choose:{where}{item}", leads_to_write)
            return chooser.choose(self._settled(item, origin.step), rows)

        is_selected = bool(done) and isinstance(done[-1], Item) and done[-1].is_query
        return walk(rows, parts, origin.label + path_of(done), choose, is_selected=is_selected)

    def _roots(self, origin: _Origin) -> list[Row]:
        """What a label stands for. A selection looks through the results of all the calls of a repeated step."""
        state, label, source = self._state, origin.label, origin.source
        if source is None:
            known = state.memory | state.answers
            if label not in known:
                raise RunError("binding", "unknown_label", f"Nothing before this step is labelled {label}.")
            return [Row(known[label])]
        if source not in state.repeated:
            return [Row(state.results[source], arguments=state.sent[source][0])]
        if not origin.selects:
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
        if condition.operator == "in" or (reference.is_several and condition.operator in ("eq", "contains")):
            return replace(plain, operator="in", value=frozenset(map(str, values)))
        if not values and condition.operator != "ne":
            raise RunError("binding", "missing_field", f"{reference} is empty.")
        tests = tuple(replace(plain, value=value) for value in values)
        return tests[0] if len(tests) == 1 else Group("any" if condition.operator == "eq" else "all", tests)


def _split(parts: Parts) -> tuple[Parts, Parts]:
    """The parts up to the last brackets, and those after."""
    end = max((at + 1 for at, part in enumerate(parts) if isinstance(part, Item)), default=0)
    return parts[:end], parts[end:]


def _present(reference: Reference, rows: list[Row]) -> list[Row]:
    """The driver of a van that has none is nobody, and a null in place of that id could clear or widen something."""
    items = [each for each in reference.items if each.is_query]
    present: list[Any] = [each for each in rows if each.value is not None or not items]
    if rows and not present and items[-1].take != "any":
        tail = "".join(map(str, _split(reference.parts)[1])) or "value"
        raise RunError("binding", "missing_field", f"What was found has no {tail} to pass on.")
    return present
