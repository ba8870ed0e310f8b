"""A stored source's map, as `toolpath map` shows it."""

from collections.abc import Iterator

from toolpath_cypher.queries import sync
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.curation.links import facts_of_links, stated_links
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.maps.facts import SECTIONS, Flat, key_of, members_of, with_tool_names
from toolpath_ingest.graph.maps.parameters import Parameters, as_in_file, titles_of
from toolpath_ingest.graph.maps.printing import DoubtWriter, comment, document_of, yaml_lines
from toolpath_ingest.graph.stored import source_names
from toolpath_ingest.graph.writing import doubt_of
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FactPath


def facts_in_force(draft: Draft, *, with_defaults: bool, members: list[FactPath] | None = None) -> Flat:
    """Returns the effective facts of all or some members. `with_defaults` repeats defaults in each tool."""
    merged = draft.merged
    members = members_of(merged.map) if members is None else members
    facts = {path: value for member in members for path, value in merged.facts.of(member).items()}
    doubted = {doubt.path for doubt in merged.doubts}
    names = [member[1] for member in members if member[:1] == ("tools",) and member[1] in draft.tools]
    draft.tools.prefetch(names)
    for name in names:
        path, tool = ("tools", name, "effect"), draft.tools[name]
        if tool.effect != "unknown" and not tool.metadata.workflow and path not in doubted:
            facts.setdefault(path, tool.effect)
    return {
        path: value
        for path, value in facts.items()
        if (with_defaults or not merged.is_from_default(path)) and (path[0] == "entities" or key_of(path))
    }


def _unconfirmed(draft: Draft, facts: Flat, joins: list[Json]) -> Flat:
    """Returns the guessed effects and the doubted facts. They print as comments, since stating one confirms it."""
    doubts = draft.merged.doubts
    doubted = {doubt.path for doubt in doubts} | {tuple(join["path"]) for join in joins}
    doubted |= {("tools", doubt.path[1], "returns") for doubt in doubts if doubt.narrows}
    doubted |= {("tools", name, "effect") for name, tool in draft.tools.items() if tool.effect_basis == "guessed"}
    return {
        path: value
        for path, value in facts.items()
        if draft.merged.origins.get(path) not in draft.stored.layers.stated
        and any(path[:end] in doubted for end in range(1, len(path) + 1))
    }


def shown_maps(graph: Graph, source: str | None, *, stated_only: bool) -> dict[str, "ShownMap"]:
    """Returns the map of every source, or of one."""
    shown = {}
    for name in source_names(graph, source):
        draft = Draft.load(graph, name)
        parameters = (each for facts in draft.merged.map.tools.values() for each in facts.parameters.values())
        rows = sync.suggested_joins(graph, names=sorted({key for each in parameters for key in each.is_ or ()}))
        doubts = [doubt_of(join) for row in rows for join in row["joins"] if join["source"] == name]
        shown[name] = ShownMap(draft, facts_of_links(stated_links(graph, name)), doubts, stated_only=stated_only)
    return shown


class ShownMap:
    """`links` are the stated links between tools, and `joins` the doubts about joins to other sources."""

    def __init__(self, draft: Draft, links: Flat, joins: list[Json], *, stated_only: bool) -> None:
        self.draft = draft
        self._joins = joins
        self._stated_only = stated_only
        self._titles = titles_of(draft.tools)
        stated = draft.stored.layers.stated
        self._in_force = {} if stated_only else facts_in_force(draft, with_defaults=False)
        unconfirmed = _unconfirmed(draft, self._in_force, joins)
        self._unconfirmed = as_in_file(unconfirmed, draft.tools)
        sure = {path: value for path, value in self._in_force.items() if path not in unconfirmed}
        self._facts = dict(stated) if stated_only else as_in_file(sure, draft.tools)
        self._links = links
        held = set(draft.merged.origins.values())
        self._facts |= {path: value for path, value in stated.items() if path not in held and path in draft.faults}
        self._facts |= links

    def document(self) -> Json:
        facts = sorted(with_tool_names(self._facts, self._titles).items(), key=lambda each: each[0][0] in SECTIONS)
        return document_of(dict(facts))

    def yaml(self) -> Iterator[str]:
        source = self.draft.stored.name
        yield from yaml_lines(source, self.document(), with_tool_names(self._notes(), self._titles))
        if self._unconfirmed:
            _, *guesses = yaml_lines(source, document_of(with_tool_names(self._unconfirmed, self._titles)))
            yield ""
            yield from comment("\n".join(["Guessed or doubted. To state one of these confirms it:", *guesses]), "  ")
        writer = DoubtWriter(source, self.draft.tools)
        doubts = {writer.yaml(doubt): doubt.reason for doubt in self.draft.merged.doubts}
        doubts |= {join["yaml"]: join["reason"] for join in self._joins}
        for lines, reason in () if self._stated_only else doubts.items():
            _, _, facts = lines.partition("\n")
            yield ""
            yield from comment(f"Doubt: {reason.removesuffix('.')}. To confirm it:\n{facts}", "  ")

    def _notes(self) -> dict[FactPath, str]:
        """Returns the comment for each fact: its evidence, or why it does not fit."""
        draft = self.draft
        probes = {fact.path: f"probed on {fact.date}, {fact.samples} samples" for fact in draft.stored.layers.probed}
        parameters = {name: Parameters(tool) for name, tool in draft.tools.items()}
        notes: dict[FactPath, str] = dict.fromkeys(() if self._stated_only else self._links, "stated")
        for path in self._in_force:
            note: str = draft.merged.evidence_of(path)
            if note == "probed":
                note = probes.get(draft.merged.origins.get(path, path), note)
            elif note == "inferred" and key_of(path) == "effect" and draft.tools[path[1]].effect_basis == "declared":
                note = "declared"
            if path[0] == "tools" and path[2] == "parameters":
                path = (*path[:3], parameters[path[1]].spelled(path[3]), *path[4:])
            notes[path] = note
        notes |= {("tools", name): name for name, title in self._titles.items() if title != name}
        notes.pop(("me",), None)
        return notes | {path: f"does not fit: {fault}" for path, fault in draft.faults.items() if path != ("me",)}
