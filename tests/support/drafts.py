from toolpath_ingest.graph.draft import Draft, DraftContext
from toolpath_ingest.graph.naming import stored_names
from toolpath_ingest.graph.stored import StoredSource


def drafted_alone(source):
    """As an empty catalog would store it, with its tools bound."""
    names = stored_names(None, source.name, source.tools, [])
    draft = Draft(source, DraftContext(StoredSource(source.name), names, {}), infers=True)
    draft.entity_rows  # noqa: B018
    return draft
