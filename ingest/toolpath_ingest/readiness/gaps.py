"""The missing and doubtful edges of a source, ranked by how many tools they block, each with its remedy."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from toolpath_ingest.inference.names import Noun, split_key
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model import SURE_OUTPUT, Output, ToolSchema
from toolpath_ingest.readiness.needs import Need
from toolpath_ingest.text.words import nouns


class Gap(BaseModel):
    """`subject` is a field, or a parameter that is none. `blocks` are the tools that need it, then those behind them.

    The `command` settles it if the `message`'s guess is right. Its words in capitals are for you to fill in.
    """

    kind: Literal["missing", "doubtful"]
    subject: str
    blocks: list[str]
    message: str
    command: str


@dataclass(frozen=True)
class Commands:
    """Writes the commands about one source. `options` follow each, to name its catalog."""

    source: str
    options: Sequence[str] = ()

    def on_tool(self, *words: str) -> str:
        return shlex.join(["toolpath", *words, *self.options])

    def on_source(self, *words: str) -> str:
        return self.on_tool(*words, "--source", self.source)


def gaps_among(needs: list[Need], tools: list[ToolSchema], commands: Commands) -> list[Gap]:
    groups: dict[tuple[bool, str], list[Need]] = defaultdict(list)
    dependents: dict[str, list[Need]] = defaultdict(list)
    for need in needs:
        if not need.lookups or need.lookups[0]["confidence"] < SURE_OUTPUT:
            groups[bool(need.lookups), need.input.field or need.place].append(need)
        for producer in _sure_producers(need):
            dependents[producer].append(need)
    remedies, gaps = _Remedies(tools, commands), []
    for (has_lookups, subject), group in groups.items():
        blocks = _blocked_by(group, dependents)
        message, command = remedies.of_doubt(group[0]) if has_lookups else remedies.of_lack(group[0], blocks)
        kind: Literal["missing", "doubtful"] = "doubtful" if has_lookups else "missing"
        gaps.append(Gap(kind=kind, subject=subject, blocks=blocks, message=message, command=command))
    return sorted(gaps, key=lambda gap: (-len(gap.blocks), gap.kind != "missing", gap.subject))


def _sure_producers(need: Need) -> set[str]:
    return {supply["producer"] for supply in need.lookups if supply["confidence"] >= SURE_OUTPUT}


def _blocked_by(group: list[Need], dependents: dict[str, list[Need]]) -> list[str]:
    """A tool is also blocked once every producer of one of its inputs is."""
    order = sorted({need.tool.name for need in group})
    blocked = set(order)
    for name in order:  # which grows meanwhile
        for need in dependents.get(name, ()):
            if need.tool.name not in blocked and _sure_producers(need) <= blocked:
                blocked.add(need.tool.name)
                order.append(need.tool.name)
    return order


class _Remedies:
    """Each remedy is a message and a command. They are guesses that inference would not dare."""

    def __init__(self, tools: list[ToolSchema], commands: Commands) -> None:
        self._commands = commands
        self._outputs: dict[Noun, list[tuple[ToolSchema, Output]]] = defaultdict(list)
        self._undescribed: dict[str, list[str]] = defaultdict(list)
        self._produced: set[str] = set()
        self._own = {tool.name for tool in tools}
        for tool in tools:
            if tool.effect != "write":
                self._add(tool)

    def of_doubt(self, need: Need) -> tuple[str, str]:
        best = need.lookups[0]
        message = (
            f"Its best source is {best['path']} of {best['producer']}, at {best['confidence']:.2f}. If that is right:"
        )
        if need.input.field and best["producer"] in self._own:
            return message, self._commands.on_tool("set-output", best["producer"], best["path"], need.input.field)
        ends = best["producer"], need.tool.name, "--path", best["path"], "--parameter", need.parameter
        return message, self._commands.on_tool("link", *ends)

    def of_lack(self, need: Need, blocked: list[str]) -> tuple[str, str]:
        lack = (
            f"Only {need.supplies[0]['producer']} returns it, which writes." if need.supplies else "No tool returns it."
        )
        guess, command = self._guess(need, set(blocked))
        return f"{lack} {guess}", command

    def _guess(self, need: Need, blocked: set[str]) -> tuple[str, str]:
        commands, field = self._commands, need.input.field
        thing, key = split_key(field or need.place)
        for tool, output in self._outputs.get((*thing, key or "id"), ()):
            if tool.name not in blocked:
                guess = f"If it is {output.path} of {tool.name}:"
                if field:
                    return guess, commands.on_tool("set-output", tool.name, output.path, field)
                return guess, commands.on_source("set-field", need.place, output.field or f"{'_'.join(thing)}.{key}")
        for name in self._undescribed.get(thing[-1], ()) if thing else ():
            if name not in blocked:
                return f"{name} may, but its result is not described. Save one, and:", commands.on_tool(
                    "observe", name, "RESULT_FILE"
                )
        if field is None:
            return "Say which field it is, or `none`:", commands.on_source("set-field", need.place, "FIELD")
        entity, dot, attribute = field.partition(".")
        for start in range(1, len(thing) if dot else 0):  # an `app_user` may be a `user`
            if f"{(wider := '_'.join(thing[start:]))}.{attribute}" in self._produced:
                return f"If every {entity} is a {wider}:", commands.on_source("merge-entities", entity, wider)
        return (
            "Add a tool that lists it, make its parameter `none` if people know it, or say where it is:",
            commands.on_tool("set-output", "TOOL", "PATH", field),
        )

    def _add(self, tool: ToolSchema) -> None:
        about = tool.metadata.ai_metadata
        if says_nothing(tool.output_schema) and about.action in ("list", "search", "get"):
            for noun in nouns(about.resource)[-1:]:
                self._undescribed[noun].append(tool.name)
        for output in tool.metadata.api_contract.produces:
            if output.field and output.confidence >= SURE_OUTPUT:
                self._produced.add(output.field)
            *holders, name = output.path.replace("[]", "").split(".")
            thing, key = split_key(name)
            if key is None:
                continue
            # A bare `id` is of the object that it stands in, or of what the tool is about.
            owners = [nouns(each) for each in holders[-1:]] + [nouns(about.resource)] * (len(holders) <= 1)
            for owner in [thing] if thing else filter(None, owners):
                self._outputs[*owner, key].append((tool, output))
