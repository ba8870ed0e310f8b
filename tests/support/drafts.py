from toolpath_ingest.graph.draft import Draft, DraftContext
from toolpath_ingest.graph.naming import stored_names
from toolpath_ingest.graph.stored import Stored


def drafted_alone(source):
    """As an empty catalog would store it, with its tools bound."""
    names = stored_names(None, source.name, source.tools, [])
    draft = Draft(source, DraftContext(Stored(source.name), names, {}), infers=True)
    draft.entities  # noqa: B018
    return draft
