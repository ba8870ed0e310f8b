"""Queries for people to paste into Neo4j Browser. Toolpath itself never runs them."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode, urlsplit

from toolpath.finding.search import Hit
from toolpath.finding.selection import Selection
from toolpath.planning.plan import Plan
from toolpath.repair.result import Refraction
from toolpath_cypher.database import Address
from toolpath_cypher.loading import query_text


def explain(result: list[Hit] | Selection | Plan | Refraction, prefix: str) -> str:
    """Draws the result's tools, and the paths between each producer and its consumer."""
    if isinstance(result, Plan):
        tools = [step.name for step in result.steps]
        pairs = [(each.producer, step.name) for step in result.steps for each in step.bindings]
        pairs += [(step.name, other) for step in result.steps if step.role == "prerequisite" for other in tools]
    elif isinstance(result, Selection):
        candidates = [*filter(None, [result.evidence]), *result.runners_up]
        tools = [each.name for each in candidates] + ([result.tool.name] if result.tool else [])
        pairs = [(each.lookup, each.name) for each in candidates]
    elif isinstance(result, Refraction):
        tools = [change.tool for change in result.changes] + [call.name for call in result.calls]
        pairs = [(change.producer, change.tool) for change in result.changes]
    else:
        tools = [hit.tool.name for hit in result]
        pairs = [(hit.tool.name, via.tool) for hit in result for via in hit.evidence.via if via.tool in tools]
    joined = [[producer, consumer] for producer, consumer in dict.fromkeys(pairs) if producer]
    return _filled(
        "browse/result", catalog=prefix, tools=[*dict.fromkeys(tools + [pair[0] for pair in joined])], pairs=joined
    )


def starter_queries(prefix: str, tool: str, resource: str, field: str) -> dict[str, str]:
    return {
        "Resources and the tools that act on them": _filled("browse/overview", catalog=prefix),
        "A tool's neighbourhood": _filled("browse/tool", catalog=prefix, name=tool),
        "A resource": _filled("browse/resource", catalog=prefix, name=resource),
        "Who produces a field": _filled("browse/field", catalog=prefix, name=field),
    }


def browser_url(address: Address, query: str) -> str:
    """A link that fills in the server, the user name and the editor. It never holds the password."""
    parts = urlsplit(address.uri)
    user = address.auth[0] if isinstance(address.auth, tuple) else "neo4j"
    settings = {"dbms": f"{parts.scheme}://{quote(user)}@{parts.netloc}", "cmd": "edit", "arg": query}
    return f"{address.browser}/browser/?{urlencode(settings, quote_via=quote)}"


def _filled(query: str, **values: str | Iterable[object]) -> str:
    """Browser takes no parameters in a link, so values become literals. JSON's escapes are also Cypher's."""
    lines = [line for line in query_text(query).splitlines()[1:] if not line.startswith("//")]
    # Cypher expands \uXXXX before it parses, so a backslash never stands before a `u`.
    literals = {
        name: json.dumps(value, ensure_ascii=False).replace("\\\\u", '\\\\" + "u') for name, value in values.items()
    }
    return re.sub(r"\$(\w+)", lambda match: literals[match[1]], "\n".join(lines))
