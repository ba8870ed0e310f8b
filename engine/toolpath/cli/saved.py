"""Commands for saved plans."""

from typing import Annotated

import typer

from toolpath.cli.asking import read_sequence
from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, opened, values
from toolpath.cli.output import say, say_json, say_table
from toolpath_ingest.graph.saved_plans import PLAN_KINDS

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The name of the plan's tool.")]


@app.command()
def save_plan(
    name: Name,
    plan: Annotated[str, typer.Argument(help="A file from `toolpath plan --save`, or calls as `refract` takes them.")],
    parameter: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter", "-p", metavar="NAME[=VALUE]", help="An argument, or a name for a value. Repeatable."
        ),
    ] = None,
    description: Annotated[str, typer.Option(help="What it does. A search finds it by this.")] = "",
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Make a plan a tool of the catalog, with some of its values as parameters."""
    wanted = [values([each]) if "=" in each else each for each in parameter or ()]
    with opened(catalog) as opened_catalog:
        tool = opened_catalog.save_plan(read_sequence(plan), name, wanted, description=description)
    return say_json(tool) if as_json else say(f"Saved {tool.name}({', '.join(tool.parameters['properties'])}).")


@app.command()
def plans(
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if any plan is broken.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """List the saved plans and Arazzo workflows, and what is wrong with any."""
    with opened(catalog) as opened_catalog:
        sources = [each.name for each in opened_catalog.sources() if each.kind in PLAN_KINDS]
        tools = [tool for source in sources for tool in opened_catalog.tools(source)]
    rows = [
        {
            "name": tool.name,
            "source": tool.source,
            "effect": tool.effect,
            "steps": [step.name for step in workflow.steps],
            "problems": workflow.problems,
        }
        for tool in tools
        if (workflow := tool.metadata.workflow)
    ]
    if as_json:
        say_json(rows)
    else:
        cells = [[row["name"], row["effect"], " > ".join(row["steps"]), " ".join(row["problems"])] for row in rows]
        say_table(["plan", "effect", "steps", "problems"], cells)
    raise typer.Exit(check and any(row["problems"] for row in rows))


@app.command()
def remove_plan(name: Name, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Delete a saved plan."""
    with opened(catalog) as opened_catalog:
        opened_catalog.remove_plan(name)
    return say_json({"removed": name}) if as_json else say(f"Removed {name}.")
