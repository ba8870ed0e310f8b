"""Corrections that a new version leaves without effect, since it drops or renames what they name."""

from collections.abc import Iterator

from toolpath_cypher.store import Graph
from toolpath_ingest.graph.amending import Named, inputs_called, places_called
from toolpath_ingest.graph.draft import definitions_of
from toolpath_ingest.graph.impact.dependents import Broken
from toolpath_ingest.graph.overlay import InputRule, OutputRule, Overlay


def corrections_broken_by(graph: Graph, source: str, overlay: Overlay, after: Named) -> Iterator[Broken]:
    """`after` are all of a source's tools as they would be. What had no effect before is not this version's doing."""
    if not (overlay.inputs or overlay.outputs or overlay.merges):
        return
    before = definitions_of(graph, source)
    lost = _returned(before) - _returned(after)

    def gone(name: str) -> list[str]:
        return [f"No tool returns {name} any more."] if name in lost else []

    for rule in overlay.inputs:
        problems = gone(overlay.field(rule.field))
        if _is_taken(rule, before) and not _is_taken(rule, after):
            problems.append(f"No tool there takes {rule.parameter} any more.")
        if problems:
            yield Broken(name=f"set-field {rule.parameter} {rule.field}", problems=problems)
    for output in overlay.outputs:
        problems = gone(overlay.field(output.field))
        if _is_given(output, before) and not _is_given(output, after):
            problems.append(f"The result of {output.tool} no longer has {output.path}.")
        if problems:
            yield Broken(name=f"set-output {output.tool} {output.path} {output.field}", problems=problems)
    for entity, into in overlay.merges.items():
        if problems := gone(overlay.entity(into)):
            yield Broken(name=f"merge-entities {entity} {into}", problems=problems)


def _returned(tools: Named) -> set[str]:
    """The fields and entities that results have of their own accord, and not by a correction."""
    outputs = (each for tool in tools.values() for each in tool.metadata.api_contract.produces)
    fields = {each.field for each in outputs if each.field and each.evidence != "manual"}
    return fields | {field.partition(".")[0] for field in fields}


def _is_taken(rule: InputRule, tools: Named) -> bool:
    covered = (tool for name, tool in tools.items() if rule.covers(name, tool))
    return any(any(inputs_called(rule.parameter, tool)) or any(places_called(rule.parameter, tool)) for tool in covered)


def _is_given(rule: OutputRule, tools: Named) -> bool:
    return rule.tool in tools and any(
        each.path == rule.path for each in tools[rule.tool].metadata.api_contract.produces
    )
