"""The graph's format version, and the constraints and indexes that it needs."""

from toolpath_cypher.errors import FormatError

GRAPH_FORMAT = 1

SHARED_SCHEMA = (
    "schema/catalog_key",
    "schema/source_key",
    "schema/tool_key",
    "schema/tool_operation",
    "schema/field_key",
    "schema/field_name",
    "schema/resource_key",
)
CATALOG_SCHEMA = ("schema/text_index", "schema/vector_index")
CATALOG_SCHEMA_REMOVAL = ("schema/drop_text_index", "schema/drop_vector_index")


def check_format(found: object, supported: int, what: str) -> None:
    """Refuse what a newer Toolpath wrote. Format 1 is the first, so nothing needs migrating."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise FormatError(f"{what} has no valid format version.")
    if found > supported:
        raise FormatError(f"{what} has format {found}; this Toolpath reads up to {supported}. Upgrade Toolpath.")
