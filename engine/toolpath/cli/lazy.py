"""A group that imports a command's module only when the command is used, so that `--help` imports none."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from toolpath.cli.index import COMMANDS
from toolpath.cli.output import BAR, warn
from toolpath_cypher.errors import FindError, ToolpathError

JOBS = {  # each heading of `--help`, and the modules whose commands it lists
    "Build a catalog": ("catalogs",),
    "Check and correct the map": ("learning", "curating"),
    "Search for tools": ("finding",),
    "Plan, run and query": ("planning", "running"),
    "Evaluate and learn": ("lab",),
    "Serve agents": ("serving",),
    "Run a gateway for a team": ("team", "approvals"),
    "Manage Neo4j and the embedding model": ("database",),
}
MODULES = tuple(module for modules in JOBS.values() for module in modules)


def commands_in(module: str) -> dict[str, Any]:
    """The commands of a module's `app`, by name."""
    parent = typer.Typer(rich_markup_mode=None)
    parent.add_typer(import_module(f"toolpath.cli.{module}").app)
    return dict(typer.main.get_group(parent).commands)


class LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        shared = [option for option in self.params if option.name == "verbose"]
        self.commands = _Commands(shared)  # type: ignore[assignment]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))  # so that all groups' summaries line up
        for job, modules in JOBS.items():
            rows = [(name.ljust(width), summary) for name, (module, summary) in COMMANDS.items() if module in modules]
            with formatter.section(job):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except ToolpathError as error:
            warn(f"Error: {error.advice if isinstance(error, FindError) else error}")
            raise typer.Exit(1) from error
        finally:
            BAR.clear()


class _Commands(Mapping[str, Any]):
    """Each command also takes the `shared` options, so that they may stand anywhere on the line."""

    def __init__(self, shared: list[Any]) -> None:
        self._shared = shared
        self._commands: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._commands:
            command = self._commands[name] = commands_in(COMMANDS[name][0])[name]
            for leaf in getattr(command, "commands", {name: command}).values():
                leaf.params.extend(self._shared)
        return self._commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)
