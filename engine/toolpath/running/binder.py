"""Resolves a step's references against the results so far."""

import functools
from collections.abc import Callable
from typing import Any

from toolpath.calls.paths import Each, matches, resolve
from toolpath.calls.references import Item, Reference, references_in, substitute, whole_reference
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.paging import next_arguments
from toolpath_cypher.errors import RunError
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json, ToolSchema

MAX_PAGES = 50
MAX_EACH = 500


class ChoiceNeeded(Exception):
    def __init__(self, question: str, options: list[Any]) -> None:
        self.question = question
        self.options = options


class Binder:
    def __init__(
        self, state: RunState, tools: list[ToolSchema | None], call: Callable[[ToolSchema, Json], Any]
    ) -> None:
        self.hints: dict[int, Json] = {}  # from transports, for each step's next page
        self._state = state
        self._tools = tools
        self._call = call
        self._exhausted: set[int] = set()

    def argument_sets(self, step: int) -> list[Json]:
        """One set of arguments, or one for each item if a `[*]` feeds a parameter that takes a single value."""
        tool = self._tools[step]
        arguments = self._state.calls[step].arguments
        values = {reference: self._value(reference, step) for reference in references_in(arguments)}
        properties = tool.parameters["properties"] if tool else {}
        whole_lists = [
            name
            for name, value in arguments.items()
            if whole_reference(value) and (tool is None or main_type(properties.get(name, {})) == "array")
        ]
        spread = {
            r
            for name, value in arguments.items()
            if name not in whole_lists
            for r in references_in(value)
            if isinstance(values[r], Each)
        }
        lengths = {len(values[reference]) for reference in spread}
        if len(lengths) > 1:
            raise RunError("binding", "uneven_lists", "The step takes each item of lists of different lengths.")
        if max(lengths, default=0) > MAX_EACH:
            raise RunError("binding", "too_many_items", f"The step would run more than the limit of {MAX_EACH} times.")

        def argument(name: str, index: int) -> Any:
            is_spread = name not in whole_lists
            return substitute(arguments[name], lambda r: values[r][index] if is_spread and r in spread else values[r])

        sets = [{name: argument(name, index) for name in arguments} for index in range(max(lengths, default=1))]
        return Each(sets) if spread else sets

    def _value(self, reference: Reference, step: int) -> Any:
        state = self._state
        source = next((at for at in reversed(range(step)) if state.calls[at].label == reference.label), None)
        if source is None:
            known = state.memory | state.answers
            if reference.label not in known:
                raise RunError("binding", "unknown_label", f"Nothing before this step is labelled {reference.label}.")
            return resolve(
                reference, known[reference.label], lambda item, members, where: self._pick(item, members, where, None)
            )
        first = next((at for at, part in enumerate(reference.parts) if isinstance(part, Item)), None)
        item = reference.parts[first] if first is not None else None
        pick = functools.partial(self._pick, source=source)
        if first is None or not isinstance(item, Item) or not (item.key or item.each):
            return resolve(reference, state.results[source], pick)
        head, tail = _split(reference, first)
        return resolve(tail, self._all_members(source, head, item), pick)

    def _all_members(self, source: int, head: Reference, item: Item) -> Any:
        """A list with as many further pages as a filter or a for-each needs."""
        state, tool = self._state, self._tools[source]
        pages = state.later_pages.setdefault(source, [])
        members = resolve(head, state.results[source])
        if tool is None or tool.effect != "read" or not isinstance(members, list) or len(state.sent[source]) != 1:
            return members
        latest, result, arguments = members, state.results[source], state.sent[source][0]
        for page in pages:
            result, arguments = page["result"], page["arguments"]
            members = members + (latest := _members(head, result))
        # Before a write, a second match on a later page must be seen too.
        while source not in self._exhausted and not (
            item.key and matches(item, members) and not self._writes_later(source)
        ):
            change = self.hints.pop(source, None) or next_arguments(tool, arguments, result, latest)
            if not change or arguments | change == arguments:
                break
            if len(pages) + 1 >= MAX_PAGES or (len(pages) >= 4 and self._is_ranked(source) and item.key):
                if item.each:
                    raise RunError("binding", "too_many_pages", f"{head} has more than the limit of {MAX_PAGES} pages.")
                break
            arguments = arguments | change
            result = self._call(tool, arguments)
            if isinstance(result, Page):
                result, self.hints[source] = result.value, result.next_arguments
            latest = _members(head, result)
            if all(member in members for member in latest):  # the API ignores the page, or has no more
                break
            pages.append({"arguments": arguments, "result": result})
            members = members + [member for member in latest if member not in members]
        if not item.key or not matches(item, members) or self._writes_later(source):
            self._exhausted.add(source)
        return members

    def _pick(self, item: Item, members: list[Any], where: str, source: int | None) -> Any:
        found = members if item.key is None else matches(item, members)
        if source is not None and item.key and self._is_ranked(source) and not self._writes_later(source):
            return (found or members)[0]  # an exact name beats a search's top hit, which is otherwise the best guess
        if not found:
            raise RunError("binding", "no_match", f"No item of {where} has {item.key} equal to {item.value!r}.")
        # That a list has one item does not make it the one that a write was meant for.
        is_guess = item.key is None and source is not None and self._writes_later(source) and self._is_explicit(where)
        if len(found) == 1 and not is_guess:
            return found[0]
        question = f"choose:{where}{item}"
        index = self._state.answers.get(question)
        if type(index) is not int or not 0 <= index < len(found):
            raise ChoiceNeeded(question, found)
        return found[index]

    def _is_explicit(self, where: str) -> bool:
        return any(
            str(r).startswith(f"${where}[?]") for call in self._state.calls for r in references_in(call.arguments)
        )

    def _is_ranked(self, source: int) -> bool:
        tool = self._tools[source]
        return tool is not None and tool.metadata.ai_metadata.action == "search"

    def _writes_later(self, source: int) -> bool:
        return any(tool is not None and tool.effect != "read" for tool in self._tools[source + 1 :])


def _split(reference: Reference, first_item: int) -> tuple[Reference, Reference]:
    """The path to a list, and the path on from that list."""
    head = "".join(f".{part}" for part in reference.parts[:first_item])
    return Reference(reference.label, head), Reference(reference.label + head, reference.path[len(head) :])


def _members(head: Reference, page: Any) -> list[Any]:
    try:
        members = resolve(head, page)
    except RunError:
        return []
    return members if isinstance(members, list) else []
