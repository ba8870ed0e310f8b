"""Keys that no path addresses, no tool returns for their own sake, and only the inside of a body takes."""

from collections import defaultdict

from toolpath_ingest.inference.entity import Entities
from toolpath_ingest.inference.old_names import path_nouns
from toolpath_ingest.inference.paths import place_of
from toolpath_ingest.model import Input, NestedInput, Output, ToolSchema


def confine_parts(tools: list[ToolSchema], entities: Entities) -> None:
    """The id of an invoice's line item means nothing to a receipt, so each resource gets a field of its own."""
    takers: dict[str, dict[str, list[Input | NestedInput]]] = defaultdict(lambda: defaultdict(list))
    givers: dict[str, dict[str, list[Output]]] = defaultdict(lambda: defaultdict(list))
    for tool in tools:
        contract = tool.metadata.api_contract
        root = place_of(tool).partition("/{}")[0] if tool.metadata.openapi else ""
        inputs: list[Input | NestedInput] = [*contract.consumes, *contract.nested]
        for each in inputs:
            for name in each.fields:
                takers[name.partition(".")[0]][root].append(each)
        for output in contract.produces:
            if output.field:
                givers[output.field.partition(".")[0]][root].append(output)
    for name, by_root in takers.items():
        entity = entities.by_name.get(name)
        is_argument = any(isinstance(each, Input) for own in by_root.values() for each in own)
        if entity is None or "" in by_root or is_argument or entity.stands_alone:
            continue
        for root, outputs in givers[name].items():
            if root not in by_root:
                _rename([], outputs, name, None)
            elif len(by_root) > 1:
                part = entities.add(entity.noun, reversed(path_nouns(root.partition("/")[2])), root)
                part.samples = entity.samples
                _rename(by_root[root], outputs, name, part.name)


def _rename(inputs: list[Input | NestedInput], outputs: list[Output], old: str, new: str | None) -> None:
    def renamed(field: str) -> str:
        entity, _, key = field.partition(".")
        return f"{new}.{key}" if entity == old else field

    for each in inputs:
        each.field, *each.other_fields = map(renamed, each.fields)
    for output in outputs:
        if new and output.field:
            output.field = renamed(output.field)
        else:
            output.field, output.confidence, output.evidence, output.selector = None, 0.0, None, None
