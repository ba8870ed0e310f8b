"""The versions of the graph's format and of the rules that fill it."""

from toolpath_cypher.errors import FormatError

GRAPH_FORMAT = 1

# Raise this when inference or the search texts change: an unchanged file is then read again, and a catalog that
# was stored before says that an ingest would find more. Such a catalog still opens as it is.
RULES_VERSION = 10
CONTEXT_SINCE = 7  # from this one on, tools have `context_terms`, and their headline and tags in `body_terms`


def check_format(found: object, supported: int, what: str) -> None:
    """Refuse what a newer Toolpath wrote. Format 1 is the first, so nothing needs migrating."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise FormatError(f"{what} has no valid format version.")
    if found > supported:
        raise FormatError(f"{what} has format {found}; this Toolpath reads up to {supported}. Upgrade Toolpath.")
