"""Gives a call the arguments that it lacks: from what is at hand, from a new call, or from the user."""

from typing import Any

from toolpath.planning.roles import is_query
from toolpath.query.call import Call
from toolpath.query.references import Reference, literal
from toolpath.repair.checks import labelled
from toolpath.repair.draft import Context, Draft
from toolpath.repair.insertion import add_call, inputs_to_fill, producers
from toolpath.repair.lookups import looked_up, shared_keys
from toolpath.repair.prompt import clause_for
from toolpath.repair.sources import Found, Sources
from toolpath.repair.units import units_in
from toolpath.weights import repair as weights
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.words import terms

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
        names = [
            name for name in self._draft.tools[call.name].parameters.get("required", ()) if name not in call.arguments
        ]
        if has_misfit:
            call.arguments |= {name: self._draft.question(call, name) for name in names}
        else:
            self.fill(call, names, 0)

    def fill_added(self, added: Call, consumer: Call, depth: int) -> None:
        tool = self._draft.tools[added.name]
        shared = shared_keys(self._draft, consumer, tool)
        added.arguments |= {name: shared[name] for name in inputs_to_fill(tool) if name in shared}
        self.fill(added, [name for name in inputs_to_fill(tool) if name not in shared], depth)
        unset = [name for name in tool.parameters["properties"] if name not in added.arguments]
        for name in unset[:_MOST_OPTIONS_READ] if self._context.query else ():
            sources = Sources(self._draft, self._context, added, name)
            if sources.input and not is_query(sources.input, tool) and (stated := sources.stated()) is not None:
                added.arguments[name] = literal(stated)
        said = set(terms(clause_for(self._draft, self._context, added) or "")) - set(terms(tool.name))
        anywhere = set(terms(self._context.query))
        named = [name for name in unset if said.intersection(terms(name)) or anywhere.issuperset(terms(name))]
        if left := [name for name in named if name not in added.arguments]:
            self._draft.doubt(added, f"The prompt may give {', '.join(left)}. Call {added.name} without that?")

    def fill(self, call: Call, names: list[str], depth: int) -> None:
        """What is not at hand goes to the planner in one piece, since one row may give several keys."""
        for name in names:
            if (value := self._at_hand(call, name, depth)) is not None:
                call.arguments[name] = value
        lacking = [name for name in names if name not in call.arguments]
        if lacking and self._context.may_insert:
            call.arguments |= looked_up(self._draft, self._context, call, lacking)
        for name in [name for name in lacking if name not in call.arguments]:
            choices = self._draft.tools[call.name].parameters["properties"].get(name, {}).get("enum", ())
            if len(choices) == 1:
                self._draft.note("fill", call, f"Set {name} to its only allowed value.")
            call.arguments[name] = literal(choices[0]) if len(choices) == 1 else self._draft.question(call, name)

    def _at_hand(self, call: Call, parameter: str, depth: int) -> Any:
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
        if found is None and (found := sources.implied()) and depth:
            draft.doubt(call, f"Only the prompt's wording points to {sources.reference(found)}. Use it as {parameter}?")
        if found is None and may_insert:
            found = self._from_mapped_producer(call, parameter, depth)
        if found:
            reference = sources.reference(found)
            draft.note("rebind", call, f"Take {parameter} from {reference}.", found.call)
            if units_in(source := leaf_of(found.path) or found.label or "") and units_in(parameter):
                draft.doubt_unit(call, source, parameter)
            return str(reference)
        return None

    def _from_mapped_producer(self, call: Call, parameter: str, depth: int) -> Found | None:
        mappings = [mapping for mapping in self._context.mappings if mapping.target_name == parameter]
        for mapping in sorted(mappings, key=lambda each: -each.probability):
            wanted = [Reference.to("", mapping.source_name)]
            if tools := producers(self._draft, self._context, call, parameter, wanted, is_mapped=True):
                added = add_call(self._draft, self._context, call, tools[0])
                self.fill_added(added, call, depth + 1)
                return Found(added.label, mapping.source_name, added)
        return None
