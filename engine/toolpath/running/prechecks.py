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
from toolpath_ingest.text.secrets import names_a_secret
from toolpath_ingest.text.words import canonical, folded


class Prechecks:
    """Decides which of a plan's references can be tried before `first`, the step of its first write."""

    def __init__(self, state: RunState, tools: list[ToolSchema | None], first: int) -> None:
        self._state, self._tools, self._first = state, tools, first

    def references(self, step: int) -> list[Reference]:
        """Returns the selections in a step's arguments that can be tried before the first write."""
        references = outer_references(self._state.calls[step].arguments)
        return [each for each in references if each.selects and self._is_independent(each, step)]

    def _is_independent(self, reference: Reference, step: int, *, in_predicate: bool = False) -> bool:
        """Returns whether no write before a step may change a reference, or the lookups that it depends on."""
        if not all(self._is_independent(each, step, in_predicate=True) for each in reference.inner):
            return False
        source = self._state.step_of(reference.label, before=step)
        if source is None or source < self._first:
            return True
        if (lookup := self._tools[source]) is None or may_write(lookup) or lookup.metadata.facts.after:
            return False
        if any(self._may_change(at, lookup, reference, in_predicate) for at in range(self._first, source)):
            return False
        parents = outer_references(self._state.calls[source].arguments)
        return all(self._is_independent(each, source, in_predicate=in_predicate) for each in parents)

    def _may_change(self, step: int, lookup: ToolSchema, reference: Reference, in_predicate: bool) -> bool:
        """Returns whether a step may change which rows a reference selects from a lookup."""
        tool, call = self._tools[step], self._state.calls[step]
        if tool is None or not may_write(tool):
            return False
        names, subjects = _names(reference), set[str]()
        texts = {folded(substitute(text, lambda _: "")) for _, text in strings_in(call.arguments)}
        for each in outer_references(call.arguments):
            source = self._state.step_of(each.label, before=step)
            is_same_list = source is not None and self._state.calls[source].name == lookup.name
            (subjects if is_same_list else texts).update(_names(each))
        if any(name in text or text in name for text in texts if text for name in names):
            return True  # it may create or rename the row
        if tool.source != lookup.source:
            return False
        written, listed = {tool.metadata.ai_metadata.resource, *tool.metadata.entities}, lookup.metadata.entities
        keyed = {split_key(key)[0] for each in tool.metadata.facts.parameters.values() for key in each.is_ or ()}
        if not (listed and (keyed or tool.metadata.entities) and _keeps_to_its_entity(tool)):
            return True
        parents = {parent for each in listed.values() for parent in each.within or ()}
        if in_predicate or not _is_by_name(reference, lookup):
            related = {split_key(each.field)[0] for each in lookup.metadata.api_contract.produces if each.field}
            return bool((written | keyed) & listed.keys() or written & (related | parents))
        if not written & (listed.keys() | parents):
            return False
        if subjects:  # a row with another name cannot become this one
            return tool.metadata.ai_metadata.action == "create" or not subjects.isdisjoint(names)
        return not (tool.metadata.ai_metadata.action == "delete" or (names and _is_plain_edit(tool, call)))


def _names(reference: Reference) -> set[str]:
    return {folded(item.value) for item in reference.items if item.key is not None}


def _is_by_name(reference: Reference, lookup: ToolSchema) -> bool:
    """Returns whether a reference needs only a row's name or key, or every parent: no predicate, sort or relation."""
    items, is_relation = reference.items, any(each.as_ for each in lookup.metadata.facts.returns or ())
    if is_relation or any(item.conditions or item.sort for item in items):
        return False
    return bool(_names(reference)) or all(item.take == "any" or item.is_itself for item in items)


def _keeps_to_its_entity(tool: ToolSchema) -> bool:
    """Returns whether a write is a plain create, update or delete. A purchase or a login may change any list."""
    about = tool.metadata.ai_metadata
    if about.action != "create":
        return about.action in ("update", "delete")
    is_login = any(map(names_a_secret, tool.parameters.get("properties", ())))
    return bool(about.resource) and canonical(tool.operation).endswith(canonical(about.resource)) and not is_login


def _is_plain_edit(tool: ToolSchema, call: Call) -> bool:
    """Returns whether a write only sets fields of one row. A move has a second key, and a restore has no field."""
    keys = len(keys_in(tool, call.arguments))
    in_path = sum(each.location == "path" for each in tool.metadata.api_contract.consumes)
    return tool.metadata.ai_metadata.action == "update" and keys <= max(in_path, 1) and len(call.arguments) > keys
