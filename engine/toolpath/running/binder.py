"""Resolves a step's references against the results so far."""

from dataclasses import replace
from typing import Any

from toolpath.query.items import Condition, Item
from toolpath.query.paths import Choose, is_several, resolve, walk
from toolpath.query.references import Reference, whole_reference
from toolpath.query.selecting import Found
from toolpath.running.approval import may_write
from toolpath.running.choosing import Chooser
from toolpath.running.enough import enough_for
from toolpath.running.events import RunState
from toolpath.running.lists import MAX_PAGES, Lookup, Send, read_list
from toolpath.running.spreading import Calls, Spreader
from toolpath.running.widening import read_unfiltered
from toolpath_cypher.errors import RunError
from toolpath_ingest.jsonschema.maps import entries_of, is_listed_map
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import Json, ToolSchema


class Binder:
    def __init__(self, state: RunState, tools: list[ToolSchema | None], send: Send) -> None:
        self._state = state
        self._tools = tools
        self._send = send
        self._calls: dict[int, Calls] = {}
        self._found: dict[tuple[Reference, int | None], list[Found]] = {}

    def calls(self, step: int) -> Calls:
        """A step's calls: one, or one for each item where several feed a parameter that takes a single value."""
        if step not in self._calls:
            tool = self._tools[step]
            spreader = Spreader(lambda reference: self._values(reference, step))
            call = self._state.calls[step]
            arguments = self._present(call.arguments, spreader) if tool is None and call.label else call.arguments
            self._calls[step] = spreader.calls(arguments, tool.parameters if tool else None)
        return self._calls[step]

    def _present(self, outputs: Json, spreader: Spreader) -> Json:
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

    def _values(self, reference: Reference, step: int) -> list[Found]:
        source = self._state.step_of(reference.label, before=step)
        if (reference, source) not in self._found:
            self._found[reference, source] = _without_nothing(reference, self._walk(reference, source, step))
        return self._found[reference, source]

    def _walk(self, reference: Reference, source: int | None, step: int) -> list[Found]:
        tool = None if source is None else self._tools[source]
        later = self._tools[0 if source is None else source + 1 :]
        chooser = Chooser(
            self._state,
            leads_to_write=any(each is not None and may_write(each) for each in later),
            is_ranked=tool is not None and tool.metadata.ai_metadata.action == "search",
        )
        parts, roots = reference.parts, self._roots(reference, source)
        first = next((at for at, part in enumerate(parts) if isinstance(part, Item)), None)
        if source is None or tool is None or first is None:
            return walk(roots, parts, reference.label, self._choosing(chooser, step))

        head = Reference(reference.label, "".join(f".{part}" for part in parts[:first]))
        item, sent = parts[first], self._state.sent[source]
        assert isinstance(item, Item)
        if is_listed_map(at_path(tool.output_schema or {}, head.contract_path) or {}):
            roots = walk(roots, parts[:first], reference.label, self._choosing(chooser, step))
            lists = [entries_of(each.value) for each in roots]
        elif may_write(tool) or len(roots) != len(sent):
            return walk(roots, parts, reference.label, self._choosing(chooser, step))
        else:
            lookups = [Lookup(source, call, tool, sent[call], root.value, head) for call, root in enumerate(roots)]
            lists, chooser = self._lists(lookups, self._settled(item, step), chooser)
        holders = [replace(root, value=members) for root, members in zip(roots, lists, strict=True)]
        return walk(holders, parts[first:], head.label + head.path, self._choosing(chooser, step))

    def _choosing(self, chooser: Chooser, step: int) -> Choose:
        def choose(item: Item, found: list[Found], where: str) -> list[Found]:
            return chooser.choose(self._settled(item, step), found, where, f"choose:{where}{item}")

        return choose

    def _lists(self, lookups: list[Lookup], item: Item, chooser: Chooser) -> tuple[list[Any], Chooser]:
        """Each call's list, and who chooses from them. A search without its text ranks nothing."""
        lists = [self._members(lookup, item, chooser) for lookup in lookups]
        if not all(isinstance(each, list) for each in lists):
            return lists, chooser
        found = [Found(member, {}) for members in lists for member in members]
        if chooser.has_answer(item, found, lookups[0].path.label + lookups[0].path.path):
            return lists, chooser
        wider = [read_unfiltered(self._state, lookup, item, self._send) for lookup in lookups]
        if not any(wider):
            return lists, chooser
        return [each or [] for each in wider], replace(chooser, is_ranked=False)

    def _roots(self, reference: Reference, source: int | None) -> list[Found]:
        """What a label stands for. A selection looks through the results of all the calls of a repeated step."""
        state = self._state
        if source is None:
            known = state.memory | state.answers
            if reference.label not in known:
                raise RunError("binding", "unknown_label", f"Nothing before this step is labelled {reference.label}.")
            return [Found(known[reference.label], {})]
        selects = any(isinstance(part, Item) and part.is_query for part in reference.parts)
        if source in state.repeated and selects:
            pairs = zip(state.results[source], self.calls(source).lineages, strict=True)
            return [Found(result, lineage | {f"call {source}": at}) for at, (result, lineage) in enumerate(pairs)]
        return [Found(state.results[source], {})]

    def _settled(self, item: Item, step: int) -> Item:
        """The item with a value in place of each reference that its conditions compare with."""
        conditions = [each for condition in item.conditions for each in self._with_values(condition, step)]
        return replace(item, conditions=tuple(conditions))

    def _with_values(self, condition: Condition, step: int) -> list[Condition]:
        """To equal several things is to be any of them, and to differ from them is to be none."""
        reference = whole_reference(f"${condition.value}$") if condition.refers else None
        if reference is None:
            return [condition]
        values = [each.value for each in self._values(reference, step)]
        if None in values:
            raise RunError("binding", "missing_field", f"{reference} is empty.")
        if condition.operator == "in" or (is_several(reference) and condition.operator in ("eq", "contains")):
            return [replace(condition, operator="in", value=values, refers=False)]
        return [replace(condition, value=value, refers=False) for value in values]

    def _members(self, lookup: Lookup, item: Item, chooser: Chooser) -> Any:
        """A list, with as many further pages as the item needs."""
        first_page = resolve(lookup.path, lookup.result)
        if not isinstance(first_page, list):
            return first_page
        is_lenient = chooser.is_ranked and not chooser.leads_to_write and item == Item(key=item.key, value=item.value)
        members, ending = read_list(self._state, lookup, self._send, enough_for(item, is_lenient=is_lenient))
        if ending in ("limit", "stuck"):
            where = f"{lookup.path.label}{lookup.path.path} ({lookup.tool.name})"
            why = f"more than the limit of {MAX_PAGES} pages" if ending == "limit" else "pages that cannot be reached"
            if not is_lenient and item != Item():
                raise RunError("binding", "too_many_pages", f"{where} has {why}. Narrow the lookup.")
            self._state.note(f"{where} has {why}, so only its first {len(members)} items were read.")
        return members


def _without_nothing(reference: Reference, found: list[Found]) -> list[Found]:
    """The driver of a van that has none is nobody, and a null in place of that id could clear or widen something."""
    if not any(isinstance(part, Item) and part.is_query for part in reference.parts):
        return found
    present = [each for each in found if each.value is not None]
    if found and not present:
        raise RunError("binding", "missing_field", f"{reference} is empty.")
    return present
