"""The smallest edits that make a sequence right. Each fault tries the cheapest remedy first."""

from typing import Any

from toolpath.calls.call import RESULT_CALL, Call
from toolpath.calls.references import Reference, literal, references_in, replaced, whole_reference
from toolpath.calls.values import Problem, member_problems, problems
from toolpath.planning.inputs import is_query
from toolpath.repair.checks import closed_reference, is_question, labelled, memory_has, tool_has
from toolpath.repair.draft import Draft
from toolpath.repair.insertion import add_call, best_producer, inputs_to_fill, insert_chain, insert_labelled
from toolpath.repair.names import rename_parameters, rename_tool
from toolpath.repair.sources import Found, Sources
from toolpath.repair.spelling import nearest_spelling, typo_distance
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json

_MAX_INSERTED_DEPTH = 3


def repair(draft: Draft) -> None:
    labels = {*draft.memory, *(call.label for call in draft.calls)}
    for call in draft.calls:
        if call.name not in draft.tools and call.name != RESULT_CALL:
            rename_tool(draft, call)
        for name, value in call.arguments.items():
            if closed := closed_reference(value, labels):
                call.arguments[name] = closed
                draft.note("rebind", call, f"Close the reference {closed}.")
        if tool := draft.tools.get(call.name):
            rename_parameters(draft, call, tool)
    _reorder(draft)
    for call in list(draft.calls):
        for name in list(call.arguments):
            _mend_references(draft, call, name)
        if tool := draft.tools.get(call.name):
            for name in tool.parameters.get("required", ()):
                _fill(draft, call, name, 0)
            _mend_values(draft, call, tool.parameters)


def _reorder(draft: Draft) -> None:
    """Move a producer to just before its first consumer, and nothing else."""
    given, ordered, visited = draft.calls, list[Call](), set[int]()

    def place(at: int) -> None:
        visited.add(at)
        for reference in references_in(given[at].arguments):
            holders = [index for index, call in enumerate(given) if call.label == reference.label and index != at]
            before = [index for index in holders if index < at]
            for index in before[-1:] or holders[: reference.label not in draft.memory]:
                if index not in visited:
                    place(index)
                    draft.note("reorder", given[at], f"Call {given[index].name} before {given[at].name}.", given[index])
        ordered.append(given[at])

    for at in range(len(given)):
        if at not in visited:
            place(at)
    draft.calls = ordered


def _mend_references(draft: Draft, call: Call, parameter: str) -> None:
    for position in range(len(list(references_in(call.arguments[parameter])))):
        current = list(references_in(call.arguments[parameter]))
        if position >= len(current) or _is_sound(draft, call, broken := current[position]):
            continue
        sources = Sources(draft, call, parameter)
        is_dangling = labelled(draft.earlier(call), broken.label) is None and broken.label not in draft.memory
        found = sources.like(broken)
        if (
            found is None
            and is_dangling
            and draft.may_insert
            and (added := insert_labelled(draft, call, parameter, broken))
        ):
            _fill_added(draft, added, 1)
        elif found:
            mended = sources.reference(found, broken)
            call.arguments[parameter] = replaced(call.arguments[parameter], broken, mended)
            draft.note("rebind", call, f"Use {mended} in place of {broken}.", found.call)
        elif call.arguments[parameter] == str(broken) and sources.input:
            call.arguments[parameter] = _value_for(draft, call, parameter, 0)
        else:
            asked = whole_reference(draft.question(call, parameter)) or broken
            call.arguments[parameter] = replaced(call.arguments[parameter], broken, asked)


def _is_sound(draft: Draft, call: Call, reference: Reference) -> bool:
    if producer := labelled(draft.earlier(call), reference.label):
        return tool_has(draft.tools.get(producer.name), reference)
    if reference.label in draft.memory:
        return memory_has(draft.memory, reference)
    return is_question(reference) and labelled(draft.calls, reference.label) is None


def _fill(draft: Draft, call: Call, parameter: str, depth: int) -> None:
    if parameter not in call.arguments:
        call.arguments[parameter] = _value_for(draft, call, parameter, depth)


def _fill_added(draft: Draft, added: Call, depth: int) -> None:
    tool = draft.tools[added.name]
    for name in inputs_to_fill(tool):
        _fill(draft, added, name, depth)
    for name in (
        [name for name in tool.parameters["properties"] if name not in added.arguments][:30] if draft.query else ()
    ):
        sources = Sources(draft, added, name)
        if sources.input and not is_query(sources.input, tool) and (stated := sources.stated()) is not None:
            added.arguments[name] = literal(stated)


def _value_for(draft: Draft, call: Call, parameter: str, depth: int) -> Any:
    sources = Sources(draft, call, parameter)
    schema = draft.tools[call.name].parameters["properties"][parameter]
    found = sources.linked()
    is_firm = found is not None and (found.call is None or (sources.input is not None and sources.input.is_key))
    if not is_firm and (stated := sources.stated()) is not None:
        draft.note("fill", call, f"Take {parameter} from the user's prompt: {stated}")
        return literal(stated)
    if found is None and (shared := sources.shared()):
        draft.note("rebind", call, f"Take {parameter} from {shared}.", labelled(draft.calls, shared.label))
        return str(shared)
    found = found or sources.implied()
    may_insert = draft.may_insert and depth < _MAX_INSERTED_DEPTH
    if found is None and may_insert:
        found = _mapped_producer(draft, call, parameter, depth)
    if found:
        reference = sources.reference(found)
        draft.note("rebind", call, f"Take {parameter} from {reference}.", found.call)
        return str(reference)
    if may_insert and sources.input and (argument := insert_chain(draft, call, sources.input)) is not None:
        return argument
    if len(schema.get("enum", ())) == 1:
        draft.note("fill", call, f"Set {parameter} to its only allowed value.")
        return literal(schema["enum"][0])
    return draft.question(call, parameter)


def _mapped_producer(draft: Draft, call: Call, parameter: str, depth: int) -> Found | None:
    for mapping in sorted(draft.mappings, key=lambda each: -each.probability):
        wanted = [Reference.to("", mapping.source_name)]
        if mapping.target_name == parameter and (tool := best_producer(draft, call, parameter, wanted, is_sure=True)):
            added = add_call(draft, call, tool, None)
            _fill_added(draft, added, depth + 1)
            return Found(added.label, mapping.source_name, added)
    return None


def _mend_values(draft: Draft, call: Call, parameters: Json) -> None:
    errors = [
        problem for problem in member_problems(call.arguments, parameters, (), is_closed=False) if problem.is_error
    ]
    renamed: set[tuple[str | int, ...]] = set()
    for problem in errors:
        holder, schema = call.arguments, parameters
        for part in problem.path[:-1]:
            holder, schema = holder[part] if isinstance(holder, list | dict) else {}, _child(schema, part)  # type: ignore[index]
        if problem.path not in renamed and isinstance(holder, list | dict):
            renamed |= _mend_value(draft, call, holder, schema, problem)


def _mend_value(draft: Draft, call: Call, holder: Any, parent: Json, problem: Problem) -> set[tuple[str | int, ...]]:
    """Returns the paths that are now settled."""
    key = problem.path[-1]
    schema, name = _child(parent, key), next(part for part in reversed(problem.path) if isinstance(part, str))
    if problem.code == "unknown_parameter":
        value = holder.pop(key)
        meant = nearest_spelling(name, [each for each in parent.get("properties", ()) if each not in holder])
        holder |= {meant: value} if meant else {}
        draft.note("rename" if meant else "drop", call, f"Rename {name} to {meant}." if meant else f"Leave out {name}.")
        return {(*problem.path[:-1], meant or "")}
    if problem.code == "missing_parameter":
        slip = next(
            (
                each
                for each in holder
                if each not in parent.get("properties", ()) and typo_distance(str(each), name) is not None
            ),
            None,
        )
        holder[key] = holder.pop(slip) if slip else draft.question(call, name)
        if slip:
            draft.note("rename", call, f"Rename {slip} to {name}.")
    elif (same := _same_value(holder[key], schema)) is not None:
        holder[key] = same
        draft.note("fill", call, f"Write {name} as {same!r}.")
    elif (
        problem.code == "wrong_type"
        and holder[key] is not None
        and (isinstance(holder[key], list | dict) or main_type(schema) in ("array", "object"))
    ):
        return set()  # a question would throw away what the user said, and reshaping it would be a guess
    else:
        holder[key] = draft.question(call, name)
    return {problem.path}


def _same_value(value: Any, schema: Json) -> Any:
    """The value as the schema wants it written: a choice's own spelling, or one item as a list."""
    options: list[Any] = [[value]] if main_type(schema) == "array" else []
    if isinstance(value, str):
        choices = [choice for choice in schema.get("enum", ()) if isinstance(choice, str)]
        # Among short codes, one letter is another meaning.
        spelled = [choice for choice in choices if len(choice) > 4 or typo_distance(value, choice) == 0]
        options += filter(None, [nearest_spelling(value, spelled)])
    return next((option for option in options if not any(p.is_error for p in problems(option, schema, ()))), None)


def _child(schema: Json, key: str | int) -> Json:
    child: Json = schema.get("items", {}) if isinstance(key, int) else schema.get("properties", {}).get(key, {})
    return child
