"""The versions of the graph's format and of the rules that fill it."""

from toolpath_cypher.errors import FormatError

GRAPH_FORMAT = 2  # `graph/upgrade.py` brings format 1 up to it

# Raise this when readers, inference or the search texts change: an unchanged file is then read again, and its source
# is listed as outdated until then.
RULES_VERSION = 19


def check_format(found: object, supported: int, what: str) -> None:
    """Refuse what a newer Toolpath wrote."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise FormatError(f"{what} has no valid format version.")
    if found > supported:
        raise FormatError(f"{what} has format {found}; this Toolpath reads up to {supported}. Upgrade Toolpath.")
