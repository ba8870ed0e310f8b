"""Commands for whoever runs a team's gateway."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toolpath.catalog import Catalog
from toolpath.cli.command import Result, command
from toolpath.cli.options import DEFAULT_CATALOG, CatalogName
from toolpath.cli.output import announcer, say, table, warn
from toolpath.gateway import holds
from toolpath_cypher.errors import InputError

if TYPE_CHECKING:
    from toolpath.servers import Team

app = typer.Typer()

DEFAULT_FILE = Path("toolpath.yaml")

ConfigFile = Annotated[Path | None, typer.Argument(help="The gateway's config file.", show_default=str(DEFAULT_FILE))]
ConfigOption = Annotated[Path | None, typer.Option("--config", envvar="TOOLPATH_CONFIG", help="A team's config file.")]


def team_of(path: Path, catalog: str, caller: str | None = None) -> "Team":
    from toolpath.servers import Team

    return Team(path, Catalog(catalog, progress=announcer()), caller=caller)


@command(app)
def check(file: ConfigFile = None, config: ConfigOption = None, catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Check a gateway's config file against its sources and its catalog.

    It reads each source and writes nothing. A name or pattern that matches nothing is an error.
    """
    from toolpath.gateway.team.config import ConfigError

    try:
        with team_of(file or config or DEFAULT_FILE, catalog) as team:
            team.check()
            held = holds.held_tools(team.catalog) if team.config.hold_writes else []
    except ConfigError as error:
        warn(f"Error: {error}")
        return Result({"ok": False, "problems": error.problems}, [], failed=True)
    waiting = f" {len(held)} tools are held: see `toolpath admit`." if held else ""
    text = f"{team.path} is valid: {len(team.views)} views, {len(team.config.callers)} callers.{waiting}"
    return Result({"ok": True, "problems": [], "held": [tool.name for tool in held]}, text)


@command(app)
def sync(file: ConfigFile = None, config: ConfigOption = None, catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Ingest every source of a gateway's config file.

    A source that cannot be read keeps its tools, and the exit status is 1.
    """
    with team_of(file or config or DEFAULT_FILE, catalog) as team:
        report, failures = team.sync()
    for failure in failures:
        warn(f"Error: {failure}")
    counts = f"{len(report.added)} added, {len(report.changed)} changed, {len(report.removed)} removed"
    text = f"{report.tools} tools in {len(report.sources)} sources: {counts}."
    return Result(report.model_dump() | {"tools": report.tools, "failures": failures}, text, bool(failures))


@command(app)
def admit(
    tools: Annotated[list[str] | None, typer.Argument(help="Names or patterns. With none, list what is held.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Admit all that is held.")] = False,
    config: ConfigOption = None,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> Result:
    """List the new and changed tools that a gateway holds back, or let some in.

    Only a gateway with `hold_writes: true` holds any. One that is running follows at once.
    """
    if tools and every:
        raise InputError("Name tools or pass --all, not both.")
    if config:
        from toolpath.gateway.team.config import read_config

        catalog = read_config(config).catalog or catalog
    with Catalog(catalog, progress=announcer()) as opened:
        if tools or every:
            admitted = holds.admit(opened, tools or ["*"])
            return Result(admitted, f"Admitted: {', '.join(admitted) or 'nothing was held'}.")
        held = holds.held_tools(opened)
    rows = [(tool.name, tool.source, tool.operation, tool.hold) for tool in held]
    return Result(held, table(("Tool", "Source", "Operation", "Held as"), rows) if held else "Nothing is held.")


@command(app)
def sign_out(
    caller: Annotated[str, typer.Argument(help="The caller's name, as in the audit.")],
    source: Annotated[str | None, typer.Argument(help="One source. Without it, all of them.")] = None,
    config: ConfigOption = None,
) -> None:
    """Delete and revoke a caller's tokens for upstream servers."""
    with team_of(config or DEFAULT_FILE, DEFAULT_CATALOG) as team:
        for login in [team.sign_ins.login(caller, source)] if source else team.sign_ins.every(caller):
            say(login.sign_out())
