"""Finds the references that no earlier write of a plan is expected to change, so that they can fail before any write.

The runner only tries them early, and resolves them again in their turn. A write's unforeseen effect can therefore
cause a needless refusal, but never a write from stale rows.
"""

from toolpath.query.call import Call
from toolpath.query.columns import split_key
from toolpath.query.references import Reference, outer_references, strings_in, substitute
from toolpath.running.approval import keys_in, may_write
from toolpath.running.events import RunState
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import folded


class Prechecks:
    """Decides which of a plan's references can be tried before `first`, the step of its first write."""

    def __init__(self, state: RunState, tools: list[ToolSchema | None], first: int) -> None:
        self._state, self._tools, self._first = state, tools, first

    def references(self, step: int) -> list[Reference]:
        """Returns the selections in a step's arguments that can be tried before the first write."""
        references = outer_references(self._state.calls[step].arguments)
        return [each for each in references if each.selects and self._is_independent(each, step)]

    def _is_independent(self, reference: Reference, step: int) -> bool:
        if not all(self._is_independent(each, step) for each in reference.inner):
            return False
        source = self._state.step_of(reference.label, before=step)
        if source is None or source < self._first:
            return True
        if (lookup := self._tools[source]) is None or may_write(lookup) or lookup.metadata.facts.after:
            return False
        if any(self._may_change(at, lookup, reference) for at in range(self._first, source)):
            return False
        return all(self._is_independent(each, source) for each in outer_references(self._state.calls[source].arguments))

    def _may_change(self, step: int, lookup: ToolSchema, reference: Reference) -> bool:
        """Returns whether a step may change which rows a reference selects from a lookup."""
        tool, call = self._tools[step], self._state.calls[step]
        if tool is None or not may_write(tool):
            return False
        names = [folded(item.value) for item in reference.items if item.key is not None]
        texts = (folded(substitute(text, lambda _: "")) for _, text in strings_in(call.arguments))
        if any(name in text or text in name for text in texts if text for name in names):
            return True  # it may create or rename the row
        if tool.source != lookup.source:
            return False
        keyed = {split_key(key)[0] for each in tool.metadata.facts.parameters.values() for key in each.is_ or ()}
        if not (keyed or tool.metadata.entities) or not lookup.metadata.entities:
            return True  # the map does not say what it touches, and it may be a login
        written, listed = {tool.metadata.ai_metadata.resource, *tool.metadata.entities}, lookup.metadata.entities
        parents = {parent for each in listed.values() for parent in each.within or ()}
        has_predicate = any(item.conditions or item.sort for item in reference.items)
        is_by_name = bool(names) or all(item.take == "any" or item.is_itself for item in reference.items)
        if has_predicate or not is_by_name or any(each.as_ for each in lookup.metadata.facts.returns or ()):
            related = {split_key(each.field)[0] for each in lookup.metadata.api_contract.produces if each.field}
            return bool((written | keyed) & listed.keys() or written & related or written & parents)
        if not written & (listed.keys() | parents):
            return False
        if subjects := self._names_selected(step, lookup):  # a row with another name cannot become this one
            return tool.metadata.ai_metadata.action == "create" or not subjects.isdisjoint(names)
        return not (tool.metadata.ai_metadata.action == "delete" or (names and _is_plain_edit(tool, call)))

    def _names_selected(self, step: int, lookup: ToolSchema) -> set[str]:
        """Returns the names by which a step selects its own rows from the same list."""
        names = set()
        for reference in outer_references(self._state.calls[step].arguments):
            source = self._state.step_of(reference.label, before=step)
            if source is not None and self._state.calls[source].name == lookup.name:
                names |= {folded(item.value) for item in reference.items if item.key is not None}
        return names


def _is_plain_edit(tool: ToolSchema, call: Call) -> bool:
    """Returns whether a write only sets fields of one row. A move has a second key, and a restore has no field."""
    keys = len(keys_in(tool, call.arguments))
    in_path = sum(each.location == "path" for each in tool.metadata.api_contract.consumes)
    return tool.metadata.ai_metadata.action == "update" and keys <= max(in_path, 1) and len(call.arguments) > keys
