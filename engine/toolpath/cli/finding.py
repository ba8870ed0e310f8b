"""Commands that search and select."""

import contextlib
from collections.abc import Iterator
from typing import Annotated

import typer

from toolpath.cli.drawing import say_drawing
from toolpath.cli.options import DEFAULT_CATALOG, Allow, AsJson, CatalogName, Explain, Prompt, ReadOnly, Sources, Tags
from toolpath.cli.output import progress_display, say, say_json, say_table
from toolpath.finder import Finder
from toolpath.search.search import Evidence, Hit, is_doubtful

app = typer.Typer()

_WITHOUT_METADATA = {"metadata", "output_schema"}
_REASONS = {
    "PRODUCES": "gives {field} to {tool}",
    "FEEDS": "feeds {field} of {tool}",
    "CONSULTS": "tells {field} for {tool}",
    "REQUIRES": "required by {tool}",
    "OFFERS": "beside {tool}",
}


@app.command()
def search(
    prompt: Annotated[list[str], typer.Argument(help="What the user wants. Several phrases give one ranking.")],
    top_k: Annotated[int, typer.Option("--top-k", "-k", help="How many tools to list at most.")] = 8,
    max_tokens: Annotated[int | None, typer.Option(help="A budget for the tools' definitions.")] = None,
    source: Sources = None,
    tag: Tags = None,
    allow: Allow = None,
    read_only: ReadOnly = False,
    explain: Explain = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Rank the tools for a prompt, with the producers that they need."""
    with _opened(catalog) as finder:
        hits = finder.search(
            prompt if len(prompt) > 1 else prompt[0],
            top_k,
            allow=allow,
            sources=source,
            tags=tag,
            read_only=read_only,
            max_tokens=max_tokens,
        )
    if as_json:
        say_json([hit.model_dump(exclude={"tool": _WITHOUT_METADATA}) for hit in hits])
    else:
        _say_hits(hits)
        if is_doubtful(hits):
            say(
                "No tool is likely to fit."
                if max_tokens is None
                else "No tool is likely to fit the prompt and the budget."
            )
            _say_overview(finder.restrict(allow=allow, sources=source, tags=tag, read_only=read_only))
    say_drawing(finder, hits, explain, as_json)


@app.command()
def select(
    prompt: Prompt,
    proposed: Annotated[str | None, typer.Option(help="The tool that a model chose.")] = None,
    source: Sources = None,
    allow: Allow = None,
    explain: Explain = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Pick the tool that finishes the job, or guard a model's choice."""
    with _opened(catalog) as finder:
        choice = finder.restrict(allow=allow, sources=source).select(prompt, proposed)
    if as_json:
        say_json(choice.model_dump(exclude={"tool": _WITHOUT_METADATA}))
    elif choice.tool:
        say(f"{choice.tool.name} ({choice.tool.operation})")
        say(
            f"{choice.reason}, probability {choice.probability:.2f}, margin {choice.margin:.2f}"
            + f", in place of {proposed}" * choice.overridden
            + "\n"
        )
        say_table(["score", "runner-up"], [(f"{each.score:.2f}", each.name) for each in choice.runners_up])
    elif choice.reason == "unsure":
        say("No tool is likely enough. It may be one of these:\n")
        say_table(["score", "tool"], [(f"{each.score:.2f}", each.name) for each in choice.runners_up])
    else:
        say("No tool fits.")
        _say_overview(finder.restrict(allow=allow, sources=source))
    say_drawing(finder, choice, explain, as_json)
    raise typer.Exit(choice.tool is None)


@contextlib.contextmanager
def _opened(name: str) -> Iterator[Finder]:
    with progress_display() as progress, Finder(name, progress=progress) as finder:
        yield finder


def _say_hits(hits: list[Hit]) -> None:
    """Hits whose score would print as 0.00 are only named, with the related tools."""
    listed = hits[:1] + [hit for hit in hits[1:] if round(hit.score, 2)]
    shown = {hit.tool.name for hit in listed}
    rows = [
        (f"{hit.score:.2f}", hit.tool.name, hit.tool.source, hit.tool.operation, _why(hit.evidence, shown))
        for hit in listed
    ]
    if rows:
        say_table(["score", "tool", "source", "operation", "why"], rows)
    if others := [hit.tool.name for hit in hits[len(listed) :]] + [name for hit in hits for name in hit.related]:
        say(f"See also: {', '.join(others)}")


def _say_overview(finder: Finder) -> None:
    with finder:
        say("\n".join(["", "The catalog holds:", *map(str, finder.overview())]))


def _why(evidence: Evidence, shown: set[str]) -> str:
    reasons = [_REASONS[via.edge].format(**dict(via)) for via in evidence.via if via.tool in shown][:1]
    parts = f"vector {evidence.vector:.2f}, keywords {evidence.keywords:.2f}, resource {evidence.resource:.2f}"
    return "; ".join([parts] * (evidence.clause is not None) + reasons)
