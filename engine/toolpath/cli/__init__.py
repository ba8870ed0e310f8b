"""The `toolpath` command."""

import gc
import sys

import typer

from toolpath.cli import asking, catalogs, database, lab, running, serving
from toolpath.cli.output import warn
from toolpath_cypher.errors import ToolpathError

app = typer.Typer(
    help="A Neo4j tool catalog for LLM agents: find tools, plan producer chains, repair and run calls.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, which can hold credentials
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (catalogs, asking, running, lab, serving, database):
    app.add_typer(commands.app)


def main() -> None:
    gc.freeze()  # the imports' objects live to the end, and scanning them is much of a short command
    try:
        app(prog_name="toolpath")
    except ToolpathError as error:
        warn(f"Error: {error}")
        sys.exit(1)
