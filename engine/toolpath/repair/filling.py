"""Gives a call the arguments that it lacks: from what is at hand, from a new call, or from the user."""

from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import Item, Reference, literal
from toolpath.reading.roles import is_query
from toolpath.repair.checks import labelled
from toolpath.repair.draft import Context, Draft
from toolpath.repair.insertion import add_call, best_producer, inputs_to_fill
from toolpath.repair.lookups import Lookup, best_lookup, inherited
from toolpath.repair.sources import Found, Sources
from toolpath.repair.spelling import leaf_of
from toolpath.repair.units import units_in
from toolpath.weights import repair as weights
from toolpath_ingest.jsonschema.keywords import main_type

_MOST_OPTIONS_READ = 30  # of an added call's optional inputs, which the prompt may give


class Filler:
    def __init__(self, draft: Draft, context: Context) -> None:
        self._draft = draft
        self._context = context

    def fill_required(self, call: Call) -> None:
        """An argument that fits nowhere may be the very one that is missing, so nothing else may take its place."""
        has_misfit = any(each is call for each in self._draft.misfits)
        if self._draft.has_finds(call) and not has_misfit:
            return  # a find's lookups may give the others, such as the repository of an issue
        for name in self._draft.tools[call.name].parameters.get("required", ()):
            if name not in call.arguments:
                call.arguments[name] = self._draft.question(call, name) if has_misfit else self.value_for(call, name, 0)

    def fill_added(self, added: Call, consumer: Call, depth: int) -> None:
        tool = self._draft.tools[added.name]
        self._fill(added, consumer, inputs_to_fill(tool), depth)
        unset = [name for name in tool.parameters["properties"] if name not in added.arguments]
        for name in unset[:_MOST_OPTIONS_READ] if self._context.query else ():
            sources = Sources(self._draft, self._context, added, name)
            if sources.input and not is_query(sources.input, tool) and (stated := sources.stated()) is not None:
                added.arguments[name] = literal(stated)

    def value_for(self, call: Call, parameter: str, depth: int) -> Any:
        draft, sources = self._draft, Sources(self._draft, self._context, call, parameter)
        found = sources.linked()
        is_key = sources.input is not None and sources.input.is_key
        is_firm = found is not None and (found.call is None or is_key)
        if not is_firm and (stated := sources.stated()) is not None:
            draft.note("fill", call, f"Take {parameter} from the user's prompt: {stated}")
            return literal(stated)
        if found is None and (shared := sources.shared()):
            draft.note("rebind", call, f"Take {parameter} from {shared}.", labelled(draft.calls, shared.label))
            return str(shared)
        may_insert = self._context.may_insert and depth < weights.MOST_ADDED_LEVELS
        found = found or sources.implied()
        if found is None and may_insert:
            found = self._from_mapped_producer(call, parameter, depth)
        if found:
            reference = sources.reference(found)
            draft.note("rebind", call, f"Take {parameter} from {reference}.", found.call)
            if units_in(source := leaf_of(found.path) or found.label or "") and units_in(parameter):
                draft.doubt_unit(call, source, parameter)
            return str(reference)
        if may_insert and sources.input and (lookup := best_lookup(draft, self._context, call, sources.input)):
            return self._from_lookup(call, parameter, lookup, depth)
        choices = draft.tools[call.name].parameters["properties"].get(parameter, {}).get("enum", ())
        if len(choices) == 1:
            draft.note("fill", call, f"Set {parameter} to its only allowed value.")
            return literal(choices[0])
        return draft.question(call, parameter)

    def _fill(self, added: Call, consumer: Call, names: list[str], depth: int) -> None:
        shared = inherited(self._draft, consumer, self._draft.tools[added.name])
        for name in names:
            if name not in added.arguments:
                added.arguments[name] = shared[name] if name in shared else self.value_for(added, name, depth)

    def _from_mapped_producer(self, call: Call, parameter: str, depth: int) -> Found | None:
        mappings = [mapping for mapping in self._context.mappings if mapping.target_name == parameter]
        for mapping in sorted(mappings, key=lambda each: -each.probability):
            wanted = [Reference.to("", mapping.source_name)]
            if tool := best_producer(self._draft, self._context, call, parameter, wanted, is_mapped=True):
                added = add_call(self._draft, self._context, call, tool)
                self.fill_added(added, call, depth + 1)
                return Found(added.label, mapping.source_name, added)
        return None

    def _from_lookup(self, call: Call, parameter: str, lookup: Lookup, depth: int) -> Any:
        added = add_call(self._draft, self._context, call, lookup.tool)
        added.arguments |= literal(lookup.arguments)
        self._fill(added, call, lookup.tool.parameters.get("required", []), depth + 1)
        # Of several lists on the way, the name is that of an item in the last.
        outer = Item(0) if self._draft.only_reads(call) else Item()
        items = [outer] * (lookup.path.count("[]") - 1) + [lookup.item]
        reference = Reference.to(added.label or "", lookup.path, *items)
        if "[]" not in lookup.path and not self._draft.only_reads(call):
            self._draft.doubt(call, f"{call.name} may write, and lacks {parameter}. Take it from {added.name}?")
        schema = self._draft.tools[call.name].parameters["properties"][parameter]
        return [str(reference)] if main_type(schema) == "array" else str(reference)
