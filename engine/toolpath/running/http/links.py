"""The next page that a `Link` header names (RFC 8288). Its URL is never fetched: only its query is used."""

from collections.abc import Collection
from urllib.parse import parse_qsl, urlsplit

from toolpath.running.http.styles import Pairs
from toolpath_ingest.model import Json, ToolSchema

# The argument that carries what a link's query holds and the document does not declare, such as a cursor.
LINK_QUERY = "(link query)"


def next_arguments(url: str, tool: ToolSchema, arguments: Json, secrets: Collection[str]) -> Json:
    """What to change in the arguments for the next page. It is saved with a paused run, so it holds no secret."""
    inputs = {each.wire_name: each for each in tool.metadata.api_contract.consumes if each.location == "query"}
    change: Json = {}
    undeclared: Pairs = []
    for key, value in parse_qsl(urlsplit(url).query):
        each = inputs.get(key) or inputs.get(key.partition("[")[0])
        if each is None:
            if value not in secrets:
                undeclared.append((key, value))
        elif each.role == "auth":
            continue
        elif each.type == "object" and key.endswith("]"):  # page[number]=2
            members = change.get(each.name) or arguments.get(each.name) or {}
            change[each.name] = members | {key.partition("[")[2][:-1]: value} if key.count("[") == 1 else members
        elif each.type not in ("array", "object"):  # a list is a filter, which the link only repeats
            change[each.name] = value
    if url and _reads_by_url(tool) and (undeclared or LINK_QUERY in arguments):
        change[LINK_QUERY] = [list(pair) for pair in undeclared]
    return change


def link_pairs(tool: ToolSchema, arguments: Json) -> Pairs:
    """The undeclared part of a link's query. It cannot stand in for a declared parameter."""
    if not _reads_by_url(tool):
        return []
    declared = {each.wire_name for each in tool.metadata.api_contract.consumes}
    return [(key, value) for key, value in arguments.get(LINK_QUERY, ()) if key.partition("[")[0] not in declared]


def _reads_by_url(tool: ToolSchema) -> bool:
    return tool.metadata.openapi is not None and tool.metadata.openapi.method == "GET"
