"""The command that changes a catalog's embedding model."""

from typing import Annotated

import typer

from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, opened
from toolpath.cli.output import say, say_json

app = typer.Typer()


@app.command()
def reembed(
    model: Annotated[str | None, typer.Option(help="A sentence-transformers name or folder; else the default.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Move a catalog to another embedding model, keeping its links and lessons."""
    with opened(catalog) as opened_catalog:
        count = opened_catalog.reembed(model)
        name = opened_catalog.sessions.model_name()
    if as_json:
        say_json({"model": name, "vectors": count})
    else:
        say(f"Replaced {count} vectors of {catalog} with those of {name}.")
