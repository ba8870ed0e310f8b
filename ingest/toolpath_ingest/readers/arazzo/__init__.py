"""Arazzo documents: each workflow becomes a saved plan, once the APIs that it calls are known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.readers.arazzo.apis import DescribedApi, Operations
from toolpath_ingest.readers.arazzo.matching import KnownSource, matched_apis
from toolpath_ingest.readers.arazzo.workflows import WorkflowDocument, WorkflowReader
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source


def recognises(document: Document) -> bool:
    return bool(text_of(document.content, "arazzo"))


def read(document: Document, options: ReadOptions) -> Source:
    """Returns a source with no tools yet. `bound` adds them."""
    content = document.content
    if not text_of(content["arazzo"]).startswith("1"):
        raise SourceError(f"{document.where} is Arazzo {text_of(content['arazzo'])[:20]}; Toolpath reads version 1.")
    for key in ("sourceDescriptions", "workflows"):
        if not list_of(content, key):
            raise SourceError(f"{document.where} is an Arazzo document without `{key}`. It may be truncated.")
    title = text_of(content, "info", "title")
    name = document.name(title) or "api"
    name += "" if name.endswith(("workflow", "workflows")) else "-workflows"  # its API's file has the same stem
    return Source(name, "arazzo", [], title, document.origin, unbound=(document, options))


def bound(source: Source, apis: Mapping[str, DescribedApi]) -> Source:
    """Returns the source with its tools. `apis` has an entry for each source description, by its name."""
    assert source.unbound is not None
    document, options = source.unbound
    source = replace(source, tools=[], warnings=list(source.warnings), unbound=None)
    workflows = WorkflowDocument(document, options, Operations(apis))
    for name, api in apis.items():
        if api.note:
            source.warn("doubtful_workflow", name, api.note)
    for position, workflow in enumerate(map(mapping_of, document.content["workflows"]), 1):
        name = text_of(workflow, "workflowId")
        if workflows.by_name.get(name) is workflow:
            WorkflowReader(workflows, name).add_to(source)
        else:
            message = "The workflow was left out: it has no `workflowId` of its own."
            source.warn("broken_operation", f"workflow {position}", message)
    return source


def bound_to_documents(source: Source, others: Sequence[Source]) -> Source:
    """Returns the source with its tools, with `others` in place of a catalog."""
    known = [KnownSource(each.name, each.kind, each.title, each.origin, each.tools.copy) for each in others]
    return bound(source, matched_apis(source, known))
