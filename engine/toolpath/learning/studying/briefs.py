"""The questions for a model. Each is about a few tools, and holds all that is needed to answer it."""

import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib.resources import files

from toolpath.query.selecting import fingerprint
from toolpath_ingest.graph.curation.showing import facts_in_force
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.maps.facts import entity_of, split
from toolpath_ingest.graph.maps.parameters import Parameters, as_in_file, titles_of
from toolpath_ingest.graph.maps.printing import DoubtWriter, document_of, flow
from toolpath_ingest.inference.places import arguments_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts, ToolFacts
from toolpath_ingest.model.schema import leaves
from toolpath_ingest.text.names import squashed

_MOST_LISTED = 40  # parameters or paths of one tool
_MOST_FIELDS = 150  # of one entity
_MOST_ENTITIES = 200
_LONGEST_TEXT = 800  # characters of a description. Its end often names a default, or what a list leaves out


@dataclass(frozen=True)
class Brief:
    source: str
    digests: dict[str, str]  # of each tool's definition, by its title
    text: str

    @property
    def name(self) -> str:
        return f"{''.join(filter(str.isalnum, self.source))}-{fingerprint(self.digests)[:8]}"


def instructions() -> str:
    return files(__package__).joinpath("instructions.md").read_text(encoding="utf-8")


def briefs_of(draft: Draft, entities: dict[str, EntityFacts], studied: Collection[str], size: int) -> Iterator[Brief]:
    """Yields briefs of `size` tools, for those whose digests are not `studied`. `entities` go by `source/entity`."""
    source, titles, known = draft.stored.name, titles_of(draft.tools), draft.merged.map
    facts = as_in_file(facts_in_force(draft, with_defaults=True), draft.tools)
    layers, writer = draft.stored.layers, DoubtWriter(source, draft.tools)
    checked = {*layers.stated, *layers.probed_facts()}
    digests = {name: _digest(source, tool) for name, tool in draft.tools.items() if not tool.metadata.workflow}
    names = sorted(digests, key=lambda name: titles[name].rpartition(" ")[2])  # a resource's operations stay together
    nearby = sorted(entities, key=lambda key: not key.startswith(f"{source}/"))[:_MOST_ENTITIES]
    keys = "; ".join(f"{key.removeprefix(f'{source}/')}: {flow(entities[key].key or [])}" for key in nearby)
    doubts = list(draft.merged.doubts)

    def known_facts(section: str, name: str, fields: Collection[str] = ()) -> str:
        own = {path: value for path, value in facts.items() if path[:2] == (section, name)}
        own = {path: own[path] for path in own if path[2] != "fields" or (path[3] in fields and path[-1] == "is")}
        sure = ", ".join(".".join(path[2:]) for path in own if path in checked)
        document = document_of({path[2:]: value for path, value in own.items()})
        return f"Known: {flow(document)}" + f"\nChecked: {sure}" * bool(sure)

    for start in range(0, len(names), size):
        if not (batch := [name for name in names[start : start + size] if digests[name] not in studied]):
            continue
        tools = {name: known.tools.get(name, ToolFacts()) for name in batch}
        returned = {rows.entity for each in tools.values() for rows in (each.returns or [])[:1]}
        taken = [key for each in tools.values() for one in each.parameters.values() for key in one.is_ or ()]
        about = {*batch, *returned, *map(entity_of, taken)}
        asked = [each for each in doubts if each.path[0] == "me" or each.path[1] in about]
        doubts = [each for each in doubts if each not in asked]
        parts = [f"# The API\n\nThe source's name is {flow(source)}. The catalog's entities and their keys: {keys}"]
        for name, entity in known.entities.items():
            if name in returned or any(each.path[:2] == ("entities", name) for each in asked):
                fields = _own_fields(entity)
                typed = _listed([f"{path} ({entity.fields[path].type or 'any'})" for path in fields], _MOST_FIELDS)
                parts.append(f"## Entity {name}\nFields: {typed}\n{known_facts('entities', name, fields)}")
        texts: set[str] = set()
        for name, each in tools.items():
            lines = _described(draft.tools[name], each, texts)
            parts.append("\n".join([f"## Tool {titles[name]}", f"Name: {name}", *lines, known_facts("tools", name)]))
        for reason in dict.fromkeys(each.reason for each in asked):
            guesses = dict.fromkeys(f"```yaml\n{writer.yaml(each)}\n```" for each in asked if each.reason == reason)
            parts.append("\n".join(["## Doubt", reason, *guesses]))
        yield Brief(source, {titles[name]: digests[name] for name in batch}, "\n\n".join(parts))


def _digest(source: str, tool: ToolSchema) -> str:
    definition = [source, tool.operation, tool.summary, tool.description, tool.parameters, tool.declared_output]
    return fingerprint(definition)[:12]


def _own_fields(entity: EntityFacts) -> list[str]:
    """Returns an entity's fields without those of embedded entities, except for their keys."""
    links = [
        path
        for path, each in entity.fields.items()
        if any(path.endswith(f".{split(key)[2]}") for key in each.is_ or ())
    ]
    holders = [path.rpartition(".")[0] for path in links]
    depths = {path: sum(path.startswith(f"{each}.") for each in {*holders}) for path in entity.fields}
    return [path for path, depth in depths.items() if depth <= (path in links)]


def _described(tool: ToolSchema, facts: ToolFacts, texts: set[str]) -> Iterator[str]:
    """Yields the lines about one tool. `texts` are the parameter descriptions that the brief has already given."""
    summary, description = _shortened(tool.summary), _shortened(tool.description)
    is_new = squashed(summary) not in squashed(description)
    yield " ".join(filter(None, ["Says:", "Deprecated." * tool.deprecated, summary * is_new, description]))
    arguments, spelled = sorted(arguments_of(tool), key=lambda each: not each.is_required), Parameters(tool).spelled
    for each in arguments[:_MOST_LISTED]:
        text = _shortened(str(each.schema.get("description", "")))
        about = "as above" if text and f"{each.place} {text}" in texts else text
        texts.add(f"{each.place} {text}")
        notes = [each.type or "any", "list" * each.is_list, "required" * each.is_required, about]
        notes += [flow(each.choices[:12]) * bool(each.choices), f"default {each.default}" * (each.default is not None)]
        yield f"- {spelled(each.place)}: {', '.join(filter(None, notes))}"
    if rest := arguments[_MOST_LISTED:]:
        yield f"Also takes: {_listed([spelled(each.place) for each in rest], _MOST_FIELDS)}"
    paths = [path for path, _ in leaves(tool.output_schema or {})]
    if rows := next(iter(facts.returns or ()), None):  # their entity has the fields
        paths = [f"{rows.at} ({rows.entity})".lstrip(), *(path for path in paths if not path.startswith(rows.at))]
    yield f"Result: {_listed(paths, _MOST_LISTED) or 'not known'}"


def _shortened(text: str) -> str:
    return textwrap.shorten(text, _LONGEST_TEXT, placeholder=" [cut]")


def _listed(paths: list[str], most: int) -> str:
    """Returns the least nested paths, and how many are left out."""
    shown = ", ".join(sorted(paths, key=lambda path: path.count("."))[:most])
    return f"{shown}, and {len(paths) - most} more" if len(paths) > most else shown
