"""The questions for a model. Each is about a few tools, and holds all that is needed to answer it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib.resources import files

from toolpath.query.selecting import fingerprint
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.maps.facts import Flat, key_of
from toolpath_ingest.graph.maps.printing import DoubtWriter, document_of, flow
from toolpath_ingest.graph.maps.spelling import Parameters, as_in_file, titles_of
from toolpath_ingest.graph.showing import facts_in_force
from toolpath_ingest.inference.places import arguments_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts
from toolpath_ingest.model.schema import leaves

_TOOLS = 20  # in one brief, whose answer must fit a reply
_MOST_LISTED = 40  # parameters or paths of one tool
_MOST_FIELDS = 150  # of one entity
_MOST_ENTITIES = 200
_DESCRIPTION = 400  # characters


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


def briefs_of(draft: Draft, entities: dict[str, EntityFacts], studied: Collection[str]) -> Iterator[Brief]:
    """For the tools whose digests are not `studied`. `entities` are the catalog's, by `source/entity`."""
    source, titles = draft.stored.name, titles_of(draft.named)
    facts = as_in_file(facts_in_force(draft, with_defaults=True), draft.named)
    layers, writer = draft.stored.layers, DoubtWriter(source, draft.named)
    checked = {*layers.stated, *layers.probed_facts()}
    names = [name for name, tool in draft.named.items() if not tool.metadata.workflow]
    names.sort(key=lambda name: titles[name].rpartition(" ")[2])  # so that a resource's operations stay together
    nearby = sorted(entities, key=lambda key: not key.startswith(f"{source}/"))[:_MOST_ENTITIES]
    keys = "; ".join(f"{key.removeprefix(f'{source}/')}: {flow(entities[key].key or [])}" for key in nearby)
    doubts = list(draft.merged.doubts)

    def known(section: str, name: str) -> str:
        own: Flat = {path[2:]: value for path, value in facts.items() if path[:2] == (section, name)}
        own = {
            path: value
            for path, value in own.items()
            if section == "tools" or path[0] != "fields" or key_of(path) == "is"
        }
        sure = sorted({".".join(path[2:]) for path in checked if path[:2] == (section, name)})
        return f"Known: {flow(document_of(own))}" + f"\nChecked: {', '.join(sure)}" * bool(sure)

    for start in range(0, len(names), _TOOLS):
        digests = {name: _digest(source, draft.named[name]) for name in names[start : start + _TOOLS]}
        batch = [name for name, digest in digests.items() if digest not in studied]
        if not batch:
            continue
        tools = [draft.merged.map.tools[name] for name in batch if name in draft.merged.map.tools]
        used = {rows.entity for each in tools for rows in each.returns or ()}
        used |= {key.partition(".")[0] for each in tools for one in each.parameters.values() for key in one.is_ or ()}
        asked = [
            each
            for each in doubts
            if each.path[0] == "me" or each.path[1] in (batch if each.path[0] == "tools" else used)
        ]
        doubts = [each for each in doubts if each not in asked]
        parts = [f"# The API\n\nThe source's name is {flow(source)}. The catalog's entities and their keys: {keys}"]
        for name, entity in draft.merged.map.entities.items():
            if name in used:
                fields = [f"{path} ({each.type or 'any'})" for path, each in entity.fields.items()]
                parts.append(f"## Entity {name}\nFields: {_listed(fields, _MOST_FIELDS)}\n{known('entities', name)}")
        parts += [
            f"## Tool {titles[name]}\n{_described(name, draft.named[name])}\n{known('tools', name)}" for name in batch
        ]
        parts += [f"## Doubt\n{each.reason}\n```yaml\n{writer.yaml(each)}\n```" for each in asked]
        yield Brief(source, {titles[name]: digests[name] for name in batch}, "\n\n".join(parts))


def _digest(source: str, tool: ToolSchema) -> str:
    said = [source, tool.operation, tool.summary, tool.description, tool.parameters, tool.declared_output]
    return fingerprint(said)[:12]


def _described(name: str, tool: ToolSchema) -> str:
    spelled, about = (
        Parameters(tool).spelled,
        " ".join(" ".join(dict.fromkeys([tool.summary, tool.description])).split()),
    )
    lines = [f"Name: {name}", f"Says: {about[:_DESCRIPTION]}"]
    for each in sorted(arguments_of(tool), key=lambda each: not each.is_required)[:_MOST_LISTED]:
        notes = [each.type or "any", "list" * each.is_list, "required" * each.is_required, each.about[:120]]
        notes += [flow(each.choices[:12]) * bool(each.choices), f"default {each.default}" * (each.default is not None)]
        lines.append(f"- {spelled(each.place)}: {', '.join(filter(None, notes))}")
    paths = [path for path, _ in leaves(tool.output_schema or {})]
    return "\n".join([*lines, f"Result: {_listed(paths, _MOST_LISTED) or 'not known'}"])


def _listed(paths: list[str], most: int) -> str:
    """The shallowest paths, and how many are left out."""
    shown = ", ".join(sorted(paths, key=lambda path: path.count("."))[:most])
    return f"{shown}, and {len(paths) - most} more" if len(paths) > most else shown
