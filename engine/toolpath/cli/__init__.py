"""The `toolpath` command. A command's module is imported only when it is used, so `--help` imports none."""

import gc
import sys
from collections import UserDict
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from toolpath.cli.index import COMMANDS
from toolpath.cli.output import BAR, log_to_stderr, warn
from toolpath_cypher.errors import FindError, ToolpathError

JOBS = {  # each module of commands, and its heading in `--help`
    "catalogs": "Build a catalog",
    "maps": "Check and correct the map",
    "searching": "Search for tools",
    "planning": "Plan, run and query",
    "lab": "Evaluate and learn",
    "serving": "Serve agents",
    "team": "Run a gateway for a team",
    "database": "Manage Neo4j and the embedding model",
}


def commands_in(module: str) -> dict[str, Any]:
    """Returns the commands of a module's `app`, by name."""
    parent = typer.Typer(rich_markup_mode=None)
    parent.add_typer(import_module(f"toolpath.cli.{module}").app)
    return dict(typer.main.get_group(parent).commands)


class LazyCommands(UserDict[str, Any]):
    """Loads a command when it is looked up. Each also takes the `shared` options, so that they work in any position."""

    def __init__(self, shared: list[Any]) -> None:
        super().__init__(COMMANDS)
        self._shared = shared

    def __getitem__(self, name: str) -> Any:
        command = commands_in(COMMANDS[name][0])[name]
        for leaf in getattr(command, "commands", {name: command}).values():
            leaf.params += self._shared
        return command


class LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = LazyCommands([option for option in self.params if option.name == "verbose"])

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))  # so that all groups' summaries line up
        for job, heading in JOBS.items():
            rows = [(name.ljust(width), summary) for name, (module, summary) in COMMANDS.items() if module == job]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except ToolpathError as error:
            warn(f"Error: {error.advice if isinstance(error, FindError) else error}")
            raise typer.Exit(1) from error
        finally:
            BAR.clear()


app = typer.Typer(
    cls=LazyGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, which can hold credentials
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"toolpath {version('toolpath')}")
        raise typer.Exit


_VERBOSE = typer.Option(
    "--verbose", "-v", callback=log_to_stderr, expose_value=False, help="Log each stage and query to stderr."
)
_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@app.callback()
def root(verbose: Annotated[bool, _VERBOSE] = False, version: Annotated[bool, _VERSION] = False) -> None:
    """A Neo4j tool catalog for LLM agents: search for tools, plan the lookups that they need, and run calls."""


def main() -> None:
    # A short command is mostly imports, whose objects live to the end. Scanning them for garbage is wasted.
    gc.set_threshold(500_000)
    # httpx would import its own command line, and with it rich, click and pygments. It works without.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        app(prog_name="toolpath")
    finally:
        if "torch" not in sys.modules:  # torch reports frozen objects as leaked
            gc.freeze()  # skips the last collection, at exit
