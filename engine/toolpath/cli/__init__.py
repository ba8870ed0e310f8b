"""The `toolpath` command."""

import gc
import sys
from typing import Annotated

import typer

from toolpath.cli.lazy import LazyGroup
from toolpath.cli.output import log_to_stderr

app = typer.Typer(
    cls=LazyGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, which can hold credentials
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _log_if(verbose: bool) -> None:
    if verbose:
        log_to_stderr()


Verbose = Annotated[
    bool,
    typer.Option("--verbose", "-v", callback=_log_if, expose_value=False, help="Log each stage and query to stderr."),
]


def _version_if(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"toolpath {version('toolpath')}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_version_if, is_eager=True, help="Print the version.")]


@app.callback()
def root(verbose: Verbose = False, version: Version = False) -> None:
    """A Neo4j tool catalog for LLM agents: find tools, plan producer chains, repair and run calls."""


def main() -> None:
    # A short command is mostly imports, whose objects live to the end. Scanning them for garbage is wasted.
    gc.set_threshold(50_000)
    try:
        app(prog_name="toolpath")
    finally:
        if "torch" not in sys.modules:  # which reports what is frozen as leaked
            gc.freeze()  # spares the last scan, at exit
